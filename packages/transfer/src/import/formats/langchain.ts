import { z } from "zod";
import { format, list, words } from "../import-context.ts";

const data = z.object({
  content: z.union([z.string(), z.array(z.unknown())]),
  name: words,
  role: words,
  tool_calls: list(z.unknown()),
});
const type = z.string().regex(/^(human|ai|system|chat|generic|tool|function|remove)(Message(Chunk)?)?$/i);

/** Stored, serialised by its constructor, in the oldest flat form, or dumped with its type among its fields. */
const message = z.union([
  z.object({ type, data }),
  z
    .object({ lc: z.number(), id: z.array(z.string()), kwargs: data })
    .transform(({ id, kwargs }) => ({ type: id.at(-1) ?? "", data: kwargs })),
  z
    .object({ type, role: words, text: z.string() })
    .transform(({ type, role, text }) => ({ type, data: data.parse({ content: text, role }) })),
  data.extend({ type }).transform(({ type, ...data }) => ({ type, data })),
]);

export const langchain = format("langchain", message, ({ type, data }, context) => {
  const kind = type.toLowerCase().replace(/message(chunk)?$/, "");
  if (kind === "remove") return context.skip("a marker that removes a message");
  context.skip("a tool's call or result", data.tool_calls.length);
  const role = kind === "chat" || kind === "generic" ? data.role : kind;
  return context.turn({ role, speaker: data.name, text: context.speech(data.content) });
});
