import { z } from "zod";
import { markedTurn } from "../../trust-marks.ts";
import { plain } from "../dates.ts";
import { list, words } from "../field-schemas.ts";
import { type Format, format } from "../format.ts";
import { rowItem } from "../rows.ts";

const data = z.object({
  content: z.union([z.string(), z.array(z.unknown())]),
  name: words,
  role: words,
  tool_calls: list(z.unknown()),
});
const type = z
  .string()
  .overwrite(plain)
  .regex(/^(human|ai|system|chat|generic|tool|function|remove)(Message(Chunk)?)?$/i);

/** Stored, serialised by its constructor, in the oldest flat form, or dumped with its type among its fields. */
const message = z.union([
  z.object({ type, data }),
  z.object({ lc: z.number(), id: z.array(z.string()), kwargs: data }),
  z.object({ type, role: words, text: z.string() }),
  data.extend({ type }),
]);

function stored(given: z.output<typeof message>): { type: string; data: z.output<typeof data> } {
  if ("data" in given) return given;
  if ("kwargs" in given) return { type: given.id.at(-1) ?? "", data: given.kwargs };
  return { type: given.type, data: "text" in given ? data.parse({ ...given, content: given.text }) : given };
}

export const langchain: Format = {
  name: "langchain",
  read(record, context) {
    const fields = Object(record);
    // Messenger too calls a plain message "Generic".
    const items = "sender_name" in fields ? undefined : formerLangchain.read(record, context);
    if (!items || typeof fields.type !== "string" || fields.type === plain(fields.type)) return items;
    // 9fdb9eb made a row of a message whose type is padded.
    return [...items].map((item) => ({ ...item, earlier: rowItem(fields, context.options) }));
  },
};

/** As 9fdb9eb had it, which took Messenger's messages too. */
export const formerLangchain = format("langchain", message, (given, context) => {
  const { type, data } = stored(given);
  const kind = type.toLowerCase().replace(/message(chunk)?$/, "");
  if (kind === "remove") return context.skip("a marker that removes a message");
  context.skip("a tool's call or result", data.tool_calls.length);
  const role = kind === "chat" || kind === "generic" ? data.role : kind;
  return markedTurn(context, { role, speaker: data.name, text: context.speech(data.content) });
});
