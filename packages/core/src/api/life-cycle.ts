import { z } from "zod";
import { listOf, name, revision, text } from "../model/fields.ts";
import { json } from "../model/json.ts";
import { limits } from "../model/limits.ts";
import { content, memory } from "../model/memory.ts";
import { instant, point, snapshot } from "../model/time.ts";
import { retentionRules } from "../policy/retention.ts";
import { asOf, cursor, type Declaration, dryRun, job, limit, scope, timeZone, write } from "./declaration.ts";
import * as results from "./results.ts";

// The operations that select, compress, retain and roll back. A job works out what is left to do each time it runs, so
// it needs no idempotency key.

const bySession = job.extend({ session: name.optional().describe("The default is every session.") });
const ids = z.array(z.string());
const failures = z
  .array(
    z.object({
      session: z.string(),
      message: z.string(),
      outage: z.literal(true).optional().describe("Set if the model was unavailable, which ended the run."),
    }),
  )
  .describe("The sessions for which the language model failed. Nothing is lost, and the next run tries again.");

const merge = write
  .extend({
    memories: listOf(z.object({ id: name, version: z.int().min(1) }), limits.batch),
    keep: name.describe("The id of the memory whose content the merged memory takes."),
    text: content.shape.text.optional().describe("The merged memory's text. The default is the text of `keep`."),
  })
  .refine(({ memories }) => new Set(memories.map(({ id }) => id)).size > 1, {
    path: ["memories"],
    error: "must be two or more",
  })
  .refine(({ memories, keep }) => memories.some(({ id }) => id === keep), {
    path: ["keep"],
    error: "must be one of the memories",
  });

export const lifeCycle = {
  turns: {
    role: "read",
    summary: "Get a session's last turns, oldest first.",
    input: z.strictObject({
      session: name,
      limit: limit
        .optional()
        .describe("The maximum number of turns. The default is 20, or as many as fit `maxTokens`."),
      maxTokens: z.int().min(1).max(limits.contextTokens).optional(),
      asOf,
      timeZone,
    }),
    output: z.object({
      memories: z.array(memory),
      tokens: z.int().describe("The total length of their texts in tokens."),
      snapshot,
    }),
  },
  conversation: {
    role: "read",
    summary: "Read a session from its start, forgotten turns included, with the facts that came from each turn.",
    input: z.strictObject({ session: name, asOf, timeZone, limit: limit.default(100), cursor }),
    output: results.conversation,
  },
  sessions: {
    role: "read",
    summary: "List the sessions, the most recently active first.",
    input: z.strictObject({
      asOf,
      timeZone,
      status: z.literal("all").optional().describe("Also count forgotten and expired turns."),
    }),
    output: z.object({
      sessions: z.array(z.object({ session: z.string(), turns: z.int(), firstAt: instant, lastAt: instant })),
      snapshot,
    }),
  },
  saveCheckpoint: {
    role: "write",
    summary: "Save a JSON value under a key, such as an agent's state.",
    input: write.extend({
      key: name,
      value: json,
      session: name.optional(),
      expectedVersion: z
        .int()
        .min(0)
        .optional()
        .describe("Fail with `conflict` unless the checkpoint is at this version. 0 means that it must not exist yet."),
    }),
    output: results.written,
  },
  loadCheckpoint: {
    role: "read",
    summary: "Get the checkpoint under a key, with its value and version.",
    input: z.strictObject({ key: name, asOf, timeZone }),
    output: z.object({ memory: memory.optional() }),
  },
  addDocument: {
    role: "write",
    summary: "Store a document as chunks. When it is added again, only the changed chunks are written.",
    input: job.extend(content.pick({ tags: true, metadata: true, source: true }).shape).extend({
      name: name.describe(
        "The document's name, such as its path or URL. Adding the same name again replaces the document.",
      ),
      text: text(limits.documentLength),
      format: z.enum(["markdown", "text"]).default("markdown"),
    }),
    output: z.object({
      added: ids,
      superseded: ids.describe("The old chunks that new ones replaced."),
      forgotten: ids.describe("The old chunks that are no longer in the document."),
      unchanged: z.int(),
      redacted: results.redacted,
      revision,
    }),
    job: true,
  },
  extract: {
    role: "write",
    summary: "Extract facts from new conversation turns with the language model.",
    input: bySession.extend({
      instructions: text(limits.queryLength)
        .optional()
        .describe("Extra instructions for the model, such as which facts to keep."),
    }),
    output: z.object({
      turns: z.int().describe("How many turns were read."),
      added: ids.describe("The new facts."),
      changes: z
        .array(z.object({ type: z.enum(["remembered", "superseded", "forgotten"]), memory }))
        .describe("Every fact that changed, as it is after the change."),
      declined: z
        .array(z.object({ text: z.string(), why: z.string() }))
        .describe("What was considered and rejected, with the reason. None of it is stored."),
      failures,
    }),
    job: true,
  },
  compress: {
    role: "write",
    summary: "Summarise all but the last turns of each session.",
    input: bySession.extend({
      keep: z.int().min(0).default(10).describe("How many of the latest turns to leave unsummarised."),
    }),
    output: z.object({
      turns: z.int().describe("How many turns were newly summarised."),
      added: ids.describe("The new summaries."),
      failures,
    }),
    job: true,
  },
  consolidate: {
    role: "read",
    summary: "Find duplicate or contradictory facts to merge. This changes nothing.",
    input: z.strictObject({
      since: point.optional().describe("Only pairs in which at least one fact was written after this."),
      limit: limit.default(100),
    }),
    output: z.object({
      proposals: z.array(results.proposal),
      truncated: z.boolean(),
      snapshot,
      degraded: results.degraded,
    }),
    job: true,
  },
  merge: {
    role: "write",
    summary: "Replace several memories with one, atomically.",
    input: merge,
    output: results.written,
  },
  rollback: {
    role: "write",
    summary: "Undo the changes made since a revision or time, except erasures.",
    input: write.omit({ idempotencyKey: true }).extend({ to: point, timeZone, dryRun }),
    output: z.object({
      forgotten: ids.describe("The memories that were forgotten, because they did not exist then."),
      restored: ids.describe("The memories that were put back as they were then."),
      erased: z.int().describe("How many memories have been erased since. They cannot be restored."),
      dryRun: z.boolean(),
      revision,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

export const storeLifeCycle = {
  retain: {
    role: "admin",
    summary: "Apply retention rules: forget or erase the memories that match.",
    input: scope.extend(job.shape).extend({
      rules: retentionRules.optional().describe("The default is the rules that the store is configured with."),
      dryRun,
    }),
    output: z.object({
      spaces: z.array(
        z.object({ space: z.string(), forgotten: ids, erased: ids.describe("Includes derived memories.") }),
      ),
      dryRun: z.boolean(),
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;
