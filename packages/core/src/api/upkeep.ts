import { z } from "zod";
import { revision } from "../model/fields.ts";
import { point, snapshot } from "../model/time.ts";
import { retentionRules } from "../policy/retention.ts";
import { proposal } from "../policy/similarity.ts";
import { type Declaration, degraded, dryRun, idList, job, limit, scope, timeZone, write } from "./declaration.ts";

export const upkeep = {
  consolidate: {
    role: "read",
    summary: "Find duplicate or contradictory facts to merge. This changes nothing.",
    input: z.strictObject({
      since: point.optional().describe("Only pairs in which at least one fact was written after this."),
      limit: limit.default(100).describe("The maximum number of proposals."),
    }),
    output: z.object({ proposals: z.array(proposal), truncated: z.boolean(), snapshot, degraded }),
    job: true,
  },
  rollback: {
    role: "write",
    summary: "Undo the changes made since a revision or time, except erasures.",
    input: write
      .omit({ idempotencyKey: true })
      .extend({ to: point.describe("The point to go back to."), timeZone, dryRun }),
    output: z.object({
      forgotten: idList.describe("The memories that were forgotten, because they did not exist then."),
      restored: idList.describe("The memories that were put back as they were then."),
      erased: z.int().describe("How many memories have been erased since. They cannot be restored."),
      dryRun: z.boolean(),
      revision,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

const retained = z.object({
  space: z.string(),
  forgotten: idList,
  erased: idList.describe("Includes the summaries of erased turns."),
});

export const storeUpkeep = {
  retain: {
    role: "admin",
    summary: "Apply retention rules: forget or erase the memories that match.",
    input: scope.extend(job.shape).extend({
      rules: retentionRules
        .optional()
        .describe(
          "Each takes the unpinned memories that meet all of its conditions. The default is the store's rules.",
        ),
      dryRun,
    }),
    output: z.object({ spaces: z.array(retained), dryRun: z.boolean() }),
    job: true,
  },
} satisfies Record<string, Declaration>;
