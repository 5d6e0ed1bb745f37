import { z } from "zod";
import { plain, readDate } from "./dates.ts";
import { snakeCased } from "./unread.ts";

// Exports leave fields out, or null, and change them without notice. Only what tells the format is required.
export const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  schema.optional().catch(undefined);
export const words = maybe(z.string());
/** One of a product's few words for a kind of thing. */
export const term = maybe(z.string().transform((it) => plain(it).toLowerCase()));
export const list = <Schema extends z.ZodType>(item: Schema): z.ZodType<z.output<Schema>[]> =>
  z
    .array(maybe(item))
    .catch([])
    .transform((items) => items.filter((it) => it !== undefined));

/** A record that has the fields of `sign`, and whose names may be in camel case. */
export const anyCase = <Schema extends z.ZodType<unknown, object>>(
  sign: z.ZodRawShape,
  schema: Schema,
): z.ZodType<z.output<Schema>> => z.looseObject(sign).transform(snakeCased).pipe(schema);

/** A product's own time, where no zone means UTC. One that is no date is kept as it is, to be refused by name. */
export const moment = maybe(
  z
    .union([z.number().positive(), z.string().min(1)])
    .transform((given) => readDate(given, undefined, "UTC") ?? String(given)),
);

/** For a format with few fields of its own: a record that has one of these is a plain row, whose reader keeps them. */
const absent = z.never().optional();
export const NO_ROW = { user: absent, date: absent, tags: absent, importance: absent };

/** A field's or a column's name, without case or punctuation. */
export const spellingOf = (column: string): string => column.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The spellings of a field that says when its record was made, such as `date_created` or `sentAt`. */
export const CREATION_NAMES: string[] = "created create creation sent send posted received inserted added"
  .split(" ")
  .flatMap((verb) => [`date${verb}`, `time${verb}`, ...["at", "on", "date", "time", "utc"].map((it) => verb + it)]);
