import { pathsChangedBy } from "@annalist/core";
import { z } from "zod";
import { words } from "../import/field-schemas.ts";
import { partsOf, type TranscriptFormat, textIn } from "./format.ts";

const role = z.enum(["user", "assistant"]);
const line = z.object({
  role,
  message: z.object({ content: partsOf({ type: words, name: words, input: z.unknown().optional() }) }),
});

/** Outside these lie the attached files and the editor's state. */
const [OPENING, CLOSING] = ["<user_query>", "</user_query>"];
/** It stands for reasoning that was left out. */
const REASONING = /(?<=^|\n)\[REDACTED\]\s*$/;

/** Its lines have no times, and name neither their session nor their folder. */
export const cursor: TranscriptFormat = {
  agent: "cursor",
  sign: z.object({ role, message: z.strictObject({ content: z.array(z.object({ type: z.string() })) }) }),

  async *steps(records) {
    for await (const record of records) {
      const given = line.safeParse(record).data;
      if (!given) continue;
      const { content } = given.message;
      const text = textIn(content.filter(({ type }) => type === "text"));
      const paths = content.flatMap(({ name = "", input }) => pathsChangedBy("cursor", name, input));
      if (paths.length > 0) yield { type: "edit", paths };
      if (content.some(({ type }) => type?.startsWith("tool"))) yield { type: "work" };
      else if (given.role === "assistant") yield { type: "answer", text: text.replace(REASONING, "") };
      else yield { type: "prompt", text: queryIn(text) };
    }
  },
};

function queryIn(text: string): string {
  const [start, end] = [text.indexOf(OPENING), text.lastIndexOf(CLOSING)];
  return start >= 0 && end > start ? text.slice(start + OPENING.length, end) : text;
}
