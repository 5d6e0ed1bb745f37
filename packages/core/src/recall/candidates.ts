import { compact } from "../model/fields.ts";
import type { Content, Origin } from "../model/memory.ts";
import { type Moment, showsEarly } from "../model/version.ts";
import { passagesOf } from "../text/passages.ts";
import { termsOf } from "../text/terms.ts";
import type { Period } from "./dates.ts";
import type { Facets, Filter } from "./filter.ts";

// What passes between ranking and a search index. The index finds candidates and counts; it decides no score.

/** What an index keeps of a memory's content. */
export interface Entry extends Facets {
  terms: string[];
  /** See `showsEarly`. Such a memory with a session is a turn. */
  early: boolean;
  speaker?: string;
  importance?: number;
  /** Whether it holds a question. */
  asks?: boolean;
}

/** The entry for a memory's content, unless recall leaves it out. */
export function entryOf(content: Content, { session }: Origin): Entry | undefined {
  const { kind, tags, metadata, text, key, speaker, importance, relation } = content;
  if (kind === "state") return undefined;
  // Text that was made from a key or a relation has their words already.
  const own = termsOf(text);
  const named = termsOf([key, speaker, ...Object.values(relation ?? {})].join(" ")).filter(
    (term) => !own.includes(term),
  );
  const asks = /[?？؟]/.test(text) || undefined;
  return compact({
    kind,
    session,
    tags,
    metadata,
    speaker,
    importance,
    asks,
    terms: [...named, ...own],
    early: showsEarly(content),
  });
}

/** A text as a model is shown it. */
export function embeddedTextOf({ speaker, text }: Pick<Content, "speaker" | "text">): string {
  return speaker === undefined ? text : `${speaker}: ${text}`;
}

/** The texts whose embeddings stand for a memory: one for each of its passages. */
export function embeddedPassagesOf({ speaker, text }: Content): string[] {
  return passagesOf(text).map((passage) => embeddedTextOf({ speaker, text: passage.text }));
}

/**
 * An embedding as signed bytes, a quarter of the size. Sums of integers are exact, so a similarity does not depend on
 * the processor or the backend.
 */
export function quantize(vector: ArrayLike<number>): Int8Array {
  let peak = 0;
  for (let i = 0; i < vector.length; i++) peak = Math.max(peak, Math.abs(vector[i] as number));
  const bytes = new Int8Array(vector.length);
  for (let i = 0; i < vector.length; i++) bytes[i] = Math.floor(((vector[i] as number) * 127) / (peak || 1) + 0.5);
  return bytes;
}

export function dot(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

export function normOf(vector: Int8Array): number {
  return Math.sqrt(dot(vector, vector));
}

/** Which of a space's memories a search can see. */
export interface Scope {
  revision: number;
  moment: Moment;
  filter: Filter;
}

/**
 * The candidates are the best `depth` by BM25, the best `depth` by the cosine of their nearest passage, and the best
 * `depth` by the sum of those among episodes close to the periods. Ties go to the later revision. Then come the two
 * turns on either side of each of those, and the memories in `ids`.
 */
export interface Search extends Scope {
  terms: string[];
  vector?: Int8Array;
  periods: Period[];
  ids: string[];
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
  /** The cosine of each of its passages with the search's vector. Empty if either has no vector. */
  cosines: number[];
  validFrom: number;
  episodic: boolean;
  turn?: { session: string; asks: boolean };
  /** For a turn among the best, the revisions of those beside it, nearest first, with a gap for one that is not seen. */
  before?: (number | undefined)[];
  after?: (number | undefined)[];
  speaker?: string;
  importance?: number;
  /** How often it had been used by the search's revision. */
  uses: number;
}

type Described = "episodic" | "turn" | "speaker" | "importance";

/** Completes what an index has measured of a memory with what its entry says. */
export function candidateOf(
  { kind, session, early, asks = false, speaker, importance }: Omit<Entry, "terms">,
  measured: Omit<Candidate, Described>,
): Candidate {
  const turn = early && session !== undefined ? { session, asks } : undefined;
  return Object.assign(measured, { episodic: kind === "episodic", turn, speaker, importance });
}

/** How near a candidate is to the search in meaning: the cosine of its nearest passage. */
export function similarityOf({ cosines }: Pick<Candidate, "cosines">): number | undefined {
  return cosines.length > 0 ? Math.max(...cosines) : undefined;
}

/** Orders the episodes close to a search's periods. It is positive even for one that matches in neither way. */
export function datedScore(keywords: number, cosine: number): number {
  return 2 + keywords + cosine;
}

/** Counts over the memories that the search can see: in that space, at that moment, within that filter. */
export interface Statistics {
  memories: number;
  /** Their total number of terms. */
  length: number;
  /** How many of them have each term of the search. */
  holding: number[];
}

export interface SearchResult {
  /** How far the index had got. */
  revision: number;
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
