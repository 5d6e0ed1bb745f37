import { pathsChangedBy } from "@annalist/core";
import { z } from "zod";
import { maybe, words } from "../import/field-schemas.ts";
import { HARNESS, partsOf, type Step, SUB_AGENT, type TranscriptFormat, textIn, time } from "./format.ts";

const flag = maybe(z.boolean());
const parts = partsOf({
  type: words,
  id: words,
  name: words,
  input: z.unknown().optional(),
  tool_use_id: words,
  is_error: flag,
});
/** Names the sender of a message that is not the user's. */
const origin = maybe(z.object({ from: words }));
const line = z.object({
  type: z.enum(["user", "assistant", "attachment"]),
  uuid: words,
  sessionId: words,
  /** In a fork, these name the session that a line was copied from. Only a reply has the first. */
  requestSessionId: words,
  forkedFrom: maybe(z.object({ sessionId: words })),
  cwd: words,
  timestamp: time,
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  origin,
  message: maybe(z.object({ id: words, model: words, stop_reason: words, content: parts })),
  /** What the user typed while the agent was at work. */
  attachment: maybe(z.object({ type: z.literal("queued_command"), prompt: parts, origin })),
});

/** A command that never reached the model, such as /clear. One that did starts with another tag. */
const LOCAL_COMMAND = /^\s*(?:<(?:command-name|local-command-\w+|bash-\w+)>|Caveat: The messages below were generated)/;
const INTERRUPTION = /^\[Request interrupted by user/;

export const claudeCode: TranscriptFormat = {
  agent: "claude-code",
  sign: z.union([
    z.object({ parentUuid: z.string().nullable(), isSidechain: z.boolean() }),
    z.object({ type: z.enum(["user", "assistant"]), sessionId: z.string(), message: z.object({ role: z.string() }) }),
    z.object({ type: z.literal("queue-operation"), operation: z.string() }),
    z.object({ type: z.literal("summary"), leafUuid: z.string() }),
    z.object({ type: z.literal("file-history-snapshot"), messageId: z.string() }),
  ]),

  async *steps(records, skip) {
    /** The files that each call of a tool is to change. It has done so only once its result says so. */
    const calls = new Map<string | undefined, string[]>();
    /** Each part of a reply has a line of its own. */
    let reply: { id?: string; text: string } | undefined;
    /** A compaction may write the lines that it keeps a second time. */
    const seen = new Set<string>();
    /** What has led up to the next reply, and so is from that reply's session. */
    const leading: Step[] = [];
    for await (const record of records) {
      const given = line.safeParse(record).data;
      const content = given?.attachment?.prompt ?? given?.message?.content;
      if (!given || !content) continue;
      const { type, message, uuid: id, timestamp: at, cwd } = given;
      if (id !== undefined && seen.size === seen.add(`${id} ${at}`).size) continue;
      const sessionId = given.requestSessionId ?? given.forkedFrom?.sessionId ?? given.sessionId;
      if (type === "assistant" && !given.isSidechain) {
        yield* leading.splice(0).map((step) => (given.requestSessionId ? { ...step, sessionId } : step));
      }
      const where = { id, at, sessionId, cwd };
      const text = textIn(content.filter((part) => part.type === "text"));
      const results = content.filter((part) => part.type === "tool_result");
      const uses = content.filter((part) => part.type === "tool_use");

      for (const { id, name = "", input } of uses) calls.set(id, pathsChangedBy("claude-code", name, input));
      const paths = results.flatMap(({ tool_use_id, is_error }) => (is_error ? [] : (calls.get(tool_use_id) ?? [])));
      if (paths.length > 0) leading.push({ ...where, type: "edit", paths });

      if (given.isSidechain) skip(SUB_AGENT);
      else if (given.isMeta || given.isCompactSummary || LOCAL_COMMAND.test(text)) skip(HARNESS);
      else if (given.isApiErrorMessage || message?.model === "<synthetic>") skip(HARNESS);
      else if (results.length + uses.length > 0 || INTERRUPTION.test(text)) leading.push({ type: "work" });
      else if (type !== "assistant") {
        const isRelayed = (given.origin ?? given.attachment?.origin)?.from !== undefined;
        leading.push({ ...where, type: "prompt", text: isRelayed ? "" : text });
      } else if (text !== "" && message?.stop_reason !== "tool_use") {
        const goesOn = message?.id !== undefined && message.id === reply?.id;
        reply = { id: message?.id, text: goesOn ? `${reply?.text}\n${text}` : text };
        yield { ...where, type: "answer", text: reply.text };
      }
    }
    yield* leading;
  },
};
