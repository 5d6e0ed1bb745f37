import { z } from "zod";
import { listOf, name, revision, text } from "../model/fields.ts";
import { json } from "../model/json.ts";
import { limits } from "../model/limits.ts";
import { content, memory } from "../model/memory.ts";
import { instant, point, snapshot } from "../model/time.ts";
import { retentionRules } from "../policy/retention.ts";
import { asOf, cursor, type Declaration, dryRun, job, limit, scope, write } from "./declaration.ts";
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
      outage: z.literal(true).optional().describe("Set if the model was down, which ended the run."),
    }),
  )
  .describe("Where the language model failed. Nothing is lost, and the next run tries again.");

const merge = write
  .extend({
    memories: listOf(z.object({ id: name, version: z.int().min(1) }), limits.batch),
    keep: name.describe("The id of the one whose content the new memory takes."),
    text: content.shape.text.optional().describe("Other words for it."),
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
      limit: limit.optional().describe("The default is 20, or with maxTokens as many as fit."),
      maxTokens: z.int().min(1).max(limits.contextTokens).optional(),
      asOf,
    }),
    output: z.object({ memories: z.array(memory), tokens: z.int().describe("Of their texts."), snapshot }),
  },
  conversation: {
    role: "read",
    summary: "Read a session from its start, forgotten turns included, with the facts that came from each turn.",
    input: z.strictObject({ session: name, asOf, limit: limit.default(100), cursor }),
    output: results.conversation,
  },
  sessions: {
    role: "read",
    summary: "List the sessions, the most recently active first.",
    input: z.strictObject({
      asOf,
      status: z.literal("all").optional().describe("Also count forgotten and expired turns."),
    }),
    output: z.object({
      sessions: z.array(z.object({ session: z.string(), turns: z.int(), firstAt: instant, lastAt: instant })),
      snapshot,
    }),
  },
  saveCheckpoint: {
    role: "write",
    summary: "Save an exact value under a key.",
    input: write.extend({
      key: name,
      value: json,
      session: name.optional(),
      expectedVersion: z
        .int()
        .min(0)
        .optional()
        .describe("Refuse the write unless it is at this version: 0 if it is new."),
    }),
    output: results.written,
  },
  loadCheckpoint: {
    role: "read",
    summary: "Get the checkpoint under a key, with its value and version.",
    input: z.strictObject({ key: name, asOf }),
    output: z.object({ memory: memory.optional() }),
  },
  addDocument: {
    role: "write",
    summary: "Store a document as chunks, or update those that changed.",
    input: job.extend(content.pick({ tags: true, metadata: true, source: true }).shape).extend({
      name: name.describe("Such as its path or address. Adding the same name again replaces the document."),
      text: text(limits.documentLength),
      format: z.enum(["markdown", "text"]).default("markdown"),
    }),
    output: z.object({
      added: ids,
      superseded: ids.describe("The old chunks that some of the added ones replace."),
      forgotten: ids.describe("The old chunks that nothing replaces."),
      unchanged: z.int(),
      redacted: results.redacted,
      revision,
    }),
    job: true,
  },
  extract: {
    role: "write",
    summary: "Have the language model draw facts from new turns.",
    input: bySession.extend({
      instructions: text(limits.queryLength).optional().describe("What to keep and how, in your own words."),
    }),
    output: z.object({
      turns: z.int().describe("How many were read."),
      added: ids.describe("The new facts."),
      changes: z
        .array(z.object({ type: z.enum(["remembered", "superseded", "forgotten"]), memory }))
        .describe("Every fact that changed, as it is after the change."),
      declined: z.array(z.object({ text: z.string(), why: z.string() })).describe("None of this is stored."),
      failures,
    }),
    job: true,
  },
  compress: {
    role: "write",
    summary: "Summarise all but the last turns of each session.",
    input: bySession.extend({ keep: z.int().min(0).default(10).describe("How many of the last turns to leave out.") }),
    output: z.object({
      turns: z.int().describe("How many were newly summarised."),
      added: ids.describe("The new summaries."),
      failures,
    }),
    job: true,
  },
  consolidate: {
    role: "read",
    summary: "Propose facts to merge.",
    input: z.strictObject({
      since: point.optional().describe("Only pairs of which one was written after this."),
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
    summary: "Replace several memories with one, all or none.",
    input: merge,
    output: results.written,
  },
  rollback: {
    role: "write",
    summary: "Make the present equal to an earlier point.",
    input: write.omit({ idempotencyKey: true }).extend({ to: point, dryRun }),
    output: z.object({
      forgotten: ids.describe("The memories that did not exist then."),
      restored: ids.describe("The memories that have changed since."),
      erased: z.int().describe("How many have been erased since, and stay so."),
      dryRun: z.boolean(),
      revision,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

export const storeLifeCycle = {
  retain: {
    role: "admin",
    summary: "Forget or erase what the retention rules select.",
    input: scope
      .extend(job.shape)
      .extend({ rules: retentionRules.optional().describe("The default is the store's own."), dryRun }),
    output: z.object({
      spaces: z.array(
        z.object({ space: z.string(), forgotten: ids, erased: ids.describe("Derived memories included.") }),
      ),
      dryRun: z.boolean(),
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;
