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
    summary: "Record that some content keys are lost, so that the rest of the space works again.",
    input: job.extend({ dryRun }),
    output: z.object({
      lost: z
        .array(
          z.object({ id: z.string(), type: eventType, revision, recordedAt: instant, actor: z.string().optional() }),
        )
        .describe("The first event under each key that is missing."),
      revision,
      dryRun: z.boolean(),
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

export const storeAudit = {
  eraseAll: {
    role: "admin",
    summary: "Destroy every memory of a space and of all the spaces under it.",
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
          id: z.string().describe("The memory or the trace."),
          fields: z.array(z.string()).describe("Such as `text`, `metadata`, `reason` or `query`."),
          text: z.string().describe("The passage with the first mention."),
        }),
      ),
      damaged,
    }),
    job: true,
  },
  traces: {
    role: "read",
    summary: "List the traced reads of a space, each with the other spaces that it read.",
    input: z.strictObject({
      space: spaceName,
      memory: name.optional().describe("Only those that returned the memory with this id."),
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
          spaces: z.array(z.string()).describe("Those of the read that the token covers."),
          query: z.string().optional().describe("Unless it was erased, or the token does not cover the first space."),
        }),
      ),
      cursor: page.shape.cursor,
      damaged,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;
