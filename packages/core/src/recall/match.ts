import { highest } from "../model/collections.ts";
import { type Passage, passagesOf } from "../text/passages.ts";
import { holdsTerm } from "../text/word-forms.ts";
import { averageLength, bm25, type Candidate, rarityOf, type Statistics, similarityOf } from "./candidates.ts";
import type { ParsedQuery } from "./query.ts";
import type { Weights } from "./weights.ts";

// How well a memory's own text matches a query, by keywords and by meaning.

export interface Ranking {
  parsed: ParsedQuery;
  weights: Weights;
  /** A cosine at or below this is no evidence of relevance. */
  minSimilarity: number;
  /** The depth that the search was given. */
  depth: number;
}

export interface Match {
  /** The weighted share of each measure, relative to the best candidate of this search. */
  keywords: number;
  semantic: number;
  /** From 0 to 1, on a scale that does not depend on the other candidates. */
  relevance: number;
  /** The part of that which is owed to meaning. */
  meaning: number;
  /** Whether it has at least half of the query's keywords. In a space with one subject, that word has no rarity. */
  hasHalf: boolean;
  /** Whether it matches better than the best of so many memories would by chance. */
  isTelling: boolean;
}

export interface Matcher {
  match(candidate: Candidate): Match;
  /** The passage of a candidate's text that matches best, if it has more than one. */
  passage(candidate: Candidate, text: string): Passage | undefined;
}

/** BM25 takes a turn to have at most this many terms on average. A few long replies would else set the norm for all. */
const TURN_LENGTH = 25;
/** The relevance that the best of some memories reaches by chance. It grows with each tenfold of their number. */
const CHANCE = { least: 0.1, tenfold: 0.115, most: 0.5 };
/** A text has the query's full meaning once its cosine is this part of the way from the minimum to 1. */
const FULL_SIMILARITY = 0.75;

export function matcherFor(all: Candidate[], statistics: Statistics, ranking: Ranking): Matcher {
  const { parsed, weights, minSimilarity, depth } = ranking;
  // A term that only names a speaker is no keyword.
  const rarity = rarityOf(statistics).map((value, term) => (parsed.naming[term] ? 0 : value));
  const totalRarity = rarity.reduce((sum, value) => sum + value, 0) || 1;
  const weighMemory = bm25(statistics);
  const weighTurn = bm25(statistics, Math.min(averageLength(statistics), TURN_LENGTH));
  function keywordsOf({ frequencies, length, turn }: Candidate): number {
    let sum = 0;
    for (let term = 0; term < frequencies.length; term++) {
      const count = frequencies[term];
      if (count && rarity[term]) sum += (turn ? weighTurn : weighMemory)(term, count, length);
    }
    return sum;
  }
  // Matching only a word that most memories share stays a weak match, even when it is the best there is.
  const bestKeywords = highest(all, keywordsOf, Math.max(0, ...rarity) / 2) || 1;

  // Models use different parts of the cosine's range, so it is measured from just below the last one that the search kept.
  const cosines = new Float64Array(all.map((candidate) => similarityOf(candidate) ?? 0)).sort();
  const floor = Math.max(minSimilarity, (cosines.at(-depth) ?? 0) - 0.02);
  // The least range keeps a weak best match weak.
  const range = Math.max((cosines.at(-1) ?? 0) - floor, 0.2);

  const meaningOf = (cosine = 0): number =>
    weights.semantic > 0 ? (cosine - minSimilarity) / (FULL_SIMILARITY * (1 - minSimilarity) || 1) : 0;
  const keywords = [...rarity.keys()].filter((term) => rarity[term]);
  /** How many of the query's keywords a text has, and their share, with the rare ones counting for more. */
  function coverage(has: unknown[]): { count: number; share: number } {
    let count = 0;
    let sum = 0;
    for (const term of keywords) {
      if (!has[term]) continue;
      count++;
      sum += rarity[term] as number;
    }
    return { count, share: sum / totalRarity };
  }
  const asksForTasks = /\b(?:tasks?|to-?dos?|to do list)\b/i.test(parsed.topic);
  const chance = Math.min(CHANCE.most, CHANCE.least + CHANCE.tenfold * Math.log10(statistics.memories));

  return {
    match(candidate) {
      const { statements } = candidate;
      const similarity = similarityOf(candidate);
      const { count, share } = coverage(candidate.frequencies);
      const hasHalf = 2 * count >= Math.max(1, keywords.length);
      const meaning = Math.min(1, Math.max(0, meaningOf(similarity)));
      const relevance = 1 - (1 - share) * (1 - meaning);
      const beatsChance =
        weights.semantic === 0 || similarity === undefined
          ? // With nothing but keywords to go by, a weak match may be all that a good one can show.
            hasHalf || share > chance / 2
          : // "Blood type" has a word of "type of music", and none of its meaning.
            relevance > chance && (meaning > 0 || share > 1 / 2);
      // A request seldom resembles the preference that bears on it.
      const from = statements?.some(({ lasts }) => lasts) ? minSimilarity : floor;
      return {
        keywords: (weights.keywords * keywordsOf(candidate)) / bestKeywords,
        semantic: (weights.semantic * Math.max(0, (similarity ?? from) - from)) / (range + floor - from),
        relevance,
        meaning,
        hasHalf,
        isTelling: beatsChance || (asksForTasks && statements?.some(({ kind }) => kind === "plan") === true),
      };
    },

    passage({ cosines }, text) {
      const passages = passagesOf(text);
      if (passages.length === 1) return undefined;
      const scores = passages.map((passage, index) => {
        const has = holdsTerm(passage.text);
        return (
          coverage(Array.from(rarity, (_, term) => has(parsed.terms[term] as string))).share + meaningOf(cosines[index])
        );
      });
      return passages[scores.indexOf(Math.max(...scores))];
    },
  };
}
