import { z } from "zod";
import { DAY, iso, MINUTE, millis, offsetOf } from "./time.ts";

// A zone is a name such as Europe/Paris, or a fixed offset such as +02:00. A local time is what the zone's clocks show,
// in milliseconds, as if that were UTC.

const FIXED = /^[+-]([01]\d|2[0-3]):[0-5]\d$/;

export const timeZone = z
  .string()
  .refine(isZone, 'must be a time zone such as "Europe/Paris" or "UTC", or an offset such as "-07:00"');

const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(zone: string): Intl.DateTimeFormat {
  const name = zone.toLowerCase();
  const format = formats.get(name) ?? new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  formats.set(name, format);
  return format;
}

function isZone(zone: string): boolean {
  try {
    return Number.isFinite(offsetAt(0, zone));
  } catch {
    return false;
  }
}

/** How far a zone's clocks are ahead of UTC at a time, in milliseconds. */
function offsetAt(time: number, zone: string): number {
  const text = zone === "UTC" || FIXED.test(zone) ? zone : formatOf(zone).format(time);
  const [, sign = "+", hours = 0, minutes = 0] = text.match(/([+-])(\d\d):(\d\d)/) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}

export function toLocal(time: number, zone: string): number {
  return time + offsetAt(time, zone);
}

/** A local time that the clocks show twice is the first of the two. One that they skip comes just after the gap. */
export function fromLocal(local: number, zone: string): number {
  const [before, after] = [local - offsetAt(local - DAY, zone), local - offsetAt(local + DAY, zone)];
  return toLocal(before, zone) !== local && toLocal(after, zone) === local ? after : before;
}

/** A time as the zone's clocks show it, with their offset. */
export function isoIn(time: number, zone: string): string {
  const offset = offsetAt(time, zone);
  const suffix = offset === 0 ? "Z" : (offset < 0 ? "-" : "+") + iso(Math.abs(offset)).slice(11, 16);
  return iso(time + offset).replace("Z", suffix);
}

/** Whether a caller's time is a date alone, which means a day in their zone. */
export function isDate(time: unknown): time is `${number}-${number}-${number}` {
  return typeof time === "string" && /^\d{4}-\d\d-\d\d$/.test(time);
}

export function startOfDay(date: string, zone: string): string {
  return isoIn(fromLocal(millis(date), zone), zone);
}

/** The day's last millisecond. */
export function endOfDay(date: string, zone: string): string {
  return isoIn(fromLocal(millis(date) + DAY, zone) - 1, zone);
}

/** The day that a time's writer gave, or else the zone's. Midnight in UTC is how a bare date is stored there. */
export function dayOf(time: string, zone: string): string {
  return (offsetOf(time) || millis(time) % DAY === 0 ? time : isoIn(millis(time), zone)).slice(0, 10);
}

const BOUNDS = ["validFrom", "validTo", "expiresAt"] as const;
export type Bounds = { [Field in (typeof BOUNDS)[number]]?: string | null };

export function hasDate(bounds: Bounds): boolean {
  return BOUNDS.some((field) => isDate(bounds[field]));
}

/** The same, with the start of that day in place of each bare date. */
export function inZone<T extends Bounds>(bounds: T, zone: string): T {
  const dates = BOUNDS.filter((field) => isDate(bounds[field]));
  return { ...bounds, ...Object.fromEntries(dates.map((field) => [field, startOfDay(bounds[field] as string, zone)])) };
}
