import type { Moment, Version } from "@annalist/core";
import type { ReadModel } from "./read-model.ts";

/** A memory's content in the memories model: sealed as in the log, beside the hashes it is looked up by. */
export interface StoredContent {
  /** Empty if the content is large. It is then read from the log's event at `written`. */
  sealed: Uint8Array;
  written?: number;
  /** Its event's `names`. A row that has them is stored without its session. */
  names?: string;
  /** Its key's label. */
  slot?: string;
  labels: string[];
  /** Whether it shows before its `validFrom`, as episodes with no key do. */
  early: boolean;
  /** Its place in the profile, if it has one, and the length of its line there. */
  priority?: number;
  size?: number;
}
export type Row = Version<StoredContent>;

export type MemoryChange =
  | { type: "version"; row: Row }
  | { type: "mark"; label: string; revision: number }
  /** A version that will never be, since its memory is erased. A slower projection may still try to write it. */
  | { type: "gap"; id: string; revision: number }
  | { type: "purge"; ids: string[] | "all"; revision: number };

/** Selects among the versions that were current at `revision`. */
export interface RowQuery {
  revision: number;
  ids?: string[];
  /** Only those with any of these. */
  labels?: string[];
  /** Only those for which `isVisible` holds. */
  moment?: Moment;
  /** Not those that are current at this other revision and, given a moment, visible then. */
  except?: { revision: number; moment?: Moment };
  /** Only memories that come after the one created at this revision. By priority, give that one's `afterPriority` too. */
  after?: number;
  afterPriority?: number;
  /** By priority, only those whose `size` is no more than this. */
  maxSize?: number;
  /** The default is order of creation. By priority, highest then newest first, leaves out those that have none. */
  order?: "oldest" | "newest" | "priority";
  limit?: number;
}

/** A part of a list that is in order of revision. The default is all of it, oldest first. */
export interface Range {
  order?: "oldest" | "newest";
  /** Start past this revision. With the newest first, it must be that of an item in the list. */
  after?: number;
  limit?: number;
}

/** Every version of every memory, and marks that find events by label. A purge leaves the marks. */
export interface MemoryModel extends ReadModel<MemoryChange> {
  /** Set if it is on a server, where it may be emptied without this process being told. */
  readonly isRemote?: true;
  /** Every space whose checkpoint has moved, in any order. */
  spaces(): Promise<string[]>;
  find(space: string, query: RowQuery): Promise<Row[]>;
  count(space: string, query: RowQuery): Promise<number>;
  /** Whether `find` may give anything for some labels. It is quicker to ask, and may say yes in error. */
  mayHave(space: string, labels: string[], revision: number): Promise<boolean>;
  /** Of a slot's versions at `revision` that last any time: the last to start by `at`, then the `later` next. */
  holders(space: string, slot: string, query: { revision: number; at: number; later: number }): Promise<Row[]>;
  /** The versions up to `revision` of a memory or a slot. */
  versions(space: string, of: { id: string } | { slot: string }, revision: number, range?: Range): Promise<Row[]>;
  /** The revisions up to `revision` that are marked with a label. */
  marks(space: string, label: string, revision: number, range?: Range): Promise<number[]>;
  /** Those of some labels that mark any revision past `after`. */
  marked(space: string, labels: string[], after: number): Promise<string[]>;
}
