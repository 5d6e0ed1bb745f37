import { z } from "zod";
import { compact } from "../model/fields.ts";

/** The signals and their default weights. docs/concepts.md says what each does. */
const WEIGHTS = {
  keywords: 0.5,
  semantic: 0.5,
  neighbours: 0.2,
  session: 0.5,
  date: 0.7,
  graph: 0.5,
  // The rest scale what the signals above have found, so they never make a memory relevant.
  speaker: 0.5,
  role: 0.3,
  length: 0.6,
  statement: 0.25,
  importance: 0.1,
  usage: 0.1,
  recency: 0.01,
  variety: 0.05,
};
export type Weights = typeof WEIGHTS;
export type Signal = keyof Weights;

/** The weights of one read. A measure that is alone takes the weight of both, so the other signals keep their proportion. */
export function weightsFor(given: Partial<Weights> = {}, alone?: "keywords" | "semantic"): Weights {
  const weights = { ...WEIGHTS, ...compact(given) };
  return alone ? { ...weights, keywords: 0, semantic: 0, [alone]: weights.keywords + weights.semantic } : weights;
}

export const weights = z.partialRecord(z.enum(Object.keys(WEIGHTS) as [Signal]), z.number().min(0).max(100));
