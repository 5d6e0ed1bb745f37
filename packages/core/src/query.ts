import { DAY, type Period, periodsOf } from "./dates.ts";
import { isFunctionWord, queryTermsOf, termsOf, wordsOf } from "./terms.ts";

/** What ranking reads in a query. */
export interface Reading {
  terms: string[];
  /** The speakers that it names. */
  speakers: string[];
  /** For each term, whether it is there only to name a speaker. */
  naming: boolean[];
  /** The query without those names. In a conversation they say who, and drown out what. */
  topic: string;
  periods: Period[];
}

export function readQuery(query: string, known: string[], now: number): Reading {
  const words = new Set(wordsOf(query));
  const named = known.filter((speaker) => words.has(wordsOf(speaker)[0] ?? "") && mention(speaker).test(query));
  const rest = named.toSorted().reduce((text, speaker) => text.replace(mention(speaker), ""), query);
  const topic = wordsOf(rest).every(isFunctionWord) ? query : rest;
  const [terms, topical] = [queryTermsOf(query), new Set(termsOf(topic))];
  return {
    terms,
    speakers: named,
    naming: terms.map((term) => !topical.has(term)),
    topic,
    periods: periodsOf(topic, now),
  };
}

/** Matches a name, or its first word, as a whole word. Case matters where it tells a name from a word, as with Will. */
function mention(speaker: string): RegExp {
  const [first = speaker] = speaker.trim().split(/\s+/);
  const literals = [speaker, ...(/^\p{Lu}/u.test(first) ? [first] : [])].map((name) =>
    name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"),
  );
  const exact = first !== speaker || isFunctionWord(first.toLowerCase()) || /^may$/i.test(first);
  return new RegExp(
    String.raw`(?<![\p{L}\p{N}])(?:${literals.join("|")})(?:['’]s)?(?![\p{L}\p{N}])`,
    exact ? "gu" : "giu",
  );
}

/** People tell of a thing in the days after it, and their day may begin before UTC's. */
const FADES_AFTER = 7 * DAY;
const FADES_BEFORE = DAY;

/** 1 inside one of the periods, fading to 0 outside them. */
export function closeness(time: number, periods: Period[]): number {
  let best = 0;
  for (const { from, to } of periods)
    best = Math.max(best, Math.min(1, 1 - (from - time) / FADES_BEFORE, 1 - (time - to) / FADES_AFTER));
  return best;
}
