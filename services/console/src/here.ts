import type { Snapshot, Space, Status } from "@annalist/client";
import type { Address } from "./address.ts";
import type { Session } from "./session.ts";
import type { Verifying } from "./verification.ts";

/** What every view is given. */
export interface Visit extends Session {
  address: Address;
  /** Whether the server has stopped answering. */
  away: boolean;
}

/** What every view of a space is given. */
export interface Here extends Visit {
  space: Space;
  /** The options of every read, so that the whole page shows one moment. */
  when: { asOf: Snapshot; validAt?: string };
  progress?: Status["spaces"][number];
  verifying: Verifying;
  /** Moves the page to the present, with whatever has been written since it loaded. */
  toNow(): void;
}
