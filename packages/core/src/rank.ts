import { bm25, type Findings, type Statistics } from "./search.ts";

export interface Ranked {
  /** Which of the findings it came from. */
  source: number;
  id: string;
  score: number;
  why: { keywords: number; semantic: number };
}

/** Orders the candidates of one or several spaces, best first. */
export function rank(findings: Findings[]): Ranked[] {
  const weigh = bm25(findings.map(({ statistics }) => statistics).reduce(pool));
  const candidates = findings.flatMap(({ candidates }, source) =>
    candidates.map((candidate) => ({
      ...candidate,
      source,
      keywords: candidate.frequencies.reduce((sum, count, term) => sum + weigh(term, count, candidate.length), 0),
    })),
  );
  const best = candidates.reduce((most, { keywords }) => Math.max(most, keywords), 0) || 1;
  return candidates
    .map(({ id, source, revision, keywords, similarity = 0 }) => {
      const why = { keywords: (0.4 * keywords) / best, semantic: 0.6 * Math.max(0, similarity) };
      return { id, source, revision, score: why.keywords + why.semantic, why };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.revision - a.revision || a.source - b.source);
}

function pool(a: Statistics, b: Statistics): Statistics {
  const holding = a.holding.map((count, term) => count + (b.holding[term] as number));
  return { memories: a.memories + b.memories, length: a.length + b.length, holding };
}
