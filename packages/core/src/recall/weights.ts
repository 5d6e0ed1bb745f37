import { z } from "zod";
import { compact } from "../model/fields.ts";

/** The signals and their default weights. Each comment says what the signal favours. */
const WEIGHTS = {
  /** The query's words, by BM25 */
  keywords: 0.5,
  /** The query's meaning, by cosine similarity */
  semantic: 0.5,
  /** A turn beside turns that match */
  neighbours: 0.2,
  /** A turn in a session that matches */
  session: 0.5,
  /** A memory from a period that the query names, such as "last week" */
  date: 0.7,
  /** A relation near an entity that the query names */
  graph: 0.5,
  // The rest scale what the signals above have found, so they never make a memory relevant.
  /** A memory by or about a speaker whom the query names */
  speaker: 0.5,
  /** A user's turn over an assistant's */
  role: 0.3,
  /** A longer turn in a conversation between people */
  length: 0.6,
  /** A turn in which the user speaks of themselves */
  statement: 0.25,
  /** A higher `importance` */
  importance: 0.1,
  /** A memory that was often marked as used */
  usage: 0.1,
  /** A newer memory */
  recency: 0.01,
  /** A turn whose session has few better hits */
  variety: 0.05,
};
export type Weights = typeof WEIGHTS;
export type Signal = keyof Weights;

/** The weights of one read. A measure that is alone takes the weight of both, so the other signals keep their proportion. */
export function weightsFor(given?: Partial<Weights>, alone?: "keywords" | "semantic"): Weights {
  const weights = given ? { ...WEIGHTS, ...compact(given) } : WEIGHTS;
  return alone ? { ...weights, keywords: 0, semantic: 0, [alone]: weights.keywords + weights.semantic } : weights;
}

export const weights = z.partialRecord(z.enum(Object.keys(WEIGHTS) as [Signal]), z.number().min(0).max(100));
