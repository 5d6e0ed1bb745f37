import type { Entry, Scope, Search, SearchResult, Span } from "@annalist/core";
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

/** One index serves one embedder, so vectors of two models never meet. */
export interface SearchIndex extends ReadModel<SearchChange> {
  search(space: string, search: Search): Promise<SearchResult>;
  /** Who speaks in the memories of a scope. */
  speakers(space: string, scope: Scope): Promise<string[]>;
  /** Entries with no vector: those that have failed least first, then by revision. */
  unembedded(space: string, limit: number): Promise<{ id: string; revision: number; failures: number }[]>;
  countUnembedded(space: string): Promise<number>;
  /** Ignores entries that have a vector already, or were purged. */
  saveEmbeddings(space: string, embeddings: Embedding[]): Promise<void>;
}
