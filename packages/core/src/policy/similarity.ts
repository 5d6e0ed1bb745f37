import { z } from "zod";
import { canonical } from "../model/json.ts";
import { isUntrusted, type Memory, memory } from "../model/memory.ts";
import { millis } from "../model/time.ts";
import { spellingOf } from "../text/entities.ts";
import { detailsOf } from "../text/excerpts.ts";
import { stemsOf } from "../text/terms.ts";

export const proposal = z.object({
  type: z.enum(["duplicate", "contradiction"]),
  why: z.string(),
  memories: z.array(memory),
  keep: z.string().describe("The id of the memory whose content a merge should keep."),
});
export type Proposal = z.output<typeof proposal>;

/** The share of their words that two wordings of one fact have in common. */
const SAME_WORDS = 0.75;
/** The cosine of two wordings of one fact. */
const SAME_MEANING = 0.85;
const NEGATION = /\b(?:no longer|not|no|never|cannot|\w+n['’]t)\b/gi;
/** Small words that can turn a meaning around. */
const DIRECTION = /\b(?:before|after|above|below|over|under|without|against|more|most|few|off|only)\b/g;

/** Says whether two facts seem to repeat or contradict one another. It is a guess from English wording, for a caller to judge. */
export function propose(a: Memory, b: Memory, cosine = 0): Proposal | undefined {
  // Two keys are two slots, whatever they hold.
  if (a.key !== undefined && b.key !== undefined) return undefined;
  const [type, why] = compare(a, b, cosine) ?? [];
  if (!type || !why) return undefined;
  const memories = [a, b].sort((x, y) => millis(x.validFrom) - millis(y.validFrom) || x.revision - y.revision);
  const merit = (it: Memory): number =>
    (isUntrusted(it) ? 0 : 4) + (type === "duplicate" ? (it.key === undefined ? 0 : 2) + (it.pinned ? 1 : 0) : 0);
  const [older, newer] = memories as [Memory, Memory];
  return { type, why, memories, keep: (merit(older) > merit(newer) ? older : newer).id };
}

function compare(a: Memory, b: Memory, cosine: number): [Proposal["type"], string] | undefined {
  if (a.relation && b.relation) {
    const [subject, predicate, object] = (["subject", "predicate", "object"] as const).map(
      (part) => spellingOf(a.relation?.[part] ?? "") === spellingOf(b.relation?.[part] ?? ""),
    );
    if (!subject || !predicate) return undefined;
    return object ? ["duplicate", "the same relation"] : ["contradiction", "one relation has two objects"];
  }
  const [x, y] = [partsOf(a), partsOf(b)];
  const sameFrame = overlap(x.frame, y.frame) >= SAME_WORDS;
  if (x.details !== y.details) {
    const rival = sameFrame && x.denies === y.denies && x.count === y.count;
    return rival ? ["contradiction", "they differ only in a name, a number or a value"] : undefined;
  }
  if (x.denies !== y.denies) return sameFrame ? ["contradiction", "one denies the other"] : undefined;
  const reordered = overlap(x.frame, y.frame) === 1 && x.frame.join() !== y.frame.join();
  if (reordered || x.directions !== y.directions) return undefined;
  if (sameFrame) return ["duplicate", "nearly the same words"];
  return cosine >= SAME_MEANING ? ["duplicate", "nearly the same meaning"] : undefined;
}

/** A fact as its details, and the words around them. */
function partsOf({ text, value }: Memory): {
  details: string;
  count: number;
  frame: string[];
  directions: string;
  denies: boolean;
} {
  const details = detailsOf(text);
  const named = new Set(stemsOf(details.join(" ")));
  return {
    details: canonical([details.map(spellingOf), value ?? null]),
    count: details.length,
    frame: stemsOf(text.replace(NEGATION, " ")).filter((term) => !named.has(term)),
    directions: String(text.toLowerCase().match(DIRECTION)),
    denies: text.search(NEGATION) >= 0,
  };
}

function overlap(a: string[], b: string[]): number {
  const all = new Set([...a, ...b]).size;
  return (a.length + b.length - all) / (all || 1);
}
