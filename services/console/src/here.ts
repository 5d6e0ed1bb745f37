import type { Snapshot, Space, Status } from "@annalist/client";
import type { Address } from "./address.ts";
import type { News } from "./news.ts";
import type { Session } from "./session.ts";
import type { Verifying } from "./verification.ts";

/** What every view is given. */
export interface Visit extends Session {
  address: Address;
  news: News;
}

/** What every view of a space is given. */
export interface Here extends Visit {
  space: Space;
  /** The options of every read, so that the whole page shows one moment. */
  when: { asOf: Snapshot; validAt?: string };
  progress?: Status["spaces"][number];
  verifying: Verifying;
  /** Moves the page to the present, with whatever has been written since it loaded. It moves no other page. */
  toNow(): void;
}
