import { AnnalistError, isPlainObject, messageOf, name, wordsIn } from "@annalist/core";
import { visit } from "jsonc-parser";
import { z } from "zod";

// Only what memory needs is read. Whether the rest is right is for the upstream to say.

/** The search for a message recurses, and no tool's schema comes near this. */
export const MAX_DEPTH = 200;

const content = z.union([z.string(), z.array(z.looseObject({ type: z.string().catch("") }))]);
const message = z
  .object({ role: z.string(), name: name.optional().catch(undefined), content: content.catch("") })
  .transform(({ role, name, content }) => ({ role, name, words: wordsIn(content) }));
export type Message = z.output<typeof message>;

const fields = z.object({
  model: name.optional().catch(undefined),
  messages: z.array(message).catch([]),
  user: z.unknown().optional(),
});

export type ChatRequest = z.output<typeof fields> & { json: string };

export function chatRequestOf(bytes: Uint8Array): ChatRequest {
  try {
    const json = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    const body: unknown = JSON.parse(json);
    if (!isPlainObject(body)) throw new Error("it is not an object");
    if (isTooDeep(body)) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
    return { ...fields.parse(body), json };
  } catch (cause) {
    throw new AnnalistError("invalid", `the body must be a JSON object in UTF-8: ${messageOf(cause)}`, { cause });
  }
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/**
 * Puts a text at the start of a message, and leaves every other byte of the request as it is. To parse the JSON and write
 * it again would round large numbers, and reorder the properties of a schema.
 */
export function withTextAhead(json: string, index: number, text: string): string {
  let insertion: { at: number; text: string } | undefined;
  const isContent = ([list, place, field, ...deeper]: (string | number)[]): boolean =>
    list === "messages" && place === index && field === "content" && deeper.length === 0;
  visit(json, {
    onLiteralValue(value, at, _length, _line, _column, path) {
      if (typeof value === "string" && isContent(path()))
        insertion = { at, text: JSON.stringify(`${text}\n\n`).slice(1, -1) };
    },
    onArrayBegin(at, _length, _line, _column, path) {
      if (!isContent(path())) return;
      const isEmpty = /^\s*\]/.test(json.slice(at + 1));
      insertion = { at, text: JSON.stringify({ type: "text", text }) + (isEmpty ? "" : ",") };
    },
  });
  if (!insertion) throw new AnnalistError("invalid", `messages.${index}.content: must be text or a list of parts`);
  return json.slice(0, insertion.at + 1) + insertion.text + json.slice(insertion.at + 1);
}
