import { unlessEmpty } from "../model/collections.ts";
import { compact } from "../model/fields.ts";
import { type Content, isAssistantRole, type Origin } from "../model/memory.ts";
import { type Moment, showsEarly } from "../model/version.ts";
import { foreignnessOf } from "../text/foreignness.ts";
import { passagesOf } from "../text/passages.ts";
import { hasQuestion } from "../text/sentences.ts";
import type { Statement } from "../text/statements/index.ts";
import { termsOf } from "../text/terms.ts";
import type { Period } from "./dates.ts";
import type { Facets, Filter } from "./filter.ts";
import { statementsOf } from "./profile.ts";

// What passes between ranking and a search index. The index finds candidates and counts; it decides no score.

/** What an index keeps of a memory's content. */
export interface Entry extends Facets {
  terms: string[];
  /** See `foreignnessOf`. */
  foreignness: number;
  /** See `showsEarly`. Such a memory with a session is a turn. */
  early: boolean;
  speaker?: string;
  importance?: number;
  /** Whether it holds a question. */
  asks?: boolean;
  role?: ChatRole;
  /** Whether it is knowledge that was made from a session's turns. */
  summary?: boolean;
  /** Whether it is a relation between two entities. */
  relates?: boolean;
  /** For the copy of a turn: the revision by which it is ordered in its session. */
  place?: number;
  /** What a person says about themselves in it. */
  statements?: Statement[];
}

/** A side of a chat between a user and an assistant. */
export type ChatRole = "user" | "assistant";

/** Frameworks differ in what they call the two sides, and some callers give the role as the speaker. */
export function chatRoleOf({ speaker = "", role = speaker }: Content): ChatRole | undefined {
  if (/^(user|human)$/i.test(role)) return "user";
  return isAssistantRole(role) ? "assistant" : undefined;
}

/** The entry for a memory's content, unless recall leaves it out. */
export function entryOf(
  content: Content,
  { session, derivedFrom, place }: Origin & { place?: number },
): Entry | undefined {
  const { kind, tags, metadata, text, key, speaker, importance, relation } = content;
  if (kind === "state") return undefined;
  // Text that was made from a key or a relation has their words already.
  const own = termsOf(text);
  const statements = statementsOf(content);
  const named = termsOf(
    [key, speaker, ...statements.map(kindWordsOf), ...(tags ?? []), ...Object.values(relation ?? {})].join(" "),
  ).filter((term) => !own.includes(term));
  return compact({
    kind,
    session,
    tags,
    metadata,
    speaker,
    importance,
    asks: hasQuestion(text) || undefined,
    role: chatRoleOf(content),
    summary: (kind === "knowledge" && session !== undefined && derivedFrom !== undefined) || undefined,
    relates: relation && true,
    place,
    statements: unlessEmpty(statements),
    terms: [...named, ...own],
    foreignness: foreignnessOf(text),
    early: showsEarly(content),
  });
}

/** A person who asks for their tasks never called them that. */
function kindWordsOf({ kind, denied }: Statement): string {
  return kind === "plan" && !denied ? "task todo to-do list" : "";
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
 * `depth` by the sum of those among episodes close to the periods, and likewise among turns that say something lasting. Ties go to the later revision. Then come the two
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
  role?: ChatRole;
  summary?: boolean;
  importance?: number;
  statements?: Statement[];
  /** How often it had been used by the search's revision. */
  uses: number;
}

type Described = "episodic" | "turn" | "speaker" | "role" | "summary" | "importance" | "statements";

/** Completes what an index has measured of a memory with what its entry says. */
export function candidateOf(
  { kind, session, early, asks = false, speaker, role, summary, importance, statements }: Omit<Entry, "terms">,
  { id, revision, length, frequencies, cosines, validFrom, uses }: Omit<Candidate, Described>,
): Candidate {
  const turn = early && session !== undefined ? { session, asks } : undefined;
  return {
    id,
    revision,
    length,
    frequencies,
    cosines,
    validFrom,
    uses,
    episodic: kind === "episodic",
    turn,
    speaker,
    role,
    summary,
    importance,
    statements,
    before: undefined,
    after: undefined,
  };
}

/** How near a candidate is to the search in meaning: the cosine of its nearest passage. */
export function similarityOf({ cosines }: Pick<Candidate, "cosines">): number | undefined {
  return cosines.length > 1 ? Math.max(...cosines) : cosines[0];
}

/** Orders the candidates of a group that ranking favours. It is positive even for one that matches in neither way. */
export function favouredScore(keywords: number, cosine: number): number {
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

/** A later turn of the same person that takes up what an earlier one said. */
export interface TurnUpdate {
  id: string;
  by: string;
  /** The statements that no longer hold, going by its wording. With none, it only names the same rare thing. */
  outdated: Statement[];
  /** Its own statement that says so. */
  telling?: Statement;
}

const SATURATION = 1.2;
const LENGTH_PENALTY = 0.75;

/** The inverse document frequency of each term of the search. */
export function rarityOf({ memories, holding }: Statistics): Float64Array {
  return Float64Array.from(holding, (count) => Math.log(1 + (memories - count + 0.5) / (count + 0.5)));
}

export function averageLength({ memories, length }: Statistics): number {
  return length / memories || 1;
}

/** Okapi BM25: the score that one term of the search gives a memory. */
export function bm25(
  statistics: Statistics,
  average = averageLength(statistics),
): (term: number, frequency: number, length: number) => number {
  const rarity = rarityOf(statistics);
  return (term, frequency, length) =>
    ((rarity[term] as number) * frequency * (SATURATION + 1)) /
    (frequency + SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * length) / average));
}
