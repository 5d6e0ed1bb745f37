import { type Decision, decide, type State, type Step } from "@annalist/core";
import { newId } from "../log/random.ts";
import type { Reader, ReaderSource } from "../reader/reader.ts";
import { loadState } from "./load-state.ts";

/** Decides steps as the writer would, and writes nothing. */
export interface DryRun {
  state: State;
  decide(step: Step): Decision;
  /** Lets the later steps see a decision. */
  accept(decision: Decision): void;
}

/** `steps` are all those that may be tried. */
export async function startDryRun(source: ReaderSource, { space, snapshot }: Reader, steps: Step[]): Promise<DryRun> {
  const { revision, at: now } = snapshot;
  const state = await loadState(source, space, steps, snapshot, async () => revision);
  return {
    state,
    decide: (step) => decide(state, step, { now, newId: () => newId(now) }),
    accept(decision) {
      for (const each of [...(decision.companions ?? []), decision]) state.fold(each, { revision, recordedAt: now });
    },
  };
}
