import { AnnalistError } from "@annalist/core";
import type { ChainPosition } from "./event-log.ts";

/** A read model was damaged, and its adapter has emptied it. Whatever relied on it must start again, by catching it up. */
export class ReadModelReset extends AnnalistError {
  constructor() {
    super("unavailable", "a damaged read model is being rebuilt from the log; try again");
  }
}

export interface ReadModel<Change> {
  checkpoint(space: string): Promise<ChainPosition>;
  /**
   * Applies changes in order and moves the checkpoint, or returns false if it is no longer at `from`.
   * By then it may have applied some, so a model without transactions must make a late write harmless.
   */
  apply(space: string, from: number, to: ChainPosition, changes: Change[]): Promise<boolean>;
  /** Has `fill` catch an empty generation up, more than once if need be, and then swaps it in. */
  rebuild(space: string, fill: (draft: this) => Promise<unknown>): Promise<void>;
}
