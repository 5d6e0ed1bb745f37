import { wordsOf } from "@annalist/core";

/** With more to compare than this, a file was rewritten and not edited. */
const MOST_COMPARISONS = 250_000;
/** The share of their words that two texts must have in common. */
const LEAST_SHARE = 0.5;

/** An edit of a turn has that turn's time. */
type Said = { text: string; saidAt?: number };

/** Pairs old texts with the new ones that look like their edits, the most alike first. */
export function similarPairs<Old extends Said, New extends Said>(olds: Old[], news: New[]): [Old, New][] {
  if (olds.length * news.length > MOST_COMPARISONS) return [];
  // The words that lead a note's facts are the same in all of them.
  const wordsIn = ({ text }: Old | New): Set<string> =>
    new Set(wordsOf(text.slice(0, 1_000).replace(/^[^:\n]*:\s/, "")));
  const newWords = news.map(wordsIn);
  const candidates = olds.flatMap((old) => {
    const words = [...wordsIn(old)];
    return newWords.flatMap((others, index) => {
      const share = (2 * words.filter((word) => others.has(word)).length) / (words.length + others.size);
      const latest = news[index] as New;
      return share >= LEAST_SHARE && old.saidAt === latest.saidAt ? { old, latest, share } : [];
    });
  });

  const taken = new Set<Old | New>();
  const pairs: [Old, New][] = [];
  for (const { old, latest } of candidates.sort((a, b) => b.share - a.share)) {
    if (taken.has(old) || taken.has(latest)) continue;
    taken.add(old).add(latest);
    pairs.push([old, latest]);
  }
  return pairs;
}
