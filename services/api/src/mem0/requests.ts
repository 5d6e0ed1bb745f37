import {
  AnnalistError,
  fraction,
  isPlainObject,
  jsonObject,
  limits,
  listOf,
  parse,
  quote,
  text,
  tryJson,
} from "@annalist/core";
import { z } from "zod";

// What Mem0's calls take, as its two clients send it.

export const entityId = z.union([z.string().min(1), z.int().transform(String)], "must be text that is not empty");

/** Seconds since 1970, a date or a time, as milliseconds. Mem0 reads one with no offset as UTC. */
export const instant = z.preprocess(
  // Python prints a time with a space after the date, and people leave out the seconds.
  (given) => (typeof given === "string" ? given.replace(/^(.{10})[ T](\d\d:\d\d)(:\d\d)?/, isoTime) : given),
  z.union(
    [
      z.number().transform((seconds) => seconds * 1000),
      z.union([z.iso.date(), z.iso.datetime({ offset: true })]).transform(Date.parse),
      z.iso.datetime({ local: true }).transform((time) => Date.parse(`${time}Z`)),
    ],
    "must be a date, an ISO 8601 time or seconds since 1970",
  ),
);

function isoTime(_: string, date: string, minute: string, second = ":00"): string {
  return `${date}T${minute}${second}`;
}

const timestamp = instant.refine(
  (time) => time >= 0 && time < Date.UTC(10_000),
  "is out of range; give seconds since 1970, not milliseconds",
);
const date = z.iso.date("must be a date such as 2030-01-31");
const words = text(limits.queryLength);
const names = listOf(z.string(), limits.batch);
const count = z.coerce.number().int().min(1);
const entities = { user_id: entityId, agent_id: entityId, app_id: entityId, run_id: entityId };

/** These say who is calling, or ask for what is done anyway. */
const noEffect = {
  source: z.string(),
  org_id: z.string(),
  project_id: z.string(),
  version: z.string(),
  output_format: z.literal("v1.1"),
  async_mode: z.boolean(),
  enable_graph: z.literal(false, "is not supported"),
};

const isAttachment = (part: unknown): boolean => isPlainObject(part) && /image|pdf|mdx|file|audio/.test(`${part.type}`);
const message = z.object({
  role: z.string(),
  name: z.string().nullish(),
  content: z
    .unknown()
    .refine((content) => ![content].flat().some(isAttachment), "images and documents are not supported")
    .default(null),
});
const messages = z.preprocess(
  (given) => (typeof given === "string" ? [{ role: "user", content: given }] : [given].flat()),
  listOf(message, limits.chatMessages).refine(({ length }) => length > 0, "must not be empty"),
);

export const add = z
  .strictObject({
    ...noEffect,
    ...entities,
    filters: z.strictObject(entities).partial(),
    metadata: jsonObject,
    infer: z.boolean(),
    timestamp,
    expiration_date: date,
    custom_instructions: words,
    includes: words,
    excludes: words,
  })
  .partial()
  .extend({ messages });

const reading = z
  .strictObject({
    ...noEffect,
    filters: jsonObject,
    metadata: jsonObject,
    categories: names,
    fields: names,
    latest_only: z.boolean(),
    show_expired: z.boolean(),
  })
  .partial();

export const search = reading.extend({
  query: words,
  top_k: count.max(limits.batch).default(10),
  threshold: fraction.optional(),
  rerank: z.boolean().optional(),
  keyword_search: z.boolean().optional(),
  latest_only: z.literal(true, "false is not supported in a search; use get_all").optional(),
  show_expired: z.literal(false, "is not supported in a search; use get_all").optional(),
});

export const paging = z.strictObject({ ...noEffect, page: count, page_size: count.max(limits.page) }).partial();

export const list = reading.extend({
  ...paging.shape,
  start_date: z.string().optional(),
  end_date: z.string().optional(),
  keywords: words.optional(),
  // The open-source library's name for the size of its only page.
  top_k: count.optional(),
});

export const update = z
  .strictObject({ text: text(limits.textLength), metadata: jsonObject, timestamp, expiration_date: date.nullable() })
  .partial();

const target = z.strictObject({ memory_id: z.string() });
const change = z.preprocess(
  (given) => (isPlainObject(given) ? withoutNulls(update, given) : given),
  update.extend(target.shape),
);
export const batchUpdate = z.strictObject({ memories: listOf(change, limits.batch) });
export const batchDelete = z.strictObject({ memories: listOf(target.strip(), limits.batch) });

export const deleteOne = z.strictObject({ ...noEffect, delete_linked: z.stringbool() }).partial();

const PYTHON_WORDS: Record<string, string> = { True: "true", False: "false", None: "null" };

/** Python's client puts a dict in a query as Python prints it. One with a backslash might be misread, and so is refused. */
const objectInQuery = z.preprocess((given) => {
  if (typeof given !== "string") return given;
  const requoted = given.replace(/'([^']*)'|"[^"]*"|True|False|None/g, (all, single) =>
    single === undefined ? (PYTHON_WORDS[all] ?? all) : JSON.stringify(single),
  );
  return tryJson(given) ?? (given.includes("\\") ? given : tryJson(requoted));
}, z.custom<object>(isPlainObject, "must be a JSON object").pipe(jsonObject));

export const deleteAll = z
  .strictObject({ ...noEffect, ...entities, metadata: objectInQuery, filters: objectInQuery })
  .partial();

/** An option that is not known here is refused by name. */
export function requestOf<Schema extends z.ZodObject>(schema: Schema, given: unknown): z.output<Schema> {
  if (!isPlainObject(given)) throw new AnnalistError("invalid", "the body must be a JSON object");
  const options = withoutNulls(schema, given);
  for (const name of Object.keys(options)) {
    if (Object.hasOwn(schema.shape, name)) continue;
    const help = Object.hasOwn(entities, name) ? " here; put it in `filters`" : "";
    throw new AnnalistError("invalid", `the option ${quote(name)} is not supported${help}`);
  }
  return parse(schema, options);
}

/** An option that is null was not given, unless null has a meaning for it. */
function withoutNulls({ shape }: z.ZodObject, options: object): object {
  const takesNull = (name: string): boolean => Object.hasOwn(shape, name) && shape[name].safeParse(null).success;
  return Object.fromEntries(Object.entries(options).filter(([name, value]) => value !== null || takesNull(name)));
}
