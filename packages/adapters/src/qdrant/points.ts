import { hash } from "node:crypto";
import { ALWAYS, type Entry, NEVER, type Span } from "@annalist/core";
import type { Schemas } from "@qdrant/js-client-rest";

// What a collection holds. A document is one content of one memory, with every span that it has had. Beside the
// documents are a point for each use of a memory, and one for each space's checkpoint.
// A purge and a sweep also go through the collections of other versions, so the fields that they use must stay.

/** A span, and the revisions for which it held. */
export interface Phase extends Span {
  since: number;
  until: number;
  /** When it first shows to a read with no `validAt`. */
  shows: number;
}

export interface Document {
  id: string;
  revision: number;
  /** The revision of its last change. An update needs a later one, so a slow process undoes nothing. */
  stamp: number;
  /** The revision of the memory's next document. */
  next: number;
  phases: Phase[];
  entry: Indexed;
  /** For a memory that is or was a turn, the revision at which it joined its session. */
  place?: number;
  /** The session, in the document that joined it. */
  joins?: string;
  /** Its place in the queue for the embedder. */
  queued?: number;
  /** The exact bytes of its vectors in base64, since Qdrant keeps only the direction, in floats. */
  embedding?: string;
}

/** An entry whose metadata is in lists, since to Qdrant a key is a path. */
export interface Indexed extends Omit<Entry, "metadata"> {
  length: number;
  equals: string[];
  numbers: { key: string; value: number }[];
}

/** A purged document stays as a blank, so that no late insert or update revives it. */
export const BLANK = { stamp: NEVER, next: 0, phases: [], entry: null, joins: null, queued: null, embedding: null };

const NUMBER = { type: "integer", lookup: false, range: true } as const;
export const INDEXES: Record<string, Schemas["PayloadFieldSchema"]> = {
  space: { type: "keyword", is_tenant: true },
  generation: "integer",
  id: "keyword",
  revision: NUMBER,
  stamp: NUMBER,
  next: NUMBER,
  queued: NUMBER,
  joins: "keyword",
  used: "keyword",
  "pointer.generation": "integer",
  "pointer.revision": "integer",
  ...Object.fromEntries(["since", "until", "shows", "from", "to", "expires"].map((it) => [`phases[].${it}`, NUMBER])),
  ...Object.fromEntries(
    ["kind", "session", "tags", "speaker", "terms", "equals"].map((it) => [`entry.${it}`, "keyword"]),
  ),
  "entry.length": "integer",
  "entry.numbers[].key": "keyword",
  "entry.numbers[].value": "float",
};

export function indexed({ metadata = {}, ...entry }: Entry): Indexed {
  const fields = Object.entries(metadata);
  return {
    ...entry,
    length: entry.terms.length,
    equals: fields
      .filter(([, value]) => value === null || typeof value !== "object")
      .map((field) => equality(...field)),
    numbers: fields.flatMap(([key, value]) => (typeof value === "number" ? { key, value } : [])),
  };
}

export function equality(key: string, value: unknown): string {
  return hash("sha256", JSON.stringify([key, value]), "base64url").slice(0, 22);
}

export function phaseOf({ from, to, expires }: Span, early: boolean, since: number): Phase {
  // A filter cannot compare two fields, so an empty interval is stored as expired.
  return { since, until: NEVER, from, to, expires: from < to ? expires : ALWAYS, shows: early ? ALWAYS : from };
}

/**
 * A sparse vector with a dimension for each term at each length of document, so that a query can weigh lengths against
 * the average of its own moment and filter. Weights that collide add up, which can only overestimate a score.
 */
export function sparse(weights: [term: string, length: number, weight: number][]): Schemas["SparseVector"] {
  const sums = new Map<number, number>();
  for (const [term, length, weight] of weights) {
    const index = hash("sha256", `${length} ${term}`, "buffer").readUInt32LE();
    sums.set(index, (sums.get(index) ?? 0) + weight);
  }
  return { indices: [...sums.keys()], values: [...sums.values()] };
}
