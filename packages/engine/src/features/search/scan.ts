import {
  bm25,
  type Candidate,
  candidateOf,
  closeness,
  favouredScore,
  type Search,
  type SearchResult,
  type Statistics,
  similarityOf,
} from "@annalist/core";
import { BestRows } from "./best-rows.ts";
import type { Corpus } from "./corpus.ts";
import { postingsOf } from "./forms.ts";
import type { Description } from "./packed-changes.ts";
import type { Pairs } from "./postings.ts";
import type { Turn } from "./threads.ts";

// No list here is made with `map`. Once its caller is optimised it gives another kind of array, and every loop that
// reads the list then runs slowly until it has been compiled again.

/** Finds a search's candidates by scoring every row that it can see. */
export function scan(corpus: Corpus, search: Search, seen = corpus.seen(search)): Omit<SearchResult, "revision"> {
  const { terms, vector, depth, revision, moment } = search;
  const { ids, descriptions, lengths, revisions, visibility } = corpus;
  const postings = Array.from(terms, (term) => postingsOf(corpus, term, revision));
  const { memories, length, unembedded } = census(corpus, seen);
  const statistics = { memories, length, holding: Array.from(postings, (pairs) => holders(pairs, seen)) };
  const keywords = keywordScores(postings, lengths, seen, statistics);
  const cosines = vector && corpus.vectors.cosines(vector);

  const candidates = new Map<number, Candidate>();
  function admit(row: number): Candidate {
    const id = ids[row] as string;
    const candidate =
      candidates.get(row) ??
      candidateOf(descriptions[row] as Description, {
        id,
        revision: revisions[row] as number,
        length: lengths[row] as number,
        frequencies: frequenciesIn(postings, row),
        cosines: cosines?.of(row) ?? [],
        validFrom: visibility.spanOf(row, revision, moment)?.from ?? 0,
        uses: corpus.usesOf(id, revision),
      });
    candidates.set(row, candidate);
    return candidate;
  }
  function visible(id: string | undefined): number | undefined {
    const row = id === undefined ? undefined : corpus.rowAt(id, revision);
    return row !== undefined && seen[row] ? row : undefined;
  }
  function beside(turn: Turn | undefined): number | undefined {
    const row = visible(turn?.id);
    return row !== undefined && descriptions[row]?.early ? admit(row).revision : undefined;
  }
  function bestAmong(rows: number[]): number[] {
    const best = new BestRows(depth);
    for (const row of rows) {
      best.offer(row, favouredScore(keywords[row] as number, similarityOf({ cosines: cosines?.of(row) ?? [] }) ?? 0));
    }
    return best.rows;
  }

  const favoured = favouredRows(corpus, search, seen).filter((rows) => rows.length > 0);
  for (const rows of [
    bestBy(keywords, seen, depth),
    cosines?.best(seen, depth) ?? [],
    ...Array.from(favoured, bestAmong),
  ]) {
    for (const row of rows) {
      const candidate = admit(row);
      if (!candidate.turn) continue;
      const { previous, next } = corpus.turns[row] as Turn;
      candidate.before = [beside(previous), beside(previous?.previous)];
      candidate.after = [beside(next), beside(next?.next)];
    }
  }
  for (const row of Array.from(search.ids, visible)) if (row !== undefined) admit(row);
  return { candidates: [...candidates.values()], statistics, unembedded };
}

/** The groups of rows that have candidates of their own, since ranking favours them. */
export function favouredRows(corpus: Corpus, search: Search, seen: Uint8Array): number[][] {
  return [datedRows(corpus, search, seen), corpus.lasting.filter((row) => seen[row])];
}

/** The rows of the episodes that are close to a search's periods. */
function datedRows(
  { descriptions, visibility }: Corpus,
  { revision, moment, periods }: Search,
  seen: Uint8Array,
): number[] {
  const rows: number[] = [];
  for (let row = 0; periods.length > 0 && row < seen.length; row++) {
    if (!seen[row] || descriptions[row]?.kind !== "episodic") continue;
    if (closeness(visibility.spanOf(row, revision, moment)?.from ?? 0, periods) > 0) rows.push(row);
  }
  return rows;
}

// Each loop over all rows has a small function of its own, which the compiler optimises early and keeps optimised.

function census({ lengths, vectors }: Corpus, seen: Uint8Array): Record<"memories" | "length" | "unembedded", number> {
  const passages = vectors.counts;
  let memories = 0;
  let length = 0;
  let unembedded = 0;
  for (let row = 0; row < seen.length; row++) {
    if (!seen[row]) continue;
    memories++;
    length += lengths[row] as number;
    if (passages[row] === 0) unembedded++;
  }
  return { memories, length, unembedded };
}

function holders(pairs: Pairs, seen: Uint8Array): number {
  let count = 0;
  for (let i = 0; i < pairs.length && (pairs[i] as number) < seen.length; i += 2) {
    count += seen[pairs[i] as number] as number;
  }
  return count;
}

/** All scans share it, since fresh memory costs more than the scoring does. A scan never waits, so none meets another. */
let scratch = new Float64Array();

function keywordScores(postings: Pairs[], lengths: number[], seen: Uint8Array, statistics: Statistics): Float64Array {
  const weigh = bm25(statistics);
  if (scratch.length < seen.length) scratch = new Float64Array(Math.ceil(seen.length * 1.25));
  const scores = scratch.fill(0, 0, seen.length);
  for (let term = 0; term < postings.length; term++) {
    const pairs = postings[term] as Pairs;
    for (let i = 0; i < pairs.length && (pairs[i] as number) < seen.length; i += 2) {
      const row = pairs[i] as number;
      (scores[row] as number) += weigh(term, pairs[i + 1] as number, lengths[row] as number);
    }
  }
  return scores;
}

function frequenciesIn(postings: Pairs[], row: number): number[] {
  const frequencies: number[] = [];
  for (const pairs of postings) frequencies.push(frequencyIn(pairs, row));
  return frequencies;
}

function frequencyIn(pairs: Pairs, row: number): number {
  for (let low = 0, high = pairs.length >>> 1; low < high; ) {
    const middle = (low + high) >>> 1;
    const found = pairs[2 * middle] as number;
    if (found === row) return pairs[2 * middle + 1] as number;
    if (found < row) low = middle + 1;
    else high = middle;
  }
  return 0;
}

function bestBy(scores: Float64Array, seen: Uint8Array, count: number): number[] {
  const best = new BestRows(count);
  // From the last row back, since a tie then changes nothing.
  for (let row = seen.length - 1, bar = 0; row >= 0; row--) {
    if ((scores[row] as number) <= bar || !seen[row]) continue;
    best.offer(row, scores[row] as number);
    bar = best.bar;
  }
  return best.rows;
}
