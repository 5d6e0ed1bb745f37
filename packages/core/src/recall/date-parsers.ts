import * as chrono from "chrono-node";
import type { Language } from "../text/languages.ts";

type Unit = (typeof UNITS)[number];
type Components = Partial<Record<"year" | "month" | "day", number>>;

/** A way to write a date, as a pattern that may capture one number, and the date that it means. */
type Phrase = [pattern: string, meaning: (number: number | undefined, now: Date) => Components];

const UNITS = ["day", "week", "month", "year"] as const;
/** Between them, these take every plural form of the languages read. */
const COUNTS = [1, 2, 3, 5, 11];
/** A phrase does not start or end inside a word or a number. Chinese and Japanese do not mark where a word ends. */
const WORD = String.raw`[\p{LC}\p{sc=Arabic}\p{sc=Hebrew}\d]`;

const english = chrono.en.casual.clone();
// The library reads no year that stands alone.
english.parsers.push({
  pattern: () => /\b(?:in|of|during|since|before|after) ((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?\b(?![-/])/i,
  extract: (_, [, year, month]) => ({ year: Number(year), ...(month && { month: Number(month) }) }),
});

const { ar, de, es, fi, fr, id, it, ja, nl, pt, ru, sv, uk, vi, zh } = chrono;
const LIBRARY: Partial<Record<Language, { casual: chrono.Chrono }>> = {
  ar,
  de,
  es,
  fi,
  fr,
  id,
  it,
  ja,
  nl,
  pt,
  ru,
  sv,
  uk,
  vi,
  zh,
};
const parsers = new Map<Language | "en", chrono.Chrono>([["en", english]]);

/**
 * The date library's parser for a language, made on first use. In many languages the library lacks "last week",
 * "3 days ago" or "May 2023", so the runtime's own wording of those is added.
 */
export function dateParserFor(language: Language | "en"): chrono.Chrono {
  let parser = parsers.get(language);
  if (!parser) {
    parser = LIBRARY[language as Language]?.casual.clone() ?? new chrono.Chrono({ parsers: [], refiners: [] });
    const locales = (language === "zh" ? ["zh-Hans", "zh-Hant"] : [language]).map((name) => `${name}-u-nu-latn`);
    parser.parsers.unshift(parserOf(locales.flatMap((locale) => [...relativePhrases(locale), ...months(locale)])));
    parsers.set(language, parser);
  }
  return parser;
}

function parserOf(phrases: Phrase[]): chrono.Parser {
  // The longest first, as one may begin with another.
  const sorted = phrases.toSorted(([a], [b]) => b.length - a.length);
  const pattern = new RegExp(`(?<!${WORD})(?:${sorted.map(([source]) => `(${source})`).join("|")})(?!${WORD})`, "iu");
  return {
    pattern: () => pattern,
    extract({ refDate }, [text, ...groups]) {
      const [, meaning] = sorted[groups.findIndex(Boolean)] as Phrase;
      return meaning(
        text
          .match(/\d+/g)
          ?.map(Number)
          .reduce((a, b) => Math.max(a, b)),
        refDate,
      );
    },
  };
}

function relativePhrases(locale: string): Phrase[] {
  const idiomatic = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  const numeric = new Intl.RelativeTimeFormat(locale, { numeric: "always" });
  return UNITS.flatMap((unit) => [
    ...[0, 1, 2].map((count): Phrase => [literal(idiomatic.format(-count, unit)), (_, now) => ago(count, unit, now)]),
    ...[...new Set(COUNTS.map((count) => literal(numeric.format(-count, unit)).replace(/\d+/, "\\d{1,3}")))]
      .filter((pattern) => pattern.includes("\\d"))
      .map((pattern): Phrase => [pattern, (count = 0, now) => ago(count, unit, now)]),
  ]);
}

function months(locale: string): Phrase[] {
  const alone = new Intl.DateTimeFormat(locale, { month: "long", timeZone: "UTC" });
  const withYear = new Intl.DateTimeFormat(locale, { month: "long", year: "numeric", timeZone: "UTC" });
  return Array.from({ length: 12 }, (_, index): Phrase[] => {
    const date = Date.UTC(2000, index);
    const month = index + 1;
    return [
      [literal(alone.format(date)), () => ({ month })],
      [literal(withYear.format(date)).replace("2000", "(?:19|20)\\d\\d"), (year) => ({ year, month })],
    ];
  }).flat();
}

/** A pattern for a text, with either apostrophe, and with or without its spaces. Hebrew's may end in a count, "(2)". */
function literal(text: string): string {
  return text
    .replace(/ \(\d\)$/, "")
    .replaceAll(".", "\\.")
    .replace(/['’]/g, "['’]")
    .replace(/\s/g, "\\s?");
}

function ago(count: number, unit: Unit, now: Date): Components {
  if (unit === "year") return { year: now.getUTCFullYear() - count };
  const date = new Date(now);
  if (unit === "month") date.setUTCMonth(date.getUTCMonth() - count, 1);
  else date.setUTCDate(date.getUTCDate() - count * (unit === "week" ? 7 : 1));
  const month = { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1 };
  return unit === "month" ? month : { ...month, day: date.getUTCDate() };
}
