import { z } from "zod";
import { name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { point, time } from "../model/time.ts";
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
  idempotencyKey: name.optional().describe("Repeating it returns the first result and writes nothing."),
  actor: name.optional().describe("Who is writing. It stays in the log after erasure."),
  reason: text(limits.noteLength).optional().describe("Why, for the history."),
  expectedRevision: revision.optional().describe("Refuse the write unless the space is at this revision."),
});
export const writeOne = write.extend({
  expectedVersion: z.int().min(1).optional().describe("Refuse the write unless the memory is at this version."),
});
export type WriteOptions = z.output<typeof writeOne>;
export const job = write.pick({ actor: true, reason: true });

export const asOf = point
  .optional()
  .describe("Recorded time: answer from what had been written by this revision or time.");
export const validAt = time.optional().describe("World time: answer with what was true then.");
export const dryRun = z.boolean().default(false).describe("Report what would be done, and write nothing.");
export const limit = z.int().min(1).max(limits.batch);

export const pageSize = z.int().min(1).max(limits.page);
export const cursor = text(limits.noteLength).optional().describe("That of the page before.");
/** For a read that gives its whole answer unless it is asked for a page. */
export const paging = { limit: pageSize.optional().describe("How many at most. The default is all."), cursor };
export const order = z.enum(["oldest", "newest"]).default("oldest");

export const scope = z.strictObject({
  prefix: spaceName.optional().describe("Only this space and those under it."),
  space: spaceName.optional().describe("Only this space."),
});
