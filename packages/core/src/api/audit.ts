import { z } from "zod";
import { eventType, trace } from "../model/event.ts";
import { hash, name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { ids, memory } from "../model/memory.ts";
import { instant, snapshot } from "../model/time.ts";
import { eventFilter } from "../recall/event-filter.ts";
import { type Declaration, damaged, moment, nextCursor, order, paging, scope, write } from "./declaration.ts";
import { occasion, written } from "./memories.ts";
import { attestationInput } from "./transfer.ts";

export const traced = occasion.extend(trace.omit({ scores: true, sealedRequest: true, share: true }).shape).extend({
  id: z.string(),
  hits: z.array(z.object({ memory, score: z.number().optional(), used: z.boolean() })),
  erased: z.literal(true).optional().describe("Set if its request was erased. The hits that are left still show."),
});

const occasions = z.array(occasion.extend({ trace: z.string().optional() }));
export const usage = z.object({ retrieved: occasions, used: occasions, cursor: nextCursor, snapshot });

export const marked = written.pick({ revision: true });

export const verification = z.object({
  space: z.string(),
  ok: z.boolean(),
  revision: revision.describe("The last event that passed verification."),
  head: hash.describe("That event's hash. Pass it to a later verify to detect a rewritten or truncated log."),
  withheld: z
    .int()
    .describe("How many memories have no content and no erasure event, as in an export from before their erasure."),
  attested: revision.optional().describe("The revision that the attestation lists for this space, if any."),
  problem: z.object({ revision, message: z.string() }).optional(),
});
export type Verification = z.output<typeof verification>;

export const verifications = z.object({ ok: z.boolean(), spaces: z.array(verification) });
export type Verifications = z.output<typeof verifications>;

export const audit = {
  markUsed: {
    role: "write",
    summary: "Record that the agent used memories, which then rank a little higher.",
    input: write.extend({ ids, trace: name.optional().describe("The trace of the read that returned them.") }),
    output: marked,
  },
  trace: {
    role: "read",
    summary: "Get the query and the results of a read that was recorded with `trace: true`.",
    input: z.strictObject({ id: name, ...moment }),
    output: traced,
  },
  usage: {
    role: "read",
    summary: "List when traced reads returned a memory, and when it was marked as used.",
    input: z.strictObject({ id: name, ...moment, order, ...paging }),
    output: usage,
  },
  verify: {
    role: "read",
    summary: "Check the space's hash chain for damage or tampering.",
    input: z.strictObject({
      head: hash.optional().describe("Check that the log still contains this hash from an earlier verify."),
      ...moment,
    }),
    output: verification,
    job: true,
  },
} satisfies Record<string, Declaration>;

const tracedRead = occasion.omit({ revision: true }).extend({
  id: z.string(),
  requestId: z.string().optional(),
  spaces: z.array(z.string()).describe("The spaces that were read, except those that the token does not cover."),
  query: z
    .string()
    .optional()
    .describe("Absent if it was erased, or if the token does not cover the read's first space."),
});

const mention = z.object({
  space: z.string(),
  revision,
  recordedAt: instant,
  type: eventType,
  id: z.string().describe("The id of the memory or the trace."),
  fields: z
    .array(z.string())
    .describe("The fields that mention the name, such as `text`, `metadata`, `reason` or `query`."),
  text: z.string().describe("The passage with the first mention."),
});

export const news = z.object({
  position: z.string().describe("The end of the log. Pass it as the next `after`."),
  spaces: z
    .array(z.object({ space: z.string(), revision, isNew: z.boolean(), erased: z.boolean() }))
    .describe("The spaces that have grown, and whether they began or had an erasure."),
  erased: z.boolean().describe("Whether to drop what you hold: there was an erasure, or too much happened to tell."),
  damaged: damaged.describe("The spaces whose new events, or the last ones before those, fail their checks."),
});

export const storeAudit = {
  news: {
    role: "read",
    summary: "Find which spaces have grown or had an erasure since a position, and check their new events.",
    input: z.strictObject({
      after: text(limits.positionLength).optional().describe("An earlier answer's `position`. The default is now."),
      space: spaceName.optional().describe("Check this space's last events even if it has not grown."),
    }),
    output: news,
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
    output: z.object({ traces: z.array(tracedRead), cursor: nextCursor, damaged }),
    job: true,
  },
  findTrace: {
    role: "read",
    summary: "Find a traced read, and the spaces that hold its trace, by the trace's id alone.",
    input: z.strictObject({ id: name.describe("The trace's id.") }),
    output: tracedRead.extend({ damaged }),
    job: true,
  },
  mentions: {
    role: "read",
    summary: "Find every event that mentions a name, in past versions, reasons and traced queries too.",
    input: scope.extend({ name }),
    output: z.object({ mentions: z.array(mention), damaged }),
    job: true,
  },
  verify: {
    role: "read",
    summary: "Check each space's hash chain for damage or tampering, optionally against an attestation.",
    input: scope.extend(attestationInput.shape),
    output: verifications,
    job: true,
  },
} satisfies Record<string, Declaration>;
