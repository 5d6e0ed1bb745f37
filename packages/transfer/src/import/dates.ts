import { AnnalistError, DAY, fromLocal, instant, iso, normalized, quote } from "@annalist/core";
import { strict } from "chrono-node/en";

export type DateOrder = "dmy" | "mdy";

const NUMERIC = /^(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])(.*)/;
const YEAR_FIRST = /^(\d{4})([/.-]?)(\d\d?)\2(\d\d?)(?!\d)(.*)/;
const WESTERN = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:[\d.]+) ?(-\d\d(?::?\d\d)?)$/;
const pad = (number: string | number, length = 2): string => String(number).padStart(length, "0");

/** Without full-width forms, odd spaces and a closing full stop. A list or an object has no text. */
export function plain(given: unknown): string {
  return normalized(typeof given === "object" ? "" : String(given), "NFKC")
    .trim()
    .replace(/(?<=\w)\.$/, "");
}

/** The order of day and month that a date proves, or "either" if it could be read both ways. */
export function orderOf(given: unknown): DateOrder | "either" | undefined {
  const [, first, separator, second] = plain(given).match(NUMERIC) ?? [];
  if (!first || Number(first) === Number(second) || separator === ".") return undefined;
  return Number(first) > 12 ? "dmy" : Number(second) > 12 ? "mdy" : "either";
}

/** The order of a file's dates, with what one more of them proves. */
export function settled(
  known: DateOrder | undefined,
  proven: ReturnType<typeof orderOf>,
  place: string,
): DateOrder | undefined {
  if (!proven || proven === "either") return known;
  if ((known ?? proven) === proven) return proven;
  throw new AnnalistError("invalid", `${place}: some dates have the day first and some the month; write them one way`);
}

export function ambiguous(date: string, place: string): AnnalistError {
  const found = `${quote(date)} is ambiguous, since the day or the month may be first`;
  return new AnnalistError("invalid", `${place}: ${found}; set dateOrder (--date-order) to dmy or mdy`);
}

/** A date as people and spreadsheets write one, in ISO, or `undefined` if it is none. With dots, the day is first. */
export function readDate(
  given: string | number,
  order: DateOrder | undefined,
  timeZone: string | undefined,
): string | undefined {
  const text = plain(given)
    .replace(/^(\d{4})[/.](\d\d)[/.](\d\d)T/, "$1-$2-$3T")
    .replace(/^(\d{4}-\d\d-\d\d) (?=[\d:.]+Z$)/, "$1T")
    .replace(/(T[\d:.]+[+-]\d\d):?(\d\d)?$/, (_, time, minutes = "00") => `${time}:${minutes}`);
  // A millisecond is as fine as times here are.
  if (instant.safeParse(text).success) return text.replace(/(\.\d{3})\d+/, "$1");
  if (/^\d{9,13}(\.\d+)?$/.test(text)) return iso(Number(text) > 1e11 ? Number(text) : Number(text) * 1_000);
  const utc = timeZone === "UTC" && instant.safeParse(`${text.replace(" ", "T")}Z`).data;
  if (utc) return readDate(utc, order, timeZone);
  // A spreadsheet's count of days.
  const [, days, time] = text.match(/^([2-7]\d{4}(?:\.\d+)?)( \d\d?:.*)?$/) ?? [];
  const start = days && iso(Math.round((Number(days) - 25_569) * 86_400) * 1_000);
  const serial = start && (time ? start.slice(0, 10) + time : start.slice(0, 19));
  const spelled = (serial || text)
    .replace(YEAR_FIRST, (_, year, __, month, day, rest) => `${year}-${pad(month)}-${pad(day)}${rest}`)
    .replace(NUMERIC, (_, a, separator, b, year, rest) => {
      const [day, month] = order === "mdy" && separator !== "." ? [b, a] : [a, b];
      return `${year.length === 4 ? year : Number(year) + (year < 50 ? 2000 : 1900)}-${pad(month)}-${pad(day)}${rest}`;
    })
    .replace(/^(\d{4}-\d\d-\d\d)(?:T|,? +)(?=\d)/, "$1 at ");

  const [found] = spelled.length > 80 ? [] : strict.parse(spelled, { instant: new Date(0), timezone: 0 });
  // The library takes the offset in "09:15:00-07:00", as Python and databases write it, for the end of a period.
  if (found?.end && WESTERN.test(text)) return readDate(text.replace(WESTERN, "$1T$2$3"), order, timeZone);
  const date = found?.start;
  if (!found || !date || found.end || !date.isCertain("year") || !date.isCertain("day")) return undefined;
  if (/[\p{L}\d]/u.test(spelled.replace(found.text, ""))) return undefined;
  const part = (name: "year" | "month" | "day" | "hour" | "minute" | "second" | "millisecond"): number =>
    date.get(name) ?? 0;
  const midnight = Date.UTC(part("year"), part("month") - 1, part("day"));
  if (/^\d{4}-/.test(spelled) && !spelled.startsWith(iso(midnight).slice(0, 10))) return undefined;
  const clock = date.isCertain("hour")
    ? ((part("hour") * 60 + part("minute")) * 60 + part("second")) * 1_000 + part("millisecond")
    : 0;
  const local = iso(midnight + clock).slice(0, -1);

  if (date.isCertain("timezoneOffset")) return local + offsetText(date.get("timezoneOffset") ?? 0);
  if (timeZone !== undefined && clock > 0)
    return local + offsetText((midnight + clock - fromLocal(midnight + clock, timeZone)) / 60_000);
  // A spreadsheet adds midnight to a bare date.
  if (clock % DAY === 0) return timeZone === "UTC" ? `${local}Z` : local.slice(0, 10);
  const help = "set timeZone (--time-zone), such as UTC or Europe/Paris";
  throw new AnnalistError("invalid", `${quote(text)} has no time zone; ${help}`);
}

function offsetText(minutes: number): string {
  return minutes === 0
    ? "Z"
    : `${minutes < 0 ? "-" : "+"}${pad(Math.floor(Math.abs(minutes) / 60))}:${pad(Math.abs(minutes) % 60)}`;
}
