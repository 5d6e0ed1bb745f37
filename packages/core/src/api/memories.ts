import { z } from "zod";
import { listOf, name, revision, text } from "../model/fields.ts";
import { json } from "../model/json.ts";
import { limits } from "../model/limits.ts";
import { content, draft, ids, memory, memoryState, patch } from "../model/memory.ts";
import { instant, point, snapshot } from "../model/time.ts";
import { filter, statusFilter } from "../recall/filter.ts";
import {
  alone,
  byKey,
  cursor,
  type Declaration,
  idList,
  job,
  moment,
  nextCursor,
  order,
  pageSize,
  paging,
  sources,
  timeZone,
  validAt,
  write,
  writeOne,
} from "./declaration.ts";
import { hit } from "./recall.ts";

export const redacted = z.array(z.string()).optional().describe("The kinds of secret that were redacted, if any.");
export const written = z.object({
  id: z.string(),
  version: z.int(),
  revision: revision.describe("The space's revision after this write. Pass it as `asOf` or `expectedRevision`."),
  recordedAt: instant,
  outcome: z.enum(["created", "superseded", "unchanged", "revised", "forgotten", "reinstated", "rejected"]),
  state: memoryState
    .exclude(["current", "forgotten"])
    .optional()
    .describe("Set if the memory is not current, as when a later one already holds its key."),
  redacted,
});
export type Written = z.output<typeof written>;

export const preview = z.object({
  memories: z
    .array(memory.pick({ id: true, kind: true, text: true }))
    .describe("The memories that would go whole. Long texts are truncated."),
  passages: z
    .array(z.object({ turn: z.string(), text: z.string(), erased: z.boolean() }))
    .optional()
    .describe("The passages that turns would lose. One that is not `erased` would be forgotten."),
});
export type Preview = z.output<typeof preview>;

export const forgetting = written.extend({
  forgotten: idList.optional().describe("The other memories that were forgotten with it."),
  shortened: idList.optional().describe("The turns that lost a passage."),
  dryRun: z.boolean().optional(),
  preview: preview.optional().describe("Only in a dry run."),
});
export const reinstatement = written.extend({
  reinstated: idList.optional().describe("The other memories that came back with it, or whose passages did."),
});

export const rejection = written.extend({
  restored: idList.optional().describe("The memories that it had replaced, and that hold again in its place."),
});

export const writtenMany = z.object({ results: z.array(written), revision });

export const page = z.object({ memories: z.array(memory), cursor: nextCursor, snapshot });

export const occasion = z.object({ revision, recordedAt: instant, actor: z.string().optional() });
export const change = occasion.extend({
  type: z.enum([
    "remembered",
    "revised",
    "superseded",
    "forgotten",
    "shortened",
    "reinstated",
    "rejected",
    "restored",
    "erased",
    "lost",
  ]),
  reason: z.string().optional(),
  supersedes: z.array(z.string()).optional(),
  passages: z
    .array(z.object({ turn: z.string(), text: z.string() }))
    .optional()
    .describe("The words that caused it, unless they have been forgotten or erased."),
  model: z.string().optional().describe("The language model that extracted the fact."),
  instructionsVersion: z.string().optional().describe("A hash of the instructions that the model had."),
  restored: idList.optional().describe("For a rejection: the memories that hold again in its place."),
  memory: memory.optional().describe("The memory after the change. Absent for an erasure."),
  before: memory.optional().describe("With `before: true`: the memory as it was before the change."),
});
export type Change = z.output<typeof change>;

export const history = z.object({ changes: z.array(change), cursor: nextCursor, snapshot });

const inspected = z.object({
  id: z.string(),
  state: z
    .enum([...memoryState.options, "erased", "unknown"])
    .describe("An id is `unknown` before it is remembered, and after `eraseAll`."),
  memory: memory.optional().describe("Its last version."),
  remembered: change
    .pick({ revision: true, recordedAt: true, actor: true, reason: true, supersedes: true })
    .optional()
    .describe("Its first event."),
  ...hit.pick({ outdatedBy: true, outdatedPassages: true }).shape,
  rejected: z.literal(true).optional().describe("Set if it is forgotten as a fact that was wrong."),
  forgottenPassages: z.array(z.string()).optional().describe("The words that a turn has lost, and could get back."),
});
export const inspection = z.object({ memories: z.array(inspected), snapshot });

export const difference = z.object({
  added: z.array(memory),
  removed: z.array(memory),
  changed: z.array(z.object({ before: memory, after: memory })),
  corrected: z
    .array(z.object({ before: memory, after: memory }))
    .optional()
    .describe("Those of the removed memories whose content changed in between."),
  hidden: z
    .array(z.object({ before: memory.optional(), after: memory }))
    .optional()
    .describe("With `status: all`: memories that were written in between, but are current at neither point."),
  states: z
    .record(z.string(), memoryState)
    .optional()
    .describe("With `status: all`: the state at `to` of each removed or hidden memory, by id."),
  truncated: z.boolean().describe("Whether more memories differ than `limit` allowed."),
  cursor: nextCursor,
  from: snapshot,
  to: snapshot,
});

export const activity = z.object({
  periods: z.array(z.object({ from: instant, to: instant, events: z.int() })),
  previous: revision.optional().describe("The revision just before the snapshot's last commit."),
  snapshot,
});

const subject = z.strictObject({
  id: name.optional(),
  key: name.optional().describe("Look the memory up by key instead of by id."),
  ...moment,
});
const namesOne = ({ id, key }: { id?: string; key?: string }): boolean => (id === undefined) !== (key === undefined);
const NAME_ONE = "give either an id or a key";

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

export const memories = {
  remember: {
    role: "write",
    summary: "Store a memory. It replaces any current memory with the same `key`, and any in `supersedes`.",
    input: writeOne.extend({ memory: draft.describe("What to store.") }),
    output: written,
  },
  rememberMany: {
    role: "write",
    summary: "Store several memories atomically.",
    input: write.extend({ memories: listOf(draft, limits.batch).describe("What to store, in order.") }),
    output: writtenMany,
  },
  revise: {
    role: "write",
    summary: "Correct a memory that was wrong.",
    input: writeOne.extend({
      id: name,
      patch: patch.describe("The fields to replace, except `key`. `null` removes one."),
      dryRun: z.boolean().optional().describe("Check it, and write nothing."),
    }),
    output: written.extend({ dryRun: z.boolean().optional() }),
  },
  forget: {
    role: "write",
    summary: "Stop using a memory, its passage and all that came of it, and keep their history.",
    input: writeOne
      .extend({
        id: name.optional(),
        key: byKey,
        sources,
        alone,
        dryRun: z.boolean().optional().describe("Report all that it would take, and write nothing."),
      })
      .refine(namesOne, NAME_ONE),
    output: forgetting,
  },
  reinstate: {
    role: "write",
    summary: "Undo a forget, with all that it took.",
    input: writeOne.extend({ id: name.optional(), key: byKey, sources }).refine(namesOne, NAME_ONE),
    output: reinstatement,
  },
  reject: {
    role: "write",
    summary: "Reject a fact that was wrong, and make what it replaced current again. Its turns keep their words.",
    input: writeOne
      .extend({ id: name.optional(), key: name.optional().describe("Reject the current fact with this key.") })
      .refine(namesOne, NAME_ONE),
    output: rejection,
  },
  merge: {
    role: "write",
    summary: "Replace several memories with one, atomically.",
    input: merge,
    output: written,
  },
  saveCheckpoint: {
    role: "write",
    summary: "Save a JSON value under a key, such as an agent's state.",
    input: write.extend({
      key: name,
      value: json,
      session: name.optional().describe("The session it belongs to."),
      expectedVersion: z
        .int()
        .min(0)
        .optional()
        .describe("Fail with `conflict` unless the checkpoint is at this version. 0 means that it must not exist yet."),
    }),
    output: written,
  },
  loadCheckpoint: {
    role: "read",
    summary: "Get the checkpoint under a key, with its value and version.",
    input: z.strictObject({ key: name, ...moment }),
    output: z.object({ memory: memory.optional() }),
  },
  addDocument: {
    role: "write",
    summary: "Store a document as chunks. When it is added again, only the changed chunks are written.",
    input: job.extend(content.pick({ tags: true, metadata: true, source: true }).shape).extend({
      name: name.describe("The document's name, such as its path or URL. Adding it again replaces the document."),
      text: text(limits.documentLength),
      format: z.enum(["markdown", "text"]).default("markdown").describe("How to split it into chunks."),
    }),
    output: z.object({
      added: idList,
      superseded: idList.describe("The old chunks that new ones replaced."),
      forgotten: idList.describe("The old chunks that are no longer in the document."),
      unchanged: z.int(),
      erased: z.int().optional().describe("How many chunks were left out because they have been erased."),
      redacted,
      revision,
    }),
    job: true,
  },
  get: {
    role: "read",
    summary: "Get a key's current memory, or a memory by id even if it is superseded.",
    input: subject.extend({ validAt }).refine(namesOne, NAME_ONE),
    output: z.object({ memory: memory.optional() }),
  },
  inspect: {
    role: "read",
    summary: "Get memories by id with their state, such as current, forgotten or erased, and their first event.",
    input: z.strictObject({
      ids,
      ...moment,
      validAt,
      marks: z
        .boolean()
        .optional()
        .describe("Also say what in each turn or summary is outdated or forgotten, and which facts are rejected."),
    }),
    output: inspection,
  },
  list: {
    role: "read",
    summary: "List the memories that are current now, or were at another time.",
    input: filter
      .extend({
        ...moment,
        validAt,
        endedOn: z.iso.date().optional().describe("List what stopped being true in the course of this day instead."),
        status: statusFilter,
        order: order.describe("Which come first, by when they were remembered."),
        limit: pageSize.default(100),
        cursor,
      })
      .refine(({ endedOn, validAt, status }) => !endedOn || !(validAt ?? status), {
        path: ["endedOn"],
        error: "cannot be used with validAt or status",
      }),
    output: page,
  },
  history: {
    role: "read",
    summary: "List every change to a memory or a key.",
    input: subject
      .extend({ order, ...paging, before: z.boolean().optional().describe("Include the version before each change.") })
      .refine(namesOne, NAME_ONE),
    output: history,
  },
  diff: {
    role: "read",
    summary: "Compare the memories at two revisions or times. Pages start with the newest memory.",
    input: z.strictObject({
      from: point.describe("The earlier point."),
      to: point.optional().describe("The later point. The default is now."),
      timeZone,
      validAt,
      status: z.literal("all").optional().describe("Also report memories that are current at neither point."),
      ...paging,
    }),
    output: difference,
  },
  activity: {
    role: "read",
    summary: "Get a histogram of the space's events over time.",
    input: z.strictObject({
      periods: z
        .int()
        .min(1)
        .max(limits.batch)
        .default(100)
        .describe("The maximum number of equal periods to count in."),
      ...moment,
    }),
    output: activity,
  },
  snapshot: {
    role: "read",
    summary: "Get the space's present point, or the one that `asOf` names, so that several reads can share it.",
    input: z.strictObject(moment),
    output: snapshot,
  },
} satisfies Record<string, Declaration>;
