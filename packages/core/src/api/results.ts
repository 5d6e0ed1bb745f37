import { z } from "zod";
import { trace } from "../model/event.ts";
import { hash, revision } from "../model/fields.ts";
import { memory, memoryState } from "../model/memory.ts";
import { instant, snapshot } from "../model/time.ts";

export { proposal } from "../policy/similarity.ts";

const place = {
  revision: revision.describe("The space's revision after this write. Pass it as `asOf` or `expectedRevision`."),
  recordedAt: instant,
};

export const redacted = z.array(z.string()).optional().describe("The kinds of secret that were redacted, if any.");

export const written = z.object({
  id: z.string(),
  version: z.int(),
  ...place,
  outcome: z.enum(["created", "superseded", "unchanged", "revised", "forgotten", "reinstated"]),
  state: memoryState
    .exclude(["current", "forgotten"])
    .optional()
    .describe("Set if reads of the present do not return the memory, as when a later one already holds its key."),
  redacted,
});
export type Written = z.output<typeof written>;

export const writtenMany = z.object({ results: z.array(written), revision });

export const erasurePreview = z.object({
  memories: z
    .array(memory.pick({ id: true, kind: true, text: true }))
    .describe("The memories that would be erased. Long texts are truncated."),
  traces: z.array(z.string()).describe("The traces whose queries would be erased."),
  remains: z
    .array(
      z.object({
        type: z.enum(["reason", "query"]),
        space: z.string().optional().describe("The space that stores it, if known."),
        ids: z.array(z.string()).describe("The ids to erase in that space to remove it."),
        text: z.string().optional(),
      }),
    )
    .describe("Reasons and queries that may mention the erased memories, and that would not be erased."),
});
export type ErasurePreview = z.output<typeof erasurePreview>;

export const degraded = z
  .array(z.object({ lacks: z.enum(["index", "embeddings", "reranker"]), message: z.string() }))
  .describe("What was unavailable or not up to date for this answer. Empty if the answer is complete.");
export type Degraded = z.output<typeof degraded>;

export const erasure = z.object({
  erased: z.int().describe("How many memories were erased, derived ones included."),
  ...place,
  dryRun: z.boolean().optional(),
  preview: erasurePreview.optional().describe("Only in a dry run."),
  degraded: degraded.optional().describe("Present if the search index is down. It is purged when it is back."),
  spacesLeft: z.array(z.string()).optional().describe("The spaces under this one, which `eraseAll` did not erase."),
});
export type Erasure = z.output<typeof erasure>;

export const damaged = z
  .array(z.object({ space: z.string(), message: z.string() }))
  .optional()
  .describe("The spaces that could not be read. They are missing from this result.");
export type Damaged = NonNullable<z.output<typeof damaged>>;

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
    .describe(
      "Set on a turn or summary if a fact derived from it has since changed. Lists the ids of the current facts, if any.",
    ),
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
});

export const neighbourhood = z.object({
  entities: z.array(z.object({ name: z.string(), depth: z.int() })),
  memories: z.array(memory).describe("The relations that were followed, nearest first."),
  truncated: z.boolean(),
  snapshot,
});

const cursor = z
  .string()
  .optional()
  .describe("Present if there is another page. Pass it as `cursor`, with the same options.");

const occasion = z.object({ revision, recordedAt: instant, actor: z.string().optional() });

export const traced = occasion.extend(trace.omit({ scores: true, sealedRequest: true, share: true }).shape).extend({
  id: z.string(),
  hits: z.array(z.object({ memory, score: z.number().optional(), used: z.boolean() })),
});

const occasions = z.array(occasion.extend({ trace: z.string().optional() }));

export const usage = z.object({ retrieved: occasions, used: occasions, cursor, snapshot });

export const marked = z.object({ revision: place.revision });

export const page = z.object({
  memories: z.array(memory),
  cursor: z
    .string()
    .optional()
    .describe("Present if there is another page. Later pages are read from the same snapshot."),
  snapshot,
});

export const change = z.object({
  revision,
  recordedAt: instant,
  type: z.enum(["remembered", "revised", "superseded", "forgotten", "reinstated", "erased", "lost"]),
  actor: z.string().optional(),
  reason: z.string().optional(),
  supersedes: z.array(z.string()).optional(),
  memory: memory.optional().describe("The memory after the change. Absent for an erasure."),
  before: memory.optional().describe("With `before: true`: the memory as it was before the change."),
});
export type Change = z.output<typeof change>;

export const history = z.object({ changes: z.array(change), cursor, snapshot });

export const inspection = z.object({
  memories: z.array(
    z.object({
      id: z.string(),
      state: z
        .enum([...memoryState.options, "erased", "unknown"])
        .describe("An id is `unknown` before it is remembered, and after `eraseAll`."),
      memory: memory.optional().describe("Its last version."),
      remembered: change.omit({ type: true, memory: true, before: true }).optional().describe("Its first event."),
    }),
  ),
  snapshot,
});

const withState = z.object({ memory, state: memoryState });

export const conversation = z.object({
  turns: z.array(
    withState.extend({
      facts: z.array(withState).describe("The facts that were derived from this turn."),
      outdatedBy: hit.shape.outdatedBy,
    }),
  ),
  cursor,
  snapshot,
});

export const difference = z.object({
  added: z.array(memory),
  removed: z.array(memory),
  changed: z.array(z.object({ before: memory, after: memory })),
  hidden: z
    .array(z.object({ before: memory.optional(), after: memory }))
    .optional()
    .describe(
      "With `status: all`: memories that were written or changed in between, but are current at neither point.",
    ),
  states: z
    .record(z.string(), memoryState)
    .optional()
    .describe("With `status: all`: the state at `to` of each removed or hidden memory, by id."),
  truncated: z.boolean().describe("Whether more memories differ than `limit` allowed."),
  cursor,
  from: snapshot,
  to: snapshot,
});

export const activity = z.object({
  periods: z.array(z.object({ from: instant, to: instant, events: z.int() })),
  previous: revision.optional().describe("The revision just before the snapshot's last commit."),
  snapshot,
});

export const verification = z.object({
  space: z.string(),
  ok: z.boolean(),
  revision: revision.describe("The last event that passed verification."),
  head: hash.describe("That event's hash. Pass it to a later verify to detect a rewritten or truncated log."),
  withheld: z
    .int()
    .describe(
      "How many memories have no content and no erasure event, as in an export of a point before their erasure.",
    ),
  attested: revision.optional().describe("The revision that the attestation lists for this space, if any."),
  problem: z.object({ revision, message: z.string() }).optional(),
});
export type Verification = z.output<typeof verification>;

export const verifications = z.object({ ok: z.boolean(), spaces: z.array(verification) });
export type Verifications = z.output<typeof verifications>;

export const spaces = z.object({ spaces: z.array(z.object({ space: z.string(), revision })), cursor, damaged });

const progress = z.object({
  checkpoint: revision,
  lag: z.int().describe("How many events are waiting to be indexed."),
});

export const status = z.object({
  embedder: z.string(),
  ranking: z.int().describe("The version of the ranking, which traces record."),
  spaces: z.array(
    z.object({
      space: z.string(),
      revision,
      memories: progress,
      search: progress,
      embeddings: z.object({ lag: z.int().describe("How many memories are waiting to be embedded.") }),
    }),
  ),
  cursor,
  damaged,
});
export type Status = z.output<typeof status>;

export const imported = z.object({
  formats: z.array(z.string()),
  spaces: z.int(),
  imported: z.int().describe("How many were imported: events for an archive, memories for other formats."),
  revised: z.int().optional().describe("How many memories from an earlier import were corrected."),
  forgotten: z
    .int()
    .optional()
    .describe(
      "How many memories from an earlier import were forgotten, because the source deleted them or they were misread.",
    ),
  skipped: z.int(),
  reasons: z.array(
    z.object({
      why: z.string(),
      count: z.int(),
      first: z.string().describe("Where the first skipped item is in the source."),
    }),
  ),
  warnings: z.array(z.string()),
  redacted: z.array(z.string()).describe("The kinds of secret that were redacted."),
  dryRun: z.boolean(),
  damaged,
});
export type Imported = z.output<typeof imported>;
