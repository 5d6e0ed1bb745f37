import { z } from "zod";
import { fraction, listOf, name, spaceName, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { memory, memoryState } from "../model/memory.ts";
import { snapshot } from "../model/time.ts";
import { filter } from "../recall/filter.ts";
import { weights } from "../recall/weights.ts";
import { type Declaration, degraded, limit, moment, validAt } from "./declaration.ts";

export const hit = z.object({
  memory,
  score: z.number(),
  why: z.record(z.string(), z.number()).describe("How much each ranking signal added to the score."),
  relevance: z.number().describe("From 0 to 1. Unlike the score, it can be compared between queries."),
  passage: z
    .object({ start: z.int(), end: z.int(), text: z.string() })
    .optional()
    .describe("The part of a long text that matched best. The offsets count UTF-16 code units."),
  outdatedBy: z
    .array(z.string())
    .optional()
    .describe("For a turn or summary that is no longer true: the ids of what holds instead."),
  outdatedPassages: z
    .array(z.object({ start: z.int(), end: z.int() }))
    .optional()
    .describe("The parts that are no longer true, if the rest still is."),
});
export type Hit = z.output<typeof hit>;

const traceId = z.string().optional().describe("The id of the trace, if one was asked for.");
export const recollection = z.object({ hits: z.array(hit), snapshot, degraded, trace: traceId });

export const profile = z.object({
  text: z.string(),
  memories: z.array(memory),
  omitted: z.int().describe("How many memories belong in the profile and did not fit."),
  snapshot,
});

export const context = z.object({
  text: z.string().describe("Ready for a prompt. Empty if there is nothing to show."),
  tokens: z.int(),
  memories: z.array(memory),
  snapshot,
  degraded,
  trace: traceId,
  told: z.string().optional().describe("Set if `told` was given. Pass it to the next context for the same model."),
});

const verdict = z.object({
  reason: z
    .enum([
      "given",
      "other_space",
      "later",
      "not_current",
      "filtered",
      "irrelevant",
      "outranked",
      "repeat",
      "told",
      "budget",
      "changed",
    ])
    .describe("The first step of the read that left it out."),
  message: z.string().describe("The same in words."),
  memory: memory.describe("As it was at the read, or as it is now if the read could not see it."),
  state: memoryState.optional().describe("For `not_current`: its state at the read."),
  filters: z.array(z.string()).optional().describe("For `filtered`: the options that it did not pass."),
  hit: hit.optional().describe("Its score and signals, if anything in it matched."),
  rival: hit.optional().describe("The weakest hit that was taken, or for `repeat` the one that says the same."),
});
export type Verdict = z.output<typeof verdict>;

export const explanation = z.object({
  hits: z
    .array(hit.partial({ score: true, why: true, relevance: true }))
    .describe("What the read gives now. A memory that a context has from its profile or session has no score."),
  same: z.boolean().describe("Whether those are the memories that the trace recorded, in the same order."),
  degraded,
  verdict: verdict.optional().describe("Present if an `id` was given."),
});

export const neighbourhood = z.object({
  entities: z.array(z.object({ name: z.string(), depth: z.int() })),
  memories: z.array(memory).describe("The relations that were followed, nearest first."),
  truncated: z.boolean(),
  snapshot,
});

const search = z.strictObject({
  query: text(limits.queryLength),
  ...moment,
  validAt,
  mode: z.enum(["hybrid", "keyword", "semantic"]).default("hybrid").describe("Search by keyword, meaning or both."),
  weights: weights
    .optional()
    .describe('Override the weights of ranking signals, as in `{"recency":0.2}`. 0 turns one off.'),
  minSimilarity: fraction
    .optional()
    .describe("The minimum cosine for a match by meaning. The default is the embedder's, else 0.2."),
  minRelevance: fraction.optional().describe("Leave out hits with a lower relevance, even if none remain."),
  rerank: z.boolean().default(true).describe("Use the store's reranker, if it has one."),
  trace: z.boolean().default(false).describe("Record the query and its results in the log, as a trace."),
  actor: name.optional().describe("Who is asking. Recorded in the trace."),
  requestId: name.optional().describe("Your own id for the request. Recorded in the trace."),
});

const mostHits = limit.describe("The maximum number of memories to recall.");
const recallInput = search.extend({ ...filter.shape, limit: mostHits.default(10) });
/** How many things a context's `told` keeps track of, and how long the mark of each is. */
export const TOLD = { marks: 1_000, markLength: 7 };
const told = z
  .string()
  .max(20 + TOLD.marks * (TOLD.markLength + 1))
  .regex(/^(\d+(\.[A-Za-z]*)*)?$/, "must be empty, or the `told` of an earlier context");
const contextInput = search.extend({
  ...filter.shape,
  query: search.shape.query
    .optional()
    .describe("The request. With none, it gives the profile and what was last talked about."),
  session: name.optional().describe("The current conversation. Its summary and last turns are included."),
  maxTokens: z.int().min(1).max(limits.contextTokens).default(2_000).describe("The maximum length in tokens."),
  maxChars: z.int().min(1).optional().describe("The maximum length in characters."),
  limit: mostHits.default(50),
  profiles: z
    .enum(["first", "all"])
    .optional()
    .describe("Which spaces give their whole profile and their plans. The default is the `first`."),
  told: told.optional().describe("Leave out what the model already has: the last context's `told`, or empty at first."),
  turn: name
    .optional()
    .describe(
      "The id of the stored turn that the query is taken from. It is left out, and erasing it erases the trace.",
    ),
  waitMs: z.int().min(0).optional().describe("Wait at most this long for the index and the models."),
});
export const quoting = z
  .strictObject({ session: name, references: listOf(name, limits.batch).optional() })
  .describe(
    "Like `turn`, for turns that are stored later: their session, and how each one's `id` starts. With no `references`, it is the turn that has the query's words. The trace then holds no copy of their words.",
  );
const spaces = listOf(spaceName, limits.spacesPerRecall).refine((given) => given.length > 0, "must name a space");

export const recall = {
  recall: {
    role: "read",
    summary: "Find the memories that best answer a query.",
    input: recallInput,
    output: recollection,
  },
  context: {
    role: "read",
    summary: "Get the profile, the recent turns and what a query recalls as one text for a prompt.",
    input: contextInput.extend({ quoting: quoting.optional() }),
    output: context,
  },
  profile: {
    role: "read",
    summary: "Get the space's most important memories as a short text.",
    input: z.strictObject({
      maxChars: z.int().min(1).max(limits.profileLength).default(8_000).describe("The maximum length in characters."),
      ...moment,
      validAt,
    }),
    output: profile,
  },
  related: {
    role: "read",
    summary: "Get the relations that connect an entity to others, up to `depth` hops away.",
    input: z.strictObject({
      entity: name,
      depth: z.int().min(1).max(limits.graphDepth).default(1).describe("How many hops to follow."),
      limit: limit.default(100).describe("The maximum number of relations."),
      ...moment,
      validAt,
    }),
    output: neighbourhood,
  },
} satisfies Record<string, Declaration>;

export const storeRecall = {
  recall: {
    role: "read",
    summary: "Recall from several spaces, ranked together.",
    input: recallInput.extend({ spaces }),
    output: recollection,
  },
  context: {
    role: "read",
    summary: "Get the memories for a prompt from several spaces. The profile and session come from the first.",
    input: contextInput.extend({ spaces }),
    output: context,
  },
  explain: {
    role: "read",
    summary: "Repeat a traced read with its scores, and say why it did not give a memory.",
    input: z.strictObject({
      space: spaceName.describe("The memory's space, or with no `id` one that was read."),
      trace: name.describe("The trace's id."),
      id: name.optional().describe("The memory to account for."),
    }),
    output: explanation,
    job: true,
  },
} satisfies Record<string, Declaration>;
