import { DAY, instant, millis } from "@annalist/core";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WORDED_DAY = /^(\d\d?) ([a-z]{3})[a-z]* (\d{4})/i;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T, ]+(\d\d?:\d\d)(:\d\d)?(\.\d+)? ?(?:UTC|Z)?([+-]\d\d:\d\d)?)?$/i;

export const TIME_HELP = "Type a date such as 2025-03-14 or 14 Mar 2025, perhaps with a time such as 16:45.";

/**
 * The day, minute or second that a text names, as its first millisecond and the first after it. It reads ISO 8601 and
 * the console's own wording. With no zone, it means UTC.
 */
export function periodOf(text: string): { start: number; end: number } | undefined {
  const numeric = text.replace(WORDED_DAY, (_, day: string, name: string, year: string) => {
    const month = String(MONTHS.indexOf(name.toLowerCase()) + 1);
    return `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  });
  const [, day, minute, second, fraction, zone = "Z"] = TIME.exec(numeric) ?? [];
  const time = `${day}T${(minute ?? "00:00").padStart(5, "0")}${second ?? ":00"}${fraction ?? ""}${zone}`;
  if (!instant.safeParse(time).success) return undefined;
  const start = millis(time);
  return { start, end: start + (fraction ? 1 : second ? 1_000 : minute ? 60_000 : DAY) };
}
