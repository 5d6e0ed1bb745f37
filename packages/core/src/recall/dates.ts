import type { ParsedResult } from "chrono-node";
import { ALWAYS, DAY } from "../model/time.ts";
import { fromLocal, toLocal } from "../model/zone.ts";
import type { Language } from "../text/languages.ts";
import { dateParserFor } from "./date-parsers.ts";
import { namedPeriodsIn, type Period, weekendOf, weekOf, YEARS_BACK } from "./named-periods.ts";

export type { Period };

/** A date in a query. */
export interface NamedDate {
  text: string;
  periods: Period[];
  /**
   * Whether its words only count back from now, as "last week" does. They meant another time when a memory used them.
   * A memory that says "in May" or "on Friday" may well be about the date asked for.
   */
  relative: boolean;
}

const MAX_DATES = 4;
/** "For 4 years" is a length, and 3/4 a fraction. "Sat" is a word. */
const NOT_A_DATE = /^(for .*|\d+\/\d+|sat|sun|wed|mon)$/i;
/** In other languages most abbreviations are words too, as "so" and "mer" are. These three are the whole name of May. */
const ABBREVIATION = /^(?!ma[ij]$|mei$)[a-z]{2,3}\W*$/i;
export const WEEK =
  /\bweeks?\b|weken|woche|semana|semaine|settiman|veck|viik|minggu|tuần|недел|тиж|أسبوع|أسابيع|周|週/i;
/** Every date in English has one of these. Most texts have none, and are spared the parser, whose first run is slow. */
const ENGLISH_SIGN =
  /\d|day|night|noon|morning|evening|morrow|tmr|week|month|quarter|year|hour|minute|second|\b(?:now|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)|\b(?:sec|mins?|hrs?|mos?|qtr|yr|(?<!['’])[smhdwy])\b/i;
/** A shift of the clock that changes the weekday, the month and the year. */
const OTHER_TIME = 430 * DAY;
/** "The past month", "the last month" and "last 3 days" run up to now. "Last month" is a month of the calendar. */
const UP_TO_NOW = /\b(past .*|the last \w+|last .+ \w+s)$/i;
/** "Before May" is open-ended. "The week before May 9" is near that day. */
const OPEN_ENDED = /(?<!(?:day|week|weekend|month|night)s? )\b(since|before|after) $/i;

/** The dates that a query names in English or in its other languages. They count from `time`, in the zone's days. */
export function datesOf(query: string, languages: Language[], time: number, zone = "UTC"): NamedDate[] {
  // Until they are returned, all times are local ones.
  const now = toLocal(time, zone);
  const instantOf = (local: number): number => (local === ALWAYS ? local : fromLocal(local, zone));
  const hasBegun = (periods: Period[]): boolean => periods.some(({ from }) => from <= now);
  const named = namedPeriodsIn(query, now, zone);
  const parsed = parseDates(query, languages, now)
    .filter(({ result }) => !named.some((it) => overlap(it, result)))
    .slice(0, MAX_DATES)
    .map(({ language, result }): NamedDate => {
      const periods = periodsOf(query, result, now);
      return { text: result.text, periods, relative: hasBegun(periods) && !namesCalendar(result, language, now) };
    });
  const own = named.map(
    ({ text, counting, index, periods }): NamedDate => ({
      text: counting ?? text,
      periods: openEnded(query.slice(Math.max(0, index - 20), index).match(OPEN_ENDED)?.[1], periods, now),
      relative: counting !== undefined && hasBegun(periods),
    }),
  );
  return [...own, ...parsed].slice(0, MAX_DATES).map(({ periods, ...date }) => ({
    ...date,
    periods: periods.map(({ from, to }) => ({ from: instantOf(from), to: instantOf(to) })),
  }));
}

/** What the date library finds at a local time. Where two languages read the same words, the longer reading wins. */
export function parseDates(
  text: string,
  languages: Language[],
  now: number,
): { language: Language | "en"; result: ParsedResult }[] {
  const found = (["en", ...languages] as const).flatMap((language) =>
    parse(text, language, now).map((result) => ({ language, result })),
  );
  const longestFirst = found.toSorted((a, b) => b.result.text.length - a.result.text.length);
  return found.filter((date) => longestFirst.find(({ result }) => overlap(result, date.result)) === date);
}

function parse(text: string, language: Language | "en", now: number): ParsedResult[] {
  if (language === "en" && !ENGLISH_SIGN.test(text)) return [];
  return dateParserFor(language)
    .parse(text, { instant: new Date(now), timezone: 0 })
    .filter(({ text }) => !NOT_A_DATE.test(text) && (language === "en" || !ABBREVIATION.test(text)))
    .filter((result) => !meansNow(result, now));
}

/** "Now" asks what holds, not what was said today. */
function meansNow({ start }: ParsedResult, now: number): boolean {
  return start.isCertain("second") && Math.abs(start.date().getTime() - now) < 1000;
}

function overlap(a: Pick<ParsedResult, "index" | "text">, b: ParsedResult): boolean {
  return a.index < b.index + b.text.length && b.index < a.index + a.text.length;
}

/** Whether a date names a year, a month or a weekday. If so, that stays the same when it is read at another time. */
function namesCalendar({ text, start }: ParsedResult, language: Language | "en", now: number): boolean {
  const [later] = parse(text, language, now + OTHER_TIME);
  const keeps = (unit: "year" | "month" | "weekday"): boolean =>
    start.isCertain(unit) && (!later || later.start.get(unit) === start.get(unit));
  return keeps("year") || keeps("month") || (keeps("weekday") && !/\b(last|past|this|weekend)\b/i.test(text));
}

function periodsOf(query: string, result: ParsedResult, now: number): Period[] {
  const lead = query.slice(Math.max(0, result.index - 20), result.index);
  if (UP_TO_NOW.test(lead.slice(-4) + result.text)) return [{ from: result.start.date().getTime(), to: now + 1 }];
  const word = (lead.match(OPEN_ENDED) ?? result.text.match(/^(since|before|after) \d/i))?.[1];
  return openEnded(word, periodsIn(result, now), now);
}

/** The time since, before or after the latest of some periods, if there is such a word. */
function openEnded(given: string | undefined, periods: Period[], now: number): Period[] {
  const word = given?.toLowerCase();
  const latest = periods.find(({ from }) => from <= now);
  if (!word || !latest) return periods;
  if (word === "before") return [{ from: ALWAYS, to: latest.from }];
  return [{ from: word === "since" ? latest.from : latest.to, to: now + 1 }];
}

function periodsIn({ text, start, end }: ParsedResult, now: number): Period[] {
  const { from } = calendarUnit(start);
  const { to } = calendarUnit(end ?? start);
  if (/weekend/i.test(text)) return [weekendOf(from)];
  if (WEEK.test(text) && !start.isCertain("weekday")) return [weekOf(/this/i.test(text) ? now : from)];
  if (start.isCertain("year")) return [{ from, to }];
  if (start.isCertain("month")) {
    const shift = new Date(now).getUTCFullYear() - new Date(from).getUTCFullYear();
    return Array.from({ length: YEARS_BACK }, (_, back) => ({
      from: inYear(from, shift - back),
      to: inYear(to, shift - back),
    }));
  }
  if (!start.isCertain("weekday")) return [];
  // A memory is of the past, so "on Friday" is the last one.
  return [from > now && !/\b(this|next)\b/i.test(text) ? { from: from - 7 * DAY, to: to - 7 * DAY } : { from, to }];
}

/** The whole day, month or year that a date gives. */
function calendarUnit(date: ParsedResult["start"]): Period {
  const year = date.get("year") ?? 0;
  const month = (date.get("month") ?? 1) - 1;
  const day = date.get("day") ?? 1;
  if (!date.isCertain("day")) {
    if (date.isCertain("month")) return { from: Date.UTC(year, month), to: Date.UTC(year, month + 1) };
    if (date.isCertain("year")) return { from: Date.UTC(year, 0), to: Date.UTC(year + 1, 0) };
  }
  return { from: Date.UTC(year, month, day), to: Date.UTC(year, month, day + 1) };
}

function inYear(time: number, shift: number): number {
  const date = new Date(time);
  return date.setUTCFullYear(date.getUTCFullYear() + shift);
}
