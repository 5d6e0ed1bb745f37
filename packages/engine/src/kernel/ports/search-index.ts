import type { Entry, Scope, Search, SearchResult, Span, TurnUpdate } from "@annalist/core";
import type { ChainPosition } from "./event-log.ts";
import type { ReadModel } from "./read-model.ts";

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
  /** One for each passage. Absent if the embedder failed, which sends the entry to the back of the queue. */
  vectors?: Int8Array[];
}

/** One space's index, with at least all that it held when it was opened. */
export interface SearchView {
  checkpoint: ChainPosition;
  /** Whether some entries may have no vector. */
  hasBacklog: boolean;
  /** Whether any entry is a relation, or has been. */
  hasRelations: boolean;
  /** Whether the space was mostly not in English at a revision. */
  isForeignAt(revision: number): boolean;
  /** Who speaks in the memories of a scope. */
  speakers(scope: Scope): string[];
  /** The later turns that change what some turns said. */
  updates(scope: Omit<Scope, "filter">, ids: string[]): TurnUpdate[];
  search(search: Search): Promise<SearchResult>;
}

/** One index serves one embedder, so vectors of two models never meet. */
export interface SearchIndex extends ReadModel<SearchChange> {
  /** Whether it is on a server, which may be down while the rest of the store works. */
  readonly isRemote?: boolean;
  /** Given the log's head, an index that has already seen that far need not ask its server. */
  open(space: string, head?: ChainPosition): Promise<SearchView>;
  /** Entries with no vector: those that have failed least first, then by revision. */
  unembedded(space: string, limit: number): Promise<{ id: string; revision: number; failures: number }[]>;
  countUnembedded(space: string): Promise<number>;
  /** Ignores entries that have a vector already, or were purged. */
  saveEmbeddings(space: string, embeddings: Embedding[]): Promise<void>;
}
