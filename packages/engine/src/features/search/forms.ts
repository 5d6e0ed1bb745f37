import { NOT_ASCII } from "@annalist/core";
import type { Corpus } from "./corpus.ts";
import type { Description } from "./packed-changes.ts";
import type { Pairs } from "./postings.ts";

/**
 * The rows that hold a term. In a text that is not in English, another form of the word counts too, as a
 * part of one occurrence. English has its stemmer for that.
 */
export function postingsOf(corpus: Corpus, term: string, revision: number): Pairs {
  const { postings, descriptions, language } = corpus;
  const exact = postings.of(term);
  // A text that shows no sign of its language is taken to be in that of its space.
  const least = NOT_ASCII.test(term) ? -Infinity : language.isForeignAt(revision) ? -1 : 1;
  if (least > 0 && !language.hasForeign) return exact;

  // The most that any one form gives, since a sum of fractions would depend on their order.
  const frequencies = new Map<number, number>();
  for (const [form, likeness] of postings.vocabulary.formsOf(term)) {
    const pairs = postings.of(form);
    for (let i = 0; i < pairs.length; i += 2) {
      const row = pairs[i] as number;
      if ((descriptions[row] as Description).foreignness < least) continue;
      frequencies.set(row, Math.max(frequencies.get(row) ?? 0, likeness * (pairs[i + 1] as number)));
    }
  }
  if (frequencies.size === 0) return exact;
  for (let i = 0; i < exact.length; i += 2) {
    const row = exact[i] as number;
    frequencies.set(row, (frequencies.get(row) ?? 0) + (exact[i + 1] as number));
  }
  const merged: number[] = [];
  for (const row of Int32Array.from(frequencies.keys()).sort()) merged.push(row, frequencies.get(row) as number);
  return merged;
}
