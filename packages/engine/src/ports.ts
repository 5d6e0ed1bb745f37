import type {
  ClearEvent,
  Entry,
  Findings,
  Grant,
  Moment,
  Rule,
  Scope,
  Search,
  Secrets,
  Span,
  Version,
} from "@annalist/core";

// Everything the engine needs from outside. test/contracts holds each adapter to what is promised here.

/** An event as the log stores it. `sealed` is empty if its content was erased before it was imported. */
export interface SealedEvent {
  clear: ClearEvent;
  sealed: Uint8Array;
}

/** A place in a space's chain. */
export interface Link {
  revision: number;
  hash: string;
}

export interface Head extends Link {
  recordedAt: string;
}

/** The head of a space with no events. */
export const ORIGIN: Head = { revision: 0, hash: "0".repeat(64), recordedAt: "1970-01-01T00:00:00.000Z" };

export interface EventLog {
  head(space: string): Promise<Head>;
  /** Up to `limit` events after a revision, in order. It may return fewer, but none only at the end. */
  read(space: string, after: number, limit: number): Promise<SealedEvent[]>;
  /** Durably adds all of the events, or none and returns false if the head is not at `expected`. */
  append(space: string, expected: number, events: SealedEvent[]): Promise<boolean>;
  /** Every space that has events, in any order. */
  spaces(): Promise<string[]>;
  /** The present end of the whole log, to follow it from. A position means something only to the log that gave it. */
  position(): Promise<string>;
  /**
   * Every space's events after a position, or from the start, as they come. It ends only by the signal or an error.
   * It passes over one that cannot be decoded: that space's own reads report the damage, and no other is held up.
   */
  follow(after: string | undefined, signal: AbortSignal): AsyncIterable<{ events: ClearEvent[]; position: string }>;
}

export type ContentKey = Uint8Array | "erased";

export interface KeyStore {
  /** The keys that exist, by id. */
  get(space: string, ids: string[]): Promise<Map<string, ContentKey>>;
  /** Durably adds each key, unless its id already has a key or a tombstone. */
  add(space: string, keys: Map<string, Uint8Array>): Promise<void>;
  /** Durably leaves a tombstone at each id, and no trace of its key. */
  destroy(space: string, ids: string[]): Promise<void>;
}

export interface TokenRecord extends Grant {
  createdAt: string;
  revokedAt?: string;
}

/** Access tokens, found by their hash. */
export interface TokenStore {
  /** Returns false if the name is, or ever was, taken. */
  add(hash: string, record: TokenRecord): Promise<boolean>;
  find(hash: string): Promise<TokenRecord | undefined>;
  /** By name. */
  list(): Promise<TokenRecord[]>;
  /** A second revocation keeps the time of the first. */
  revoke(name: string, at: string): Promise<TokenRecord | undefined>;
}

export interface ReadModel<Change> {
  checkpoint(space: string): Promise<Link>;
  /**
   * Applies changes in order and moves the checkpoint, or returns false if it is no longer at `from`.
   * By then it may have applied some, so a model without transactions must make a late write harmless.
   */
  apply(space: string, from: number, to: Link, changes: Change[]): Promise<boolean>;
  /** Has `fill` catch an empty generation up, more than once if need be, and then swaps it in. */
  rebuild(space: string, fill: (draft: this) => Promise<unknown>): Promise<void>;
}

/** A memory's content in the memories model: sealed as in the log, beside the hashes it is looked up by. */
export interface Filed {
  sealed: Uint8Array;
  /** Its key's label. */
  slot?: string;
  labels: string[];
  early: boolean;
  /** Its place in the profile, if it has one. */
  priority?: number;
}
export type Row = Version<Filed>;

export type MemoryChange =
  | { type: "version"; row: Row }
  | { type: "mark"; label: string; revision: number }
  /** A version that will never be, since its memory is erased. A slower projector may still try to write it. */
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
  /** Not those that are current and visible at this other point. */
  except?: { revision: number; moment: Moment };
  /** Only memories created after this revision, or with the newest first, before it. */
  after?: number;
  /** The default is order of creation. By priority, highest then newest first, leaves out those that have none. */
  order?: "oldest" | "newest" | "priority";
  offset?: number;
  limit?: number;
}

/** Every version of every memory, and marks that find events by label. A purge leaves the marks. */
export interface MemoryModel extends ReadModel<MemoryChange> {
  /** Every space whose checkpoint has moved, in any order. */
  spaces(): Promise<string[]>;
  find(space: string, query: RowQuery): Promise<Row[]>;
  count(space: string, query: RowQuery): Promise<number>;
  /** Of a slot's versions at `revision` that last any time: the last to start by `at`, then the `later` next. */
  holders(space: string, slot: string, query: { revision: number; at: number; later: number }): Promise<Row[]>;
  /** Every version up to `revision` of a memory or a slot, in order of revision. */
  versions(space: string, of: { id: string } | { slot: string }, revision: number): Promise<Row[]>;
  /** The revisions up to `revision` that are marked with a label, in order. */
  marks(space: string, label: string, revision: number): Promise<number[]>;
}

/** What one event does to the search index. */
export interface SearchChange {
  revision: number;
  id: string;
  /** New content for `id`, in place of any it had. Null if that content is not to be searched. */
  entry?: Entry | null;
  spans?: (Span & { id: string })[];
  purge?: string[] | "all";
  used?: string[];
}

export interface Embedding {
  id: string;
  revision: number;
  /** Absent if the embedder failed, which sends the entry to the back of the queue. */
  vector?: Int8Array;
}

/** One index serves one embedder, so vectors of two models never meet. */
export interface SearchIndex extends ReadModel<SearchChange> {
  search(space: string, search: Search): Promise<Findings>;
  /** Who speaks in the memories of a scope. */
  speakers(space: string, scope: Scope): Promise<string[]>;
  /** Entries with no vector: those that have failed least first, then by revision. */
  unembedded(space: string, limit: number): Promise<{ id: string; revision: number; failures: number }[]>;
  countUnembedded(space: string): Promise<number>;
  /** Ignores entries that have a vector already, or were purged. */
  saveEmbeddings(space: string, embeddings: Embedding[]): Promise<void>;
}

/** Turns texts into vectors. A text's vector must not depend on the others in the call. */
export interface Embedder {
  /** Names the model and its precision. Another id means another index. */
  id: string;
  dimensions: number;
  /** The cosine that unrelated texts rarely pass with this model. The default is 0.2. */
  minSimilarity?: number;
  /** Throw an `AnnalistError` with the code `unavailable` to say that no text would succeed just now. */
  embed(texts: string[]): Promise<Float32Array[]>;
}

/** Scores how well each text answers a query, higher being better. For the past to stay fixed, it must be deterministic. */
export interface Reranker {
  rerank(query: string, texts: string[]): Promise<number[]>;
}

/** Lets processes take turns to write. It is for fairness only: expected revisions keep writes correct without it. */
export interface WriteLock {
  hold<T>(work: () => Promise<T>): Promise<T>;
}

export type Topic = "commands" | "outcomes" | "dead-letters" | "events";

/** What only one worker does at a time. */
export type Office = "relay" | "jobs";

export interface Message {
  key?: string;
  value: Uint8Array;
  headers?: Record<string, string>;
}

export interface Delivery extends Message {
  /** Names this message, and no other that the topic has held or will. */
  id: string;
}

/** Topics that keep the order of each key's messages. What runs until a signal may also end by throwing. */
export interface Bus {
  /** Resolves once the messages are durable. */
  publish(topic: Topic, messages: Message[]): Promise<void>;
  /**
   * Shares a topic with the others that consume it, from where they left off. `handle` says how many of the messages
   * it has finished with, and is given the rest again: after a pause if that is none, while the others go on.
   */
  consume(topic: Topic, handle: (messages: Delivery[]) => Promise<number>, signal: AbortSignal): Promise<void>;
  /** Stands for an office, and runs `work` for each term that this process wins. Each term starts from the last `save`. */
  lead(office: Office, work: (term: Term) => Promise<void>, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface Term {
  position?: string;
  save(position: string): Promise<void>;
  signal: AbortSignal;
}

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** A chat model, for extraction and summaries. Nothing else calls it, and replay never does. */
export interface LanguageModel {
  /** Recorded with what it writes. */
  id: string;
  /** `schema` is the JSON Schema that the reply should follow. Throw `unavailable` if no request would succeed just now. */
  complete(messages: ChatMessage[], options: { schema?: object; signal: AbortSignal }): Promise<string>;
}

export interface Progress {
  task: string;
  done: number;
  total: number;
}

export interface Storage {
  log: EventLog;
  keys: KeyStore;
  tokens: TokenStore;
  memories: MemoryModel;
  search: SearchIndex;
  lock?: WriteLock;
  close(): Promise<void>;
}

export interface Ports extends Storage {
  /** Whether workers keep the read models up, so that a write need not start on it. */
  attended?: boolean;
  embedder?: Embedder;
  reranker?: Reranker;
  chat?: LanguageModel;
  secrets?: Secrets;
  retention?: Rule[];
  tokenCounter(): Promise<(text: string) => number>;
  /** Milliseconds since the epoch. */
  clock(): number;
  warn(message: string): void;
  progress(progress: Progress): void;
}
