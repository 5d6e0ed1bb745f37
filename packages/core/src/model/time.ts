import { z } from "zod";
import { AnnalistError } from "./errors.ts";
import { revision, spaceName } from "./fields.ts";
import { limits } from "./limits.ts";

/** Stand-ins for "no bound" that every backend can store and compare. */
export const NEVER = Number.MAX_SAFE_INTEGER;
export const ALWAYS = Number.MIN_SAFE_INTEGER;

export const MINUTE = 60_000;
export const DAY = 86_400_000;

const TIME_HELP = 'must be a date such as "2024-06-01", or a time with its zone such as "2024-06-01T09:30+02:00"';

/** A time as it is stored: ISO 8601 with a zone. */
export const instant = z
  .union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })], TIME_HELP)
  .refine((value) => value.length <= 40, TIME_HELP);

/** A time as a caller gives it. The offset is kept, so their calendar day survives; a bare date waits for their zone. */
export const time = z.preprocess(
  (given: string | Date) => (given instanceof Date ? (given.toJSON() ?? "") : given),
  z.union([instant, z.iso.date({ abort: true })], TIME_HELP),
) as z.ZodType<string, string | Date>;

/** The point in the log and the clock that a read used. Pass it as `asOf` to get the same answer again. */
export const snapshot = z.strictObject({
  revision,
  at: instant,
  ahead: z
    .strictObject({ from: instant, to: instant })
    .optional()
    .describe("The recorded times that a wrong clock put in the future, if any. They count as past."),
  spaces: z
    .array(z.strictObject({ space: spaceName, revision }))
    .max(limits.spacesPerRecall)
    .optional()
    .describe("The revision of each space, when the read covered several."),
});
export type Snapshot = z.output<typeof snapshot>;

export function revisionIn(snapshot: Snapshot, space: string, field = "asOf"): number {
  const revision = snapshot.spaces ? snapshot.spaces.find((it) => it.space === space)?.revision : snapshot.revision;
  if (revision === undefined) throw new AnnalistError("invalid", `${field}: this snapshot does not cover ${space}`);
  return revision;
}

const revisionInText = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);

/** A point in recorded time. Unless told, zod describes a union with a preprocessed member as optional. */
export const point = z
  .union(
    [revision, revisionInText, time, snapshot],
    'must be a revision, a snapshot, a date such as "2024-06-01", or a time with its zone such as "2024-06-01T09:30Z"',
  )
  .nonoptional();
export type Point = z.output<typeof point>;

export function millis(time: string): number {
  return Date.parse(time);
}

/** An end in milliseconds, where none means open. */
export function end(time: string | undefined): number {
  return time === undefined ? NEVER : millis(time);
}

export function iso(millis: number): string {
  return new Date(millis).toISOString();
}

/** The first moment after a date, in UTC. */
export function dayAfter(date: string): string {
  return iso(millis(date) + DAY);
}

/** The offset that a time was given with. `Z` is none, since a `Date` has it wherever its owner is. */
export function offsetOf(time: string): string | undefined {
  return time.match(/[+-]\d\d:\d\d$/)?.[0];
}
