import { type Entry, isVisible, matcher, NEVER, type Scope, type Span } from "@annalist/core";
import type { SearchChange } from "@annalist/engine";
import { VectorTable } from "./vector-table.ts";

/** A span from some revision on, and the one it replaced. */
interface Phase extends Span {
  revision: number;
  before?: Phase;
}

/** What a memory keeps through all its corrections. */
export interface Lineage {
  latest?: Document;
  /** The revisions at which it was used. */
  uses: number[];
  /** The turns on either side of it in its session. */
  previous?: Lineage;
  next?: Lineage;
  /** Set once it has a place in a session. */
  thread?: Thread;
}

interface Thread {
  last?: Lineage;
}

/** One content of one memory. A correction starts a new document; any other change starts a new phase. */
export interface Document extends Omit<Entry, "terms"> {
  id: string;
  row: number;
  revision: number;
  until: number;
  length: number;
  embedded: boolean;
  lineage: Lineage;
  phase?: Phase;
  /** The memory's previous document. */
  before?: Document;
}

/** Rough costs in memory, for the cache's budget. */
const DOCUMENT_BYTES = 550;
const POSTING_BYTES = 20;
const TERM_BYTES = 200;

/** One space's search index in memory, with all of its past. */
export class Corpus {
  readonly documents: Document[] = [];
  /** For each term, its documents as pairs of row and frequency, in order of row. */
  readonly postings = new Map<string, number[]>();
  readonly vectors = new VectorTable();
  readonly #lineages = new Map<string, Lineage>();
  readonly #byRevision = new Map<number, Document>();
  readonly #bySpeaker = new Map<string, Document[]>();
  readonly #threads = new Map<string, Thread>();
  #bytes = 0;

  get byteLength(): number {
    return this.#bytes + this.postings.size * TERM_BYTES + this.vectors.byteLength;
  }

  apply({ revision, id, entry, spans = [], purge = [], used = [] }: SearchChange): void {
    for (const purged of purge === "all" ? [...this.#lineages.keys()] : purge) this.#purge(purged);
    const before = this.#lineages.get(id)?.latest;
    if (before && entry !== undefined) before.until = Math.min(before.until, revision);
    if (entry) this.#add(id, revision, entry);
    for (const { id, from, to, expires } of spans) {
      const document = this.#lineages.get(id)?.latest;
      if (document) document.phase = { from, to, expires, revision, before: document.phase };
    }
    for (const id of used) this.#lineages.get(id)?.uses.push(revision);
  }

  embed(revision: number, vector: Int8Array): void {
    const document = this.#byRevision.get(revision);
    if (!document) return;
    this.vectors.set(document.row, vector);
    document.embedded = true;
  }

  lineageOf(id: string): Lineage | undefined {
    return this.#lineages.get(id);
  }

  speakers(scope: Scope): string[] {
    const see = seeing(scope);
    return [...this.#bySpeaker].filter(([, documents]) => documents.some(see)).map(([speaker]) => speaker);
  }

  #add(id: string, revision: number, entry: Entry): void {
    const { terms, kind, session, tags, metadata, early, speaker, importance, asks } = entry;
    const lineage = this.#lineages.get(id) ?? { uses: [] };
    const row = this.documents.length;
    // Every field is named: a spread would give each document a shape of its own, and slow the scan several times over.
    const document: Document = {
      id,
      row,
      revision,
      until: NEVER,
      length: terms.length,
      embedded: false,
      lineage,
      phase: undefined,
      before: lineage.latest,
      kind,
      session,
      tags,
      metadata,
      early,
      speaker,
      importance,
      asks,
    };
    lineage.latest = document;
    this.documents.push(document);
    this.#lineages.set(id, lineage);
    this.#byRevision.set(revision, document);
    if (speaker !== undefined && !this.#bySpeaker.get(speaker)?.push(document)) {
      this.#bySpeaker.set(speaker, [document]);
    }
    if (early && session !== undefined && !lineage.thread) this.#join(session, lineage);

    for (const term of terms) {
      const pairs = this.postings.get(term);
      if (!pairs) this.postings.set(term, [row, 1]);
      else if (pairs[pairs.length - 2] === row) (pairs[pairs.length - 1] as number)++;
      else pairs.push(row, 1);
    }
    this.#bytes += DOCUMENT_BYTES + terms.length * POSTING_BYTES + (metadata ? JSON.stringify(metadata).length * 2 : 0);
  }

  #join(session: string, lineage: Lineage): void {
    const thread = this.#threads.get(session) ?? {};
    this.#threads.set(session, thread);
    if (thread.last) thread.last.next = lineage;
    lineage.previous = thread.last;
    lineage.thread = thread;
    thread.last = lineage;
  }

  /** An erased turn leaves no gap in its session, just as if the index had been built after the erasure. */
  #purge(id: string): void {
    const lineage = this.#lineages.get(id);
    if (!lineage) return;
    const { latest, previous, next, thread } = lineage;
    for (let document = latest; document; document = document.before) document.until = 0;
    if (previous) previous.next = next;
    if (next) next.previous = previous;
    if (thread?.last === lineage) thread.last = previous;
    this.#lineages.delete(id);
  }
}

/** Gives a document's span, if a search with this scope can see it. */
export function seeing({ revision, moment, filter }: Scope): (document: Document) => Span | undefined {
  const matches = matcher(filter);
  return (document) => {
    let phase = document.until > revision ? document.phase : undefined;
    while (phase && phase.revision > revision) phase = phase.before;
    return phase && isVisible(phase, document.early, moment) && matches(document, phase.from) ? phase : undefined;
  };
}
