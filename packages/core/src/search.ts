import { compact } from "./fields.ts";
import type { Facets, Filter } from "./filter.ts";
import type { Content, Origin } from "./memory.ts";
import { termsOf } from "./terms.ts";
import { type Moment, showsEarly } from "./version.ts";

// What passes between ranking and a search index. The index finds candidates and counts; it decides no score.

/** What an index keeps of a memory's content. */
export interface Entry extends Facets {
  terms: string[];
  early: boolean;
}

/** The entry for a memory's content, unless recall leaves it out. */
export function entryOf(content: Content, { session }: Origin): Entry | undefined {
  const { kind, tags, metadata, text, key = "", speaker = "" } = content;
  if (kind === "state") return undefined;
  return compact({
    kind,
    session,
    tags,
    metadata,
    terms: termsOf(`${key} ${speaker} ${text}`),
    early: showsEarly(content),
  });
}

/** The text whose embedding stands for a memory. */
export function embeddedTextOf({ speaker, text }: Content): string {
  return speaker === undefined ? text : `${speaker}: ${text}`;
}

/**
 * An embedding as signed bytes, a quarter of the size. Sums of integers are exact, so a similarity does not depend on
 * the processor or the backend.
 */
export function quantize(vector: ArrayLike<number>): Int8Array {
  let peak = 0;
  for (let i = 0; i < vector.length; i++) peak = Math.max(peak, Math.abs(vector[i] as number));
  const bytes = new Int8Array(vector.length);
  for (let i = 0; i < vector.length; i++) bytes[i] = Math.round(((vector[i] as number) * 127) / (peak || 1));
  return bytes;
}

export interface Search {
  revision: number;
  moment: Moment;
  filter: Filter;
  terms: string[];
  vector?: Int8Array;
  /** How many of the best by keywords, and of the best by similarity, to return. Ties go to the later revision. */
  depth: number;
}

export interface Candidate {
  id: string;
  /** The revision that wrote its content. */
  revision: number;
  /** Its number of terms. */
  length: number;
  /** How often it has each term of the search. */
  frequencies: number[];
  /** The cosine with the search's vector, if both have one. */
  similarity?: number;
}

/** Counts over the memories that the search can see: in that space, at that moment, within that filter. */
export interface Statistics {
  memories: number;
  /** Their total number of terms. */
  length: number;
  /** How many of them have each term of the search. */
  holding: number[];
}

export interface Findings {
  candidates: Candidate[];
  statistics: Statistics;
  /** How many of the memories that the search can see have no vector yet. */
  unembedded: number;
}

const SATURATION = 1.2;
const LENGTH_PENALTY = 0.75;

/** Okapi BM25: the score that one term of the search gives a memory. */
export function bm25({
  memories,
  length: total,
  holding,
}: Statistics): (term: number, frequency: number, length: number) => number {
  const rarity = holding.map((count) => Math.log(1 + (memories - count + 0.5) / (count + 0.5)));
  const average = total / memories || 1;
  return (term, frequency, length) =>
    ((rarity[term] as number) * frequency * (SATURATION + 1)) /
    (frequency + SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * length) / average));
}
