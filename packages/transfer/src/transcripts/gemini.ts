import { pathsChangedBy } from "@annalist/core";
import { z } from "zod";
import { list, maybe, words } from "../import/field-schemas.ts";
import { HARNESS, type Origin, partsOf, SUB_AGENT, type TranscriptFormat, textIn, time } from "./format.ts";

const message = z.object({
  id: words,
  timestamp: time,
  type: z.enum(["user", "gemini"]),
  content: partsOf({ thought: maybe(z.boolean()), functionResponse: maybe(z.object({})) }),
  toolCalls: list(
    z.object({ name: z.string(), args: z.unknown().optional(), status: words }).transform(({ name, args, status }) => ({
      paths: status === "success" ? pathsChangedBy("gemini", name, args) : [],
    })),
  ),
});
/** The first line, or in older releases the whole file. */
const header = z.object({ sessionId: z.string(), projectHash: z.string(), kind: words, messages: list(message) });

const WORKSPACE = /^<session_context>.*?\*\*Workspace Directories:\*\*\n\s*- ([^\n]+)/s;
const OWN_NOTE = /^\s*(?:<session_context>|<state_snapshot>|\/[\w:-]+(?:\s|$))/;

export const gemini: TranscriptFormat = {
  agent: "gemini",
  sign: z.object({ sessionId: z.string(), projectHash: z.string() }),

  async *steps(records, skip) {
    const session: Origin = {};
    let isSubAgent = false;
    // A message is written again each time that it grows.
    const messages = new Map<unknown, z.output<typeof message>>();
    for await (const record of records) {
      const head = header.safeParse(record).data;
      session.sessionId ??= head?.sessionId;
      isSubAgent ||= head?.kind === "subagent";
      for (const it of head?.messages ?? [message.safeParse(record).data ?? []].flat()) messages.set(it.id ?? it, it);
    }

    /** As in its hooks, the answer is all that the model said since the prompt. It is absent after a note. */
    let said: string[] | undefined;
    for (const { id, timestamp: at, type, content, toolCalls } of messages.values()) {
      const text = textIn(content.filter(({ thought }) => !thought));
      session.cwd ??= WORKSPACE.exec(text)?.[1];
      const where = { ...session, id, at };
      if (isSubAgent) skip(SUB_AGENT);
      else if (content.some(({ functionResponse }) => functionResponse)) yield { type: "work" };
      else if (type === "user" && OWN_NOTE.test(text)) {
        said = undefined;
        skip(HARNESS);
      } else if (type === "user") {
        said = [];
        yield { ...where, type: "prompt", text };
      } else if (said) {
        if (text !== "") said.push(text);
        yield toolCalls.length > 0 ? { type: "work" } : { ...where, type: "answer", text: said.join("\n") };
        const paths = toolCalls.flatMap((call) => call.paths);
        if (paths.length > 0) yield { ...where, type: "edit", paths };
      }
    }
  },
};
