import { z } from "zod";
import { eventType } from "../model/event.ts";
import { revision, spaceName } from "../model/fields.ts";
import { ids } from "../model/memory.ts";
import {
  alone,
  byKey,
  type Declaration,
  damaged,
  degraded,
  dryRun,
  idList,
  job,
  sources,
  write,
  writeOne,
} from "./declaration.ts";
import { occasion, preview, written } from "./memories.ts";

const remnant = z.object({
  type: z.enum(["reason", "query"]),
  space: z.string().optional().describe("The space that stores it, if known."),
  ids: z.array(z.string()).describe("The ids to erase in that space to remove it."),
  text: z.string().optional(),
});
export const erasurePreview = preview.extend({
  traces: z.array(z.string()).describe("The traces whose queries would be erased."),
  remains: z
    .array(remnant)
    .describe("Reasons and queries that may mention the erased memories, and that would not be erased."),
});
export type ErasurePreview = z.output<typeof erasurePreview>;

export const erasure = z.object({
  erased: z.int().describe("How many memories were erased, derived ones included."),
  ...written.pick({ revision: true, recordedAt: true }).shape,
  forgotten: idList
    .optional()
    .describe("The turns that may have its words in no known passage, and so were only forgotten."),
  shortened: idList.optional().describe("The turns that lost a passage, by the ids that they have now."),
  dryRun: z.boolean().optional(),
  preview: erasurePreview.optional().describe("Only in a dry run."),
  degraded: degraded.optional().describe("Present if the search index is down. It is purged when it is back."),
  pseudonym: z.string().optional().describe("After `eraseAll`: the name under which the space's record is listed."),
  remains: z
    .object({
      space: z.string(),
      sessions: z.array(z.string()),
      actors: z.array(z.string()),
      idempotencyKeys: z.int().describe("How many hashes stay that could confirm a guess at such a key."),
      sharedReads: z
        .array(z.object({ trace: z.string(), actor: z.string().optional(), requestId: z.string().optional() }))
        .describe("Traced reads that also covered other spaces. Those keep these names until they are erased too."),
    })
    .partial()
    .optional()
    .describe("For `eraseAll`: the names that stay. All but `sharedReads` come from releases up to 9fdb9eb."),
  tokensLeft: z
    .array(z.string())
    .optional()
    .describe("Tokens of earlier releases whose scope still names the space. Revoke them, and run `eraseAll` again."),
  spacesLeft: z.array(z.string()).optional().describe("The spaces under this one, which `eraseAll` did not erase."),
});
export type Erasure = z.output<typeof erasure>;

const loss = occasion.extend({ id: z.string(), type: eventType });
const erasedSpace = erasure
  .pick({
    erased: true,
    revision: true,
    preview: true,
    degraded: true,
    pseudonym: true,
    remains: true,
    tokensLeft: true,
  })
  .extend({ space: z.string() });

export const erasing = {
  erase: {
    role: "admin",
    summary: "Permanently erase memories, their passages and all that came of them.",
    input: writeOne
      .extend({
        ids: ids.optional().describe("Several memories, as a list in place of the id."),
        key: byKey,
        sources,
        alone,
        dryRun,
      })
      .refine(({ ids, key }) => (ids === undefined) !== (key === undefined), "give either ids or a key"),
    output: erasure,
  },
  eraseAll: {
    role: "admin",
    summary: "Permanently erase every memory of the space, and its name, but not the spaces under it.",
    input: write.extend({ dryRun }),
    output: erasure,
  },
  repair: {
    role: "admin",
    summary: "Make a space usable after encryption keys were lost. Their content is gone until they turn up.",
    input: job.extend({ dryRun }),
    output: z.object({
      lost: z.array(loss).describe("For each missing key, the first event that was encrypted with it."),
      revision,
      dryRun: z.boolean(),
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;

export const storeErasing = {
  eraseAll: {
    role: "admin",
    summary: "Permanently erase every memory of a space and of all the spaces under it.",
    input: job.extend({ prefix: spaceName, dryRun }),
    output: z.object({ erased: erasure.shape.erased, spaces: z.array(erasedSpace), dryRun: z.boolean(), damaged }),
    job: true,
  },
} satisfies Record<string, Declaration>;
