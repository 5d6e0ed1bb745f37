import {
  bm25,
  type Candidate,
  type Entry,
  type Findings,
  isVisible,
  matcher,
  NEVER,
  type Search,
  type Span,
} from "@annalist/core";
import type { SearchChange } from "@annalist/engine";
import { VectorTable } from "./vector-table.ts";

/** A span from some revision on, and the one it replaced. */
interface Period extends Span {
  revision: number;
  before?: Period;
}

/** One content of one memory. A correction starts a new document; any other change starts a new period. */
interface Document extends Omit<Entry, "terms"> {
  id: string;
  row: number;
  revision: number;
  until: number;
  length: number;
  embedded: boolean;
  period?: Period;
  /** The memory's previous document. */
  before?: Document;
}

/** Rough costs in memory, for the cache's budget. */
const DOCUMENT_BYTES = 400;
const POSTING_BYTES = 20;
const TERM_BYTES = 200;

/** One space's search index in memory, with all of its past. Every search is exhaustive. */
export class Corpus {
  readonly #documents: Document[] = [];
  readonly #latest = new Map<string, Document>();
  readonly #byRevision = new Map<number, Document>();
  /** For each term, its documents as pairs of row and frequency, in order of row. */
  readonly #postings = new Map<string, number[]>();
  readonly #vectors = new VectorTable();
  #bytes = 0;

  get byteLength(): number {
    return this.#bytes + this.#postings.size * TERM_BYTES + this.#vectors.byteLength;
  }

  apply({ revision, id, entry, spans = [], purge = [] }: SearchChange): void {
    for (const purged of purge === "all" ? [...this.#latest.keys()] : purge) {
      for (let document = this.#latest.get(purged); document; document = document.before) document.until = 0;
      this.#latest.delete(purged);
    }
    const before = this.#latest.get(id);
    if (before && entry !== undefined) before.until = Math.min(before.until, revision);
    if (entry) this.#add(id, revision, entry, before);
    for (const { id, from, to, expires } of spans) {
      const document = this.#latest.get(id);
      if (document) document.period = { from, to, expires, revision, before: document.period };
    }
  }

  embed(revision: number, vector: Int8Array): void {
    const document = this.#byRevision.get(revision);
    if (!document) return;
    this.#vectors.set(document.row, vector);
    document.embedded = true;
  }

  search(search: Search): Findings {
    const { terms, vector, depth } = search;
    const { seen, memories, length, unembedded } = this.#survey(search);
    const documents = this.#documents;
    const postings = terms.map((term) => this.#postings.get(term) ?? []);
    const eachPosting = (visit: (term: number, row: number, frequency: number) => void): void => {
      for (const [term, pairs] of postings.entries()) {
        for (let i = 0; i < pairs.length; i += 2) {
          if (seen[pairs[i] as number]) visit(term, pairs[i] as number, pairs[i + 1] as number);
        }
      }
    };

    const holding = terms.map(() => 0);
    eachPosting((term) => (holding[term] as number)++);
    const statistics = { memories, length, holding };
    const weigh = bm25(statistics);
    const keywords = new Float64Array(seen.length);
    eachPosting((term, row, frequency) => {
      (keywords[row] as number) += weigh(term, frequency, (documents[row] as Document).length);
    });
    const cosines = vector && this.#vectors.cosines(vector, seen.length);

    const candidates = new Map<number, Candidate>();
    for (const row of [...best(keywords, seen, depth), ...(cosines ? best(cosines, seen, depth) : [])]) {
      const { id, revision, length, embedded } = documents[row] as Document;
      candidates.set(row, {
        id,
        revision,
        length,
        frequencies: terms.map(() => 0),
        similarity: embedded ? cosines?.[row] : undefined,
      });
    }
    eachPosting((term, row, frequency) => {
      const candidate = candidates.get(row);
      if (candidate) candidate.frequencies[term] = frequency;
    });
    return { candidates: [...candidates.values()], statistics, unembedded };
  }

  /** Marks the rows that a search can see, and counts them. */
  #survey({ revision, moment, filter }: Search): {
    seen: Uint8Array;
    memories: number;
    length: number;
    unembedded: number;
  } {
    const matches = matcher(filter);
    const seen = new Uint8Array(this.#documents.findLastIndex((document) => document.revision <= revision) + 1);
    let [memories, length, unembedded] = [0, 0, 0];
    for (let row = 0; row < seen.length; row++) {
      const document = this.#documents[row] as Document;
      let period = document.until > revision ? document.period : undefined;
      while (period && period.revision > revision) period = period.before;
      if (!period || !isVisible(period, document.early, moment) || !matches(document, period.from)) continue;
      seen[row] = 1;
      memories++;
      length += document.length;
      if (!document.embedded) unembedded++;
    }
    return { seen, memories, length, unembedded };
  }

  #add(id: string, revision: number, entry: Entry, before: Document | undefined): void {
    const { terms, kind, session, tags, metadata, early } = entry;
    const row = this.#documents.length;
    // Every field is named, so that all documents have one shape and the scan over them stays fast.
    const document: Document = {
      id,
      row,
      revision,
      until: NEVER,
      length: terms.length,
      embedded: false,
      period: undefined,
      before,
      kind,
      session,
      tags,
      metadata,
      early,
    };
    this.#documents.push(document);
    this.#latest.set(id, document);
    this.#byRevision.set(revision, document);
    for (const term of terms) {
      const pairs = this.#postings.get(term);
      if (!pairs) this.#postings.set(term, [row, 1]);
      else if (pairs[pairs.length - 2] === row) (pairs[pairs.length - 1] as number)++;
      else pairs.push(row, 1);
    }
    this.#bytes += DOCUMENT_BYTES + terms.length * POSTING_BYTES + (metadata ? JSON.stringify(metadata).length * 2 : 0);
  }
}

/** The `count` rows with the highest positive scores among those seen. A tie goes to the later row. */
function best(scores: Float64Array, seen: Uint8Array, count: number): number[] {
  const score = (row: number): number => scores[row] as number;
  const top = (rows: number[]): number[] => rows.sort((a, b) => score(b) - score(a) || b - a).slice(0, count);
  let [rows, bar] = [[] as number[], 0];
  for (let row = seen.length - 1; row >= 0; row--) {
    if (score(row) <= bar || !seen[row] || rows.push(row) < 2 * count) continue;
    rows = top(rows);
    bar = score(rows[count - 1] as number);
  }
  return top(rows);
}
