import { passagesOf } from "../text/passages.ts";
import { isQuestion, sentencesOf } from "../text/sentences.ts";
import { bestFirst, type Ranked } from "./rank.ts";

// A long prompt is mostly material, such as logs or code, with a request before or after it. In one search the
// material would outweigh the request, and an embedder would not even read to the end.

/** What to search for: the query and, if it is more than one passage, the request at each of its ends. */
export function partsOf(query: string): string[] {
  const passages = passagesOf(query.trim()).map(({ text }) => text);
  if (passages.length === 1) return [query];
  const opening = sentencesOf(passages[0] as string);
  const closing = sentencesOf(passages.at(-1) as string);
  const ends = [opening.find(isQuestion) ?? opening[0], closing.findLast(isQuestion) ?? closing.at(-1)];
  return [...new Set([query, ...ends.flatMap((end) => end ?? [])])];
}

/** One ranking from those of a query's parts. Only relevance compares across them, so it becomes the score. */
export function mergeParts(rankings: Ranked[][]): Ranked[] {
  if (rankings.length === 1) return rankings[0] as Ranked[];
  const best = new Map<string, Ranked>();
  for (const ranked of rankings.flat().map(scoredByRelevance).sort(bestFirst)) {
    const key = `${ranked.source} ${ranked.id}`;
    if (!best.has(key)) best.set(key, ranked);
  }
  return [...best.values()];
}

function scoredByRelevance(ranked: Ranked): Ranked {
  const { score, relevance, why } = ranked;
  const shares = Object.entries(why).map(([signal, share]) => [signal, (share * relevance) / score]);
  return { ...ranked, score: relevance, why: Object.fromEntries(shares) };
}
