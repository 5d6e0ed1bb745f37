import { z } from "zod";
import type { MemoryEvent } from "../model/event.ts";
import { fraction, hash, listOf, name, revision, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { draft, ids, memory, patch } from "../model/memory.ts";
import { message } from "../model/message.ts";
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
  validAt,
  write,
  writeOne,
} from "./declaration.ts";
import { lifeCycle, storeLifeCycle } from "./life-cycle.ts";
import * as results from "./results.ts";
import { attestationInput } from "./transfer.ts";

// Every operation is declared here once. Each way into Annalist validates with these schemas and takes its types from them.

const subject = z.strictObject({ id: name.optional(), key: name.optional(), asOf });
const namesOne = ({ id, key }: z.output<typeof subject>): boolean => (id === undefined) !== (key === undefined);
const NAME_ONE = "give either an id or a key";

const search = z.strictObject({
  query: text(limits.queryLength),
  asOf,
  validAt,
  mode: z.enum(["hybrid", "keyword", "semantic"]).default("hybrid"),
  weights: weights.optional().describe("Replaces the default weights of some signals. 0 turns one off."),
  minSimilarity: fraction.optional().describe("The cosine that a memory must pass to match by meaning."),
  minRelevance: fraction.optional().describe("Leaves out hits with a lower relevance, even if that leaves none."),
  rerank: z.boolean().default(true).describe("Whether to use the store's reranker, if it has one."),
  trace: z.boolean().default(false).describe("Record the query and what it returned in the log."),
  actor: name.optional().describe("Who is asking, for the trace."),
  requestId: name.optional().describe("Your own id for the request that this read serves, for the trace."),
});
const recall = search.extend({ ...filter.shape, limit: limit.default(10) });
const context = search.extend({
  ...filter.shape,
  session: name.optional().describe("The conversation under way, whose summary and last turns are included."),
  maxTokens: z.int().min(1).max(limits.contextTokens).default(2_000),
  limit: limit.default(50).describe("How many memories to recall at most."),
});
const sources = z.boolean().optional().describe("Also the turns that it was derived from.");
const spaces = listOf(spaceName, limits.spacesPerRecall).refine((given) => given.length > 0, "must name a space");

/** The operations on one space. */
export const operations = {
  remember: {
    role: "write",
    summary: "Store a memory. On a used key, or with supersedes, it ends the one it replaces.",
    input: writeOne.extend({ memory: draft }),
    output: results.written,
  },
  rememberMany: {
    role: "write",
    summary: "Store several memories, all or none.",
    input: write.extend({ memories: listOf(draft, limits.batch) }),
    output: results.writtenMany,
  },
  observe: {
    role: "write",
    summary: "Store a conversation's turns, all or none.",
    input: write.extend({
      session: name.default("default"),
      messages: listOf(message, limits.batch),
      extract: z
        .union(
          [z.boolean(), lifeCycle.extract.input.pick({ instructions: true })],
          "must be a boolean or { instructions }",
        )
        .optional()
        .describe("Then have the language model read the session's new turns, and wait for the facts."),
    }),
    output: results.writtenMany.extend({
      skipped: z.int().describe("How many messages had nothing to keep."),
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
    summary: "Destroy memories and all that was derived from them.",
    input: writeOne.extend({ ids, sources, dryRun }),
    output: results.erasure,
  },
  eraseAll: {
    role: "admin",
    summary: "Destroy every memory of the space.",
    input: write.extend({ dryRun }),
    output: results.erasure,
  },
  markUsed: {
    role: "write",
    summary: "Record that the agent relied on memories.",
    input: write.extend({ ids, trace: name.optional().describe("The trace of the read that supplied them.") }),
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
    summary:
      "Get memories by id, whatever has become of them, with whether each shows and when it was first remembered.",
    input: z.strictObject({ ids, asOf, validAt }),
    output: results.inspection,
  },
  list: {
    role: "read",
    summary: "List the memories that hold at a moment, a page at a time.",
    input: filter.extend({
      asOf,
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
      .extend({ order, ...paging, before: z.boolean().optional().describe("Add the version before each change.") })
      .refine(namesOne, NAME_ONE),
    output: results.history,
  },
  diff: {
    role: "read",
    summary: "Compare the memories at two points.",
    input: z.strictObject({
      from: point,
      to: point.optional(),
      validAt,
      status: z.literal("all").optional().describe("Also report changes to memories that neither point shows."),
      limit: pageSize.optional().describe("Only this many of the memories that differ: the newest."),
      cursor,
    }),
    output: results.difference,
  },
  activity: {
    role: "read",
    summary: "Count the events in equal periods, from the first to the last.",
    input: z.strictObject({
      periods: z
        .int()
        .min(0)
        .max(limits.batch)
        .default(100)
        .describe("How many at most. With 0, it gives only the snapshot."),
      asOf,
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
    summary: "Pack memories for a prompt, within a token budget.",
    input: context,
    output: results.context,
  },
  profile: {
    role: "read",
    summary: "Get the space's most important memories.",
    input: z.strictObject({ maxChars: z.int().min(1).max(limits.profileLength).default(8_000), asOf, validAt }),
    output: results.profile,
  },
  related: {
    role: "read",
    summary: "Walk the relations around an entity.",
    input: z.strictObject({
      entity: name,
      depth: z.int().min(1).max(limits.graphDepth).default(1),
      limit: limit.default(100),
      asOf,
      validAt,
    }),
    output: results.neighbourhood,
  },
  trace: {
    role: "read",
    summary: "Show what a traced read was asked and what it returned.",
    input: z.strictObject({ id: name, asOf }),
    output: results.traced,
  },
  usage: {
    role: "read",
    summary: "Show when a memory was retrieved and used.",
    input: z.strictObject({ id: name, asOf, order, ...paging }),
    output: results.usage,
  },
  verify: {
    role: "read",
    summary: "Check the hash chain.",
    input: z.strictObject({ head: hash.optional(), asOf }),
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
    summary: "Pack the first space's profile and session, and what all of them recall.",
    input: context.extend({ spaces }),
    output: results.context,
  },
  spaces: {
    role: "read",
    summary: "List the spaces.",
    input: scope.extend({
      suffix: name.optional().describe("Only those whose names end in these whole segments."),
      contains: name.optional().describe("Only those with this in their names, in any case."),
      ...paging,
    }),
    output: results.spaces,
  },
  status: {
    role: "read",
    summary: "Show each space's revision and lag.",
    input: scope.extend(paging),
    output: results.status,
  },
  catchUp: {
    role: "write",
    summary: "Wait until all that was written is indexed.",
    input: scope,
    output: results.status,
    job: true,
  },
  rebuild: {
    role: "admin",
    summary: "Build the read models anew from the log.",
    input: scope,
    output: results.status,
    job: true,
  },
  verify: {
    role: "read",
    summary: "Check the hash chain of each space, and perhaps that it still holds what an attestation lists.",
    input: scope.extend(attestationInput.shape),
    output: results.verifications,
    job: true,
  },
  ...storeLifeCycle,
  ...storeAudit,
} satisfies Record<string, Declaration>;

export const eventsInput = z
  .strictObject({
    after: revision.default(0).describe("Start after this revision."),
    follow: z.boolean().default(false).describe("Keep waiting for new events."),
    asOf,
    signal: z.instanceof(AbortSignal).optional(),
  })
  .refine(({ follow, asOf }) => !follow || asOf === undefined, { path: ["asOf"], error: "cannot be used with follow" });

export const storeEventsInput = eventFilter.extend({
  prefix: scope.shape.prefix,
  after: text(limits.positionLength).optional().describe("Start after the event with this `position`."),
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
