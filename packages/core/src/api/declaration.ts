import { z } from "zod";
import { name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { point, time } from "../model/time.ts";
import { timeZone as zone } from "../model/zone.ts";
import type { Role } from "../policy/grant.ts";

// How an operation is declared, and the inputs that many share.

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
  idempotencyKey: name.optional().describe("A retry with the same key returns the first result and writes nothing."),
  actor: name.optional().describe("Who is making the change. This stays in the log even after erasure."),
  reason: text(limits.noteLength).optional().describe("Why the change is made. Recorded in the history."),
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
  .describe("The zone of dates, and of words such as `yesterday`. The default is the store's, else the user's own.");
export const dryRun = z.boolean().default(false).describe("Report what would be done, and write nothing.");
export const limit = z.int().min(1).max(limits.batch);

export const pageSize = z.int().min(1).max(limits.page);
export const cursor = text(limits.noteLength).optional().describe("The `cursor` that the previous page returned.");
/** For a read that gives its whole answer unless it is asked for a page. */
export const paging = {
  limit: pageSize.optional().describe("The page size. By default everything is returned."),
  cursor,
};
export const order = z.enum(["oldest", "newest"]).default("oldest");

export const scope = z.strictObject({
  prefix: spaceName.optional().describe("Only this space and those under it."),
  space: spaceName.optional().describe("Only this space."),
});
