import { z } from "zod";
import { eventType } from "../model/event.ts";
import { name, revision, spaceName } from "../model/fields.ts";
import { instant } from "../model/time.ts";
import { eventFilter } from "../recall/event-filter.ts";
import { type Declaration, dryRun, job, order, paging, scope } from "./declaration.ts";
import { damaged, erasure, page } from "./results.ts";

// The operations that answer a person's request or an auditor's question, and the one that mends a space.

export const audit = {
  repair: {
    role: "admin",
    summary: "Make a space usable after encryption keys were lost. Their content is gone until they turn up.",
    input: job.extend({ dryRun }),
    output: z.object({
      lost: z
        .array(
          z.object({ id: z.string(), type: eventType, revision, recordedAt: instant, actor: z.string().optional() }),
        )
        .describe("For each missing key, the first event that was encrypted with it."),
      revision,
      dryRun: z.boolean(),
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

export const storeAudit = {
  eraseAll: {
    role: "admin",
    summary: "Permanently erase every memory of a space and of all the spaces under it.",
    input: job.extend({ prefix: spaceName, dryRun }),
    output: z.object({
      erased: erasure.shape.erased,
      spaces: z.array(
        erasure.pick({ erased: true, revision: true, preview: true, degraded: true }).extend({ space: z.string() }),
      ),
      dryRun: z.boolean(),
    }),
    job: true,
  },
  mentions: {
    role: "read",
    summary: "Find every event that mentions a name, in past versions, reasons and traced queries too.",
    input: scope.extend({ name }),
    output: z.object({
      mentions: z.array(
        z.object({
          space: z.string(),
          revision,
          recordedAt: instant,
          type: eventType,
          id: z.string().describe("The id of the memory or the trace."),
          fields: z
            .array(z.string())
            .describe("The fields that mention the name, such as `text`, `metadata`, `reason` or `query`."),
          text: z.string().describe("The passage with the first mention."),
        }),
      ),
      damaged,
    }),
    job: true,
  },
  traces: {
    role: "read",
    summary: "List the reads of a space that were recorded with `trace: true`.",
    input: z.strictObject({
      space: spaceName,
      memory: name.optional().describe("Only reads that returned the memory with this id."),
      ...eventFilter.pick({ requestId: true, from: true, to: true }).shape,
      order,
      ...paging,
    }),
    output: z.object({
      traces: z.array(
        z.object({
          id: z.string(),
          recordedAt: instant,
          actor: z.string().optional(),
          requestId: z.string().optional(),
          spaces: z
            .array(z.string())
            .describe("The spaces that were read, except those that the token does not cover."),
          query: z
            .string()
            .optional()
            .describe("Absent if it was erased, or if the token does not cover the read's first space."),
        }),
      ),
      cursor: page.shape.cursor,
      damaged,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;
