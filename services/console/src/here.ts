import type { Snapshot, Space, Status } from "@annalist/client";
import type { Address } from "./address.ts";
import type { Session } from "./session.ts";

/** What every view of a space is given. */
export interface Here extends Session {
  address: Address;
  space: Space;
  /** The options of every read, so that the whole page shows one moment. */
  when: { asOf: Snapshot; validAt?: string };
  /** The revision one step before that moment. */
  previous: number;
  progress?: Status["spaces"][number];
  /** Moves the page to the present, with whatever has been written since it loaded. */
  toNow(): void;
}
