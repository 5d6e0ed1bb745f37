import { z } from "zod";
import type { MemoryEvent } from "../model/event.ts";
import { fraction, hash, listOf, name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { draft, ids, memory, patch } from "../model/memory.ts";
import { messages } from "../model/message.ts";
import { point } from "../model/time.ts";
import { eventFilter } from "../recall/event-filter.ts";
import { filter, statusFilter } from "../recall/filter.ts";
import { weights } from "../recall/weights.ts";
import { audit, storeAudit } from "./audit.ts";
import {
  asOf,
  cursor,
  type Declaration,
  dryRun,
  limit,
  order,
  pageSize,
  paging,
  scope,
  timeZone,
  validAt,
  write,
  writeOne,
} from "./declaration.ts";
import { lifeCycle, storeLifeCycle } from "./life-cycle.ts";
import * as results from "./results.ts";
import { storeTokens } from "./tokens.ts";
import { attestationInput } from "./transfer.ts";

// Every operation is declared here once. Each way into Annalist validates with these schemas and takes its types from them.

const subject = z.strictObject({ id: name.optional(), key: name.optional(), asOf, timeZone });
const namesOne = ({ id, key }: z.output<typeof subject>): boolean => (id === undefined) !== (key === undefined);
const NAME_ONE = "give either an id or a key";

const search = z.strictObject({
  query: text(limits.queryLength),
  asOf,
  timeZone,
  validAt,
  mode: z.enum(["hybrid", "keyword", "semantic"]).default("hybrid"),
  weights: weights.optional().describe("Overrides the weights of ranking signals. 0 turns a signal off."),
  minSimilarity: fraction.optional().describe("The minimum cosine similarity for a semantic match."),
  minRelevance: fraction.optional().describe("Leave out hits with a lower relevance, even if none remain."),
  rerank: z.boolean().default(true).describe("Whether to use the store's reranker, if it has one."),
  trace: z.boolean().default(false).describe("Record the query and its results in the log, as a trace."),
  actor: name.optional().describe("Who is asking. Recorded in the trace."),
  requestId: name.optional().describe("Your own id for the request. Recorded in the trace."),
});
const recall = search.extend({ ...filter.shape, limit: limit.default(10) });
const context = search.extend({
  ...filter.shape,
  session: name.optional().describe("The current conversation. Its summary and last turns are included."),
  maxTokens: z.int().min(1).max(limits.contextTokens).default(2_000),
  limit: limit.default(50).describe("The maximum number of memories to recall."),
});
const sources = z.boolean().optional().describe("Do the same to the turns that the memory was derived from.");
const spaces = listOf(spaceName, limits.spacesPerRecall).refine((given) => given.length > 0, "must name a space");

/** The operations on one space. */
export const operations = {
  remember: {
    role: "write",
    summary: "Store a memory. It replaces any current memory with the same `key`, and any in `supersedes`.",
    input: writeOne.extend({ memory: draft }),
    output: results.written,
  },
  rememberMany: {
    role: "write",
    summary: "Store several memories atomically.",
    input: write.extend({ memories: listOf(draft, limits.batch) }),
    output: results.writtenMany,
  },
  observe: {
    role: "write",
    summary: "Store the turns of a conversation that its session does not have yet, atomically.",
    input: write.extend({
      session: name.default("default"),
      messages,
      restamped: z
        .boolean()
        .optional()
        .describe("Set it if a message may get a new id or time when it is sent again, as in some frameworks."),
      extract: z
        .union(
          [z.boolean(), lifeCycle.extract.input.pick({ instructions: true })],
          "must be a boolean or { instructions }",
        )
        .optional()
        .describe("Then extract facts from the session's new turns with the language model, and return them."),
    }),
    output: results.writtenMany.extend({
      skipped: z.int().describe("How many messages were skipped, such as empty ones and system prompts."),
      extracted: lifeCycle.extract.output.optional(),
    }),
  },
  revise: {
    role: "write",
    summary: "Correct a memory that was wrong.",
    input: writeOne.extend({ id: name, patch }),
    output: results.written,
  },
  forget: {
    role: "write",
    summary: "Stop using a memory, and keep its history.",
    input: writeOne.extend({ id: name, sources }),
    output: results.written,
  },
  reinstate: {
    role: "write",
    summary: "Undo a forget.",
    input: writeOne.extend({ id: name, sources }),
    output: results.written,
  },
  erase: {
    role: "admin",
    summary: "Permanently erase memories and everything derived from them.",
    input: writeOne.extend({ ids, sources, dryRun }),
    output: results.erasure,
  },
  eraseAll: {
    role: "admin",
    summary: "Permanently erase every memory of the space.",
    input: write.extend({ dryRun }),
    output: results.erasure,
  },
  markUsed: {
    role: "write",
    summary: "Record that the agent used memories, which then rank a little higher.",
    input: write.extend({ ids, trace: name.optional().describe("The trace of the read that returned them.") }),
    output: results.marked,
  },

  get: {
    role: "read",
    summary: "Get one memory, by id or by key.",
    input: subject.extend({ validAt }).refine(namesOne, NAME_ONE),
    output: z.object({ memory: memory.optional() }),
  },
  inspect: {
    role: "read",
    summary: "Get memories by id with their state, such as current, forgotten or erased, and their first event.",
    input: z.strictObject({ ids, asOf, timeZone, validAt }),
    output: results.inspection,
  },
  list: {
    role: "read",
    summary: "List the memories that are current now, or were at another time, a page at a time.",
    input: filter.extend({
      asOf,
      timeZone,
      validAt,
      status: statusFilter,
      order: order.describe("Which come first, by when they were remembered."),
      limit: pageSize.default(100),
      cursor,
    }),
    output: results.page,
  },
  history: {
    role: "read",
    summary: "List every change to a memory or a key.",
    input: subject
      .extend({ order, ...paging, before: z.boolean().optional().describe("Include the version before each change.") })
      .refine(namesOne, NAME_ONE),
    output: results.history,
  },
  diff: {
    role: "read",
    summary: "Compare the memories at two revisions or times.",
    input: z.strictObject({
      from: point,
      to: point.optional(),
      timeZone,
      validAt,
      status: z.literal("all").optional().describe("Also report memories that are current at neither point."),
      limit: pageSize.optional().describe("Return only this many of the memories that differ, the newest ones."),
      cursor,
    }),
    output: results.difference,
  },
  activity: {
    role: "read",
    summary: "Get a histogram of the space's events over time.",
    input: z.strictObject({
      periods: z
        .int()
        .min(0)
        .max(limits.batch)
        .default(100)
        .describe("The maximum number of equal periods to count in. With 0, only the snapshot is returned."),
      asOf,
      timeZone,
    }),
    output: results.activity,
  },
  recall: {
    role: "read",
    summary: "Find the memories that best answer a query.",
    input: recall,
    output: results.recollection,
  },
  context: {
    role: "read",
    summary: "Get the memories for a prompt as one text, within a token budget.",
    input: context,
    output: results.context,
  },
  profile: {
    role: "read",
    summary: "Get the space's most important memories.",
    input: z.strictObject({
      maxChars: z.int().min(1).max(limits.profileLength).default(8_000),
      asOf,
      timeZone,
      validAt,
    }),
    output: results.profile,
  },
  related: {
    role: "read",
    summary: "Get the relations that connect an entity to others, up to `depth` hops away.",
    input: z.strictObject({
      entity: name,
      depth: z.int().min(1).max(limits.graphDepth).default(1),
      limit: limit.default(100),
      asOf,
      timeZone,
      validAt,
    }),
    output: results.neighbourhood,
  },
  trace: {
    role: "read",
    summary: "Get the query and the results of a read that was recorded with `trace: true`.",
    input: z.strictObject({ id: name, asOf, timeZone }),
    output: results.traced,
  },
  usage: {
    role: "read",
    summary: "List when traced reads returned a memory, and when it was marked as used.",
    input: z.strictObject({ id: name, asOf, timeZone, order, ...paging }),
    output: results.usage,
  },
  verify: {
    role: "read",
    summary: "Check the space's hash chain for damage or tampering.",
    input: z.strictObject({ head: hash.optional(), asOf, timeZone }),
    output: results.verification,
    job: true,
  },
  ...lifeCycle,
  ...audit,
} satisfies Record<string, Declaration>;

/** The operations on a whole store. */
export const storeOperations = {
  recall: {
    role: "read",
    summary: "Recall from several spaces, ranked together.",
    input: recall.extend({ spaces }),
    output: results.recollection,
  },
  context: {
    role: "read",
    summary: "Get the memories for a prompt from several spaces. The profile and session come from the first.",
    input: context.extend({ spaces }),
    output: results.context,
  },
  spaces: {
    role: "read",
    summary: "List the spaces.",
    input: scope.extend({
      suffix: name.optional().describe("Only names that end in these whole segments, such as `user:ana`."),
      contains: name.optional().describe("Only names that contain this text, ignoring case."),
      ...paging,
    }),
    output: results.spaces,
  },
  status: {
    role: "read",
    summary: "Get each space's revision, and how much is waiting to be indexed.",
    input: scope.extend(paging),
    output: results.status,
  },
  catchUp: {
    role: "write",
    summary: "Index and embed everything that is waiting, and return when that is done.",
    input: scope,
    output: results.status,
    job: true,
  },
  rebuild: {
    role: "admin",
    summary: "Rebuild the read models (the memories and the search index) from the log.",
    input: scope,
    output: results.status,
    job: true,
  },
  verify: {
    role: "read",
    summary: "Check each space's hash chain for damage or tampering, optionally against an attestation.",
    input: scope.extend(attestationInput.shape),
    output: results.verifications,
    job: true,
  },
  ...storeLifeCycle,
  ...storeAudit,
  ...storeTokens,
} satisfies Record<string, Declaration>;

export const eventsInput = z
  .strictObject({
    after: revision.default(0).describe("Start after this revision."),
    follow: z.boolean().default(false).describe("Keep waiting for new events."),
    asOf,
    timeZone,
    signal: z.instanceof(AbortSignal).optional(),
  })
  .refine(({ follow, asOf }) => !follow || asOf === undefined, { path: ["asOf"], error: "cannot be used with follow" });

export const storeEventsInput = eventFilter.extend({
  prefix: scope.shape.prefix,
  after: text(limits.positionLength).optional().describe("Start after the event with this `position`."),
  timeZone,
  follow: eventsInput.shape.follow,
  signal: eventsInput.shape.signal,
});

export type Operations = typeof operations;
export type StoreOperations = typeof storeOperations;

/** What a caller passes to an operation. */
export type Input<Name extends keyof Operations> = z.input<Operations[Name]["input"]>;
/** The same, once validated. */
export type Request<Name extends keyof Operations> = z.output<Operations[Name]["input"]>;
export type Output<Name extends keyof Operations> = z.output<Operations[Name]["output"]>;

export type StoreInput<Name extends keyof StoreOperations> = z.input<StoreOperations[Name]["input"]>;
export type StoreRequest<Name extends keyof StoreOperations> = z.output<StoreOperations[Name]["input"]>;
export type StoreOutput<Name extends keyof StoreOperations> = z.output<StoreOperations[Name]["output"]>;

export type EventsOptions = z.input<typeof eventsInput>;
export type StoreEventsOptions = z.input<typeof storeEventsInput>;

/** An event in a feed of many spaces. Its `position` is only for passing back as `after`, to the same store. */
export type StoreEvent = MemoryEvent & { position: string };
