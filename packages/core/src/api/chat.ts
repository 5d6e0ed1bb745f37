import { z } from "zod";
import { messages } from "../chat/message.ts";
import { name, revision, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { memory, memoryState } from "../model/memory.ts";
import { instant, snapshot } from "../model/time.ts";
import {
  cursor,
  type Declaration,
  degraded,
  idList,
  job,
  limit,
  moment,
  nextCursor,
  pageSize,
  write,
} from "./declaration.ts";
import { writtenMany } from "./memories.ts";
import { hit } from "./recall.ts";

export const DEFAULT_SESSION = "default";

const withState = z.object({ memory, state: memoryState });
const turn = withState.extend({
  facts: z.array(withState).describe("The facts that were derived from this turn."),
  outdatedBy: hit.shape.outdatedBy,
  outdatedPassages: hit.shape.outdatedPassages,
});
export const conversation = z.object({
  turns: z.array(turn),
  cursor: nextCursor,
  snapshot,
  degraded: degraded.optional().describe("Present if the search index is down, so that no turn is marked as outdated."),
});

const bySession = job.extend({ session: name.optional().describe("Only this session. The default is every session.") });
const failure = z.object({
  session: z.string(),
  message: z.string(),
  turn: z.string().optional().describe("Set if the model refused this turn. Later runs pass over it."),
  outage: z.literal(true).optional().describe("Set if the model was unavailable, which ended the run."),
});
const failures = z
  .array(failure)
  .describe("The sessions for which the language model failed. Nothing is lost, and the next run tries again.");

const instructions = text(limits.queryLength)
  .optional()
  .describe("Extra instructions for the model, such as which facts to keep.");
const replaces = z
  .enum(["extracted", "any"])
  .optional()
  .describe("Which facts may be superseded. The default is only those that were `extracted`.");
const conflict = z.string().optional().describe("The fact that it would have replaced, which extraction did not make.");
export const extraction = z.object({
  turns: z.int().describe("How many turns were read."),
  added: idList.describe("The new facts."),
  changes: z
    .array(z.object({ type: z.enum(["remembered", "superseded", "forgotten"]), memory }))
    .describe("Every fact that changed, as it is after the change."),
  declined: z
    .array(z.object({ text: z.string(), why: z.string(), conflict }))
    .describe("What was considered and rejected, with the reason. None of it is stored."),
  failures,
});

export type Extraction = z.output<typeof extraction>;

export const replay = extraction.pick({ turns: true, declined: true }).extend({
  added: z.array(memory).describe("The facts that only the new reading has."),
  changed: z
    .array(z.object({ before: memory, after: memory }))
    .describe("The facts that it states differently, and those that it gives another end."),
  dropped: z.array(memory).describe("The facts that only the earlier reading had."),
  failures: failures.describe("After any failure but a refused `turn`, nothing is written."),
  dryRun: z.boolean(),
  answers: z.string().optional().describe("From a dry run: pass it on to adopt this very reading."),
  revision,
});
export type Replay = z.output<typeof replay>;

export const obeyedRequest = z.object({
  id: z.string().describe("The turn that asked. To `reinstate` it undoes all that it took."),
  outcome: z
    .enum(["forgotten", "unclear", "too_broad"])
    .describe("`unclear` if something that it names was not found, and `too_broad` if it names too much to forget."),
  forgotten: idList.describe("The memories that were forgotten whole, which may include the request and its reply."),
  shortened: idList.describe("The turns that lost a passage."),
  pinned: idList.optional().describe("The memories that it names, and that stay because they are pinned."),
});
export type ObeyedRequest = z.output<typeof obeyedRequest>;

export const chat = {
  observe: {
    role: "write",
    summary: "Store the messages of a chat that its session does not have yet, as turns.",
    input: write.extend({
      session: name.default(DEFAULT_SESSION).describe("The conversation."),
      messages: messages.describe("The whole chat, or only its new messages."),
      restamped: z.boolean().optional().describe("Set it if a message gets a new id or time when it is sent again."),
      extract: z
        .union(
          [z.boolean(), z.strictObject({ instructions, replaces })],
          "must be a boolean or { instructions, replaces }",
        )
        .optional()
        .describe("Then extract facts from the session's new turns with the language model, and return them."),
    }),
    output: writtenMany.extend({
      skipped: z.int().describe("How many messages were skipped, such as empty ones and system prompts."),
      requests: z
        .array(obeyedRequest)
        .optional()
        .describe("What came of each new turn that asked to forget. To `reinstate` its `id` undoes it."),
      extracted: extraction.optional(),
    }),
  },
  turns: {
    role: "read",
    summary: "Get a session's last turns, oldest first.",
    input: z.strictObject({
      session: name,
      limit: limit
        .optional()
        .describe("The maximum number of turns. The default is 20, or as many as fit `maxTokens`."),
      maxTokens: z.int().min(1).max(limits.contextTokens).optional().describe("The maximum total length in tokens."),
      ...moment,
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
    input: z.strictObject({ session: name, ...moment, limit: pageSize.max(limits.batch).default(100), cursor }),
    output: conversation,
  },
  lastEdit: {
    role: "read",
    summary: "Find when a session last lost a turn or a passage, or got one back.",
    input: z.strictObject({
      session: name,
      exceptReason: name.optional().describe("Pass over the turns that were forgotten with this reason."),
    }),
    output: z.object({ revision: revision.describe("0 if that has not happened since its first turn that is left.") }),
  },
  sessions: {
    role: "read",
    summary: "List the sessions, the most recently active first.",
    input: z.strictObject({
      ...moment,
      status: z.literal("all").optional().describe("Also count forgotten and expired turns."),
    }),
    output: z.object({
      sessions: z.array(z.object({ session: z.string(), turns: z.int(), firstAt: instant, lastAt: instant })),
      snapshot,
    }),
  },
  extract: {
    role: "write",
    summary: "Extract facts from new conversation turns with the language model.",
    input: bySession
      .extend({
        instructions,
        replaces,
        again: z.boolean().optional().describe("Read the turns that were read before too, and replace their facts."),
        dryRun: z.boolean().optional().describe("With `again`: report what would change, and write nothing."),
        answers: z.string().optional().describe("With `again`: use a dry run's answers, and do not ask the model."),
      })
      .refine(({ again, answers }) => again || answers === undefined, { path: ["answers"], error: "needs `again`" })
      .refine(({ again, dryRun }) => again || !dryRun, { path: ["dryRun"], error: "needs `again`" }),
    output: z.union([replay, extraction]),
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
      added: idList.describe("The new summaries."),
      failures,
    }),
    job: true,
  },
} satisfies Record<string, Declaration>;
