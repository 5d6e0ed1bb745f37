import { z } from "zod";
import { name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { point, time } from "../model/time.ts";
import { timeZone as zone } from "../model/zone.ts";
import type { Role } from "../policy/grant.ts";

// How an operation is declared, and the inputs and results that several features share.

export interface Declaration {
  /** The least role that a token needs. */
  role: Role;
  summary: string;
  input: z.ZodObject;
  output: z.ZodType;
  /** Set if it takes as long as its work is large, so that a client neither times it out nor starts it twice. */
  job?: true;
}

export function isWrite(input: Declaration["input"]): boolean {
  return "idempotencyKey" in input.shape;
}

export const write = z.strictObject({
  idempotencyKey: name.optional().describe("Makes a retry safe: a repeat returns the first result. It never expires."),
  actor: name.optional().describe("Who is making the change. Erasing the memory does not remove it."),
  reason: text(limits.noteLength).optional().describe("Why, for the history."),
  expectedRevision: revision.optional().describe("Fail with `conflict` unless the space is at this revision."),
});
export const writeOne = write.extend({
  expectedVersion: z.int().min(1).optional().describe("Fail with `conflict` unless the memory is at this version."),
});
export type WriteOptions = z.output<typeof writeOne>;
export const job = write.pick({ actor: true, reason: true });

export const asOf = point
  .optional()
  .describe("Read the store as it was at this revision, time or snapshot. The default is now.");
export const validAt = time.optional().describe("Use the memories that were true at this time.");
export const timeZone = zone
  .optional()
  .describe("The zone of dates and relative times, such as Europe/Paris. The default is the store's, else the user's.");
export const moment = { asOf, timeZone };
export const dryRun = z.boolean().default(false).describe("Report what would be done, and write nothing.");
export const sources = z
  .boolean()
  .optional()
  .describe("Do the same to the whole turns that the memory was derived from, and not only to its passage.");
export const alone = z
  .boolean()
  .optional()
  .describe("Take only the memory and the summaries that quote it: no passage, no reply and no fact.");
export const byKey = name.optional().describe("Instead of an id: every memory that has had this key.");
export const limit = z.int().min(1).max(limits.batch);

export const pageSize = z.int().min(1).max(limits.page).describe("The page size. An answer with more has a `cursor`.");
export const cursor = text(limits.noteLength)
  .optional()
  .describe("Continue from the previous page's cursor, with the same options.");
export const paging = {
  limit: pageSize.optional().describe(`${pageSize.description} The default is everything.`),
  cursor,
};
export const order = z.enum(["oldest", "newest"]).default("oldest").describe("Which come first.");

export const scope = z.strictObject({
  prefix: spaceName.optional().describe("Only this space and those under it."),
  space: spaceName.optional().describe("Only this space."),
});

export const nextCursor = z
  .string()
  .optional()
  .describe("Present if there is another page. Pass it as `cursor`, with the same options.");
export const idList = z.array(z.string());

export const degraded = z
  .array(z.object({ lacks: z.enum(["index", "embeddings", "reranker"]), message: z.string() }))
  .describe("What was unavailable or not up to date for this answer. Empty if the answer is complete.");
export type Degraded = z.output<typeof degraded>;

export const damaged = z
  .array(z.object({ space: z.string(), message: z.string() }))
  .optional()
  .describe("The spaces that could not be read. They are missing from this result.");
export type Damaged = NonNullable<z.output<typeof damaged>>;
