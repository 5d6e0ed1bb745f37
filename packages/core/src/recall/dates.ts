import { casual, type ParsedResult } from "chrono-node/en";
import { ALWAYS, DAY } from "../model/time.ts";

/** A stretch of time in milliseconds, without its end. */
export interface Period {
  from: number;
  to: number;
}

/** A date with no year stands for itself in each of this many years, up to the read's own. */
const YEARS_BACK = 10;
const MAX_DATES = 4;
/** "Now" asks what holds, not what was said today. "For 4 years" is a length. "Sat" is a word, and 3/4 a fraction. */
const NOT_A_DATE = /^((right )?now|for .*|sat|sun|wed|mon|\d+\/\d+)$/i;
/** "The past month", "the last month" and "last 3 days" run up to now. "Last month" is a month of the calendar. */
const UP_TO_NOW = /\b(past .*|the last \w+|last .+ \w+s)$/i;
/** "Before May" is open-ended. "The week before May 9" is near that day. */
const OPEN_ENDED = /(?<!(?:day|week|weekend|month|night)s? )\b(since|before|after) $/i;

const parser = casual.clone();
// The library reads no year that stands alone.
parser.parsers.push({
  pattern: () => /\b(?:in|of|during|since|before|after) ((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?\b(?![-/])/i,
  extract: (_, [, year, month]) => ({ year: Number(year), ...(month && { month: Number(month) }) }),
});

/** The periods that an English query names. Relative ones count from `now`, and days are UTC's. */
export function periodsOf(query: string, now: number): Period[] {
  return parser
    .parse(query, { instant: new Date(now), timezone: 0 })
    .filter(({ text }) => !NOT_A_DATE.test(text))
    .slice(0, MAX_DATES)
    .flatMap((result) => {
      const lead = query.slice(Math.max(0, result.index - 20), result.index);
      if (UP_TO_NOW.test(lead.slice(-4) + result.text)) return { from: result.start.date().getTime(), to: now + 1 };
      const periods = periodsIn(result, now);
      const latest = periods.find(({ from }) => from <= now);
      const word = (lead.match(OPEN_ENDED) ?? result.text.match(/^(since|before|after) \d/i))?.[1]?.toLowerCase();
      if (!word || !latest) return periods;
      return word === "before"
        ? { from: ALWAYS, to: latest.from }
        : { from: word === "since" ? latest.from : latest.to, to: now + 1 };
    });
}

function periodsIn({ text, start, end }: ParsedResult, now: number): Period[] {
  const [{ from }, { to }] = [calendarUnit(start), calendarUnit(end ?? start)];
  if (/weekend/i.test(text)) return [{ from: weekOf(from).to - 2 * DAY, to: weekOf(from).to }];
  if (/\bweeks?\b/i.test(text) && !start.isCertain("weekday")) return [weekOf(/this/i.test(text) ? now : from)];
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
  return [from > now ? { from: from - 7 * DAY, to: to - 7 * DAY } : { from, to }];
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

/** From Monday. */
function weekOf(time: number): Period {
  const from = (Math.floor(time / DAY) - ((new Date(time).getUTCDay() + 6) % 7)) * DAY;
  return { from, to: from + 7 * DAY };
}

function inYear(time: number, shift: number): number {
  const date = new Date(time);
  return date.setUTCFullYear(date.getUTCFullYear() + shift);
}
