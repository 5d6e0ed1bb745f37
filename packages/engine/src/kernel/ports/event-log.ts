import { AnnalistError, type ClearEvent, endsStream } from "@annalist/core";

/** An event as the log stores it. `sealed` is empty if its content was erased before it was imported. */
export interface SealedEvent {
  clear: ClearEvent;
  sealed: Uint8Array;
}

/** A place in a space's chain. */
export interface ChainPosition {
  revision: number;
  hash: string;
}

export interface Head extends ChainPosition {
  recordedAt: string;
  /** Set if the space was erased, so that no event may follow. */
  ended?: true;
}

export function headOf(last: ClearEvent): Head {
  const { revision, hash, recordedAt } = last;
  return { revision, hash, recordedAt, ...(endsStream(last) && { ended: true }) };
}

/** The head of a space with no events. */
export const ORIGIN: Head = { revision: 0, hash: "0".repeat(64), recordedAt: "1970-01-01T00:00:00.000Z" };

/** Commits share an append only up to this size as JSON. EventStoreDB's default limit of 1 MiB always admits it. */
export const SHARED_APPEND_BYTES = 768 * 1024;

/** Where one event lies in the whole log. */
export interface LogEntry {
  space: string;
  revision: number;
  position: string;
}

/** It checks nothing: the engine reads it only through log/read.ts, which does. */
export interface EventLog {
  head(space: string): Promise<Head>;
  /** Up to `limit` events after a revision, in order. It may return fewer, but none only at the end. */
  read(space: string, after: number, limit: number): Promise<SealedEvent[]>;
  /** Durably adds all of the events, or none and returns false if the head is not at `expected`. */
  append(space: string, expected: number, events: SealedEvent[]): Promise<boolean>;
  /** Pages of the spaces that have events, in any order. */
  spaces(): AsyncIterable<string[]>;
  /** The present end of the whole log, to follow it from. A position has no dot, and is only for the log that gave it. */
  position(): Promise<string>;
  /** Pages of entries after a position, up to the present end. A page may be empty. It may throw `foreignPosition`. */
  entries(after: string | undefined): AsyncIterable<LogEntry[]>;
  /**
   * Every space's events after a position, or from the start, as they come. It ends only by the signal or an error.
   * It passes over one that cannot be decoded: that space's own reads report the damage, and no other is held up.
   */
  follow(after: string | undefined, signal: AbortSignal): AsyncIterable<{ events: ClearEvent[]; position: string }>;
}

/** Lets processes take turns to write. It is for fairness only: expected revisions keep writes correct without it. */
export interface WriteLock {
  /** Pieces of work of one process that overlap share the lock. */
  hold<T>(work: () => Promise<T>): Promise<T>;
}

export function foreignPosition(): AnnalistError {
  return new AnnalistError("invalid", "after: must be the position of an event in this store's feed");
}
