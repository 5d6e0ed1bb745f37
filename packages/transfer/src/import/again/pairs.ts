import { wordsOf } from "@annalist/core";

// Finds which new items of a file take the places of those that are gone from it.

/** With more to compare than this, a file was rewritten and not edited. */
const MOST_COMPARISONS = 250_000;
/** The share of their words that two texts must have in common. */
const LEAST_SHARE = 0.5;

/** An item or a memory, as far as comparing needs it. */
export interface Compared {
  text: string;
  key?: string;
  block?: string;
  wording?: string;
  /** The time of a turn, which an edit keeps. */
  saidAt?: number;
}

/** A note's name and headings lead each of its facts, and are no part of the paragraph. */
function ownText({ text, block }: Compared): string {
  return block === undefined ? text : text.replace(/^[^:\n]*:\s/, "");
}

const SIGNS: ((it: Compared) => string | undefined)[] = [
  ({ block }) => block,
  ({ key }) => key,
  ({ wording }) => wording,
  (it) => (it.key === undefined ? `${it.saidAt} ${ownText(it)}` : undefined),
];

/** Pairs those that are the same paragraph, or have the same key or the same text. */
export function surePairs<Old extends Compared, New extends Compared>(olds: Old[], news: New[]): Map<Old, New> {
  const pairs = new Map<Old, New>();
  for (const signOf of SIGNS) {
    const taken = new Set(pairs.values());
    const bySign = new Map(news.filter((it) => !taken.has(it)).map((it) => [signOf(it), it]));
    bySign.delete(undefined);
    for (const old of olds) {
      const latest = !pairs.has(old) && bySign.get(signOf(old));
      if (!latest) continue;
      pairs.set(old, latest);
      bySign.delete(signOf(old));
    }
  }
  return pairs;
}

/** Pairs old texts with the new ones that look like their edits, the most alike first. */
export function similarPairs<Old extends Compared, New extends Compared>(olds: Old[], news: New[]): Map<Old, New> {
  const pairs = new Map<Old, New>();
  if (olds.length * news.length > MOST_COMPARISONS) return pairs;
  const wordsIn = (it: Compared): Set<string> =>
    new Set(it.key === undefined ? wordsOf(ownText(it).slice(0, 1_000)) : []);
  const newWords = news.map(wordsIn);
  const candidates = olds.flatMap((old) => {
    const words = [...wordsIn(old)];
    return newWords.flatMap((others, index) => {
      const share = (2 * words.filter((word) => others.has(word)).length) / (words.length + others.size);
      const latest = news[index] as New;
      return share >= LEAST_SHARE && old.saidAt === latest.saidAt ? { old, latest, share } : [];
    });
  });

  const taken = new Set<New>();
  for (const { old, latest } of candidates.sort((a, b) => b.share - a.share)) {
    if (pairs.has(old) || taken.has(latest)) continue;
    taken.add(latest);
    pairs.set(old, latest);
  }
  return pairs;
}
