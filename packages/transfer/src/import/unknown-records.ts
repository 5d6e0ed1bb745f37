import { isPlainObject, quote } from "@annalist/core";
import { namesText } from "./rows.ts";

/** How far below its key a list is looked for, and how many fields are named. */
const DEPTH = 3;
const NAMED = 6;

/** Why a record that no reader knows is none of memories, and what to do about it. */
export function whyUnknown(record: Record<string, unknown>): string | undefined {
  const names = Object.keys(record);
  const key = names.find((name) => holdsTexts(record[name], DEPTH));
  if (key !== undefined) {
    const found = `it keeps its texts under keys such as ${quote(key)}, which may be users, chats or topics`;
    return `${found}; save them as one list, in which each record has a text, and a user_id if it has an owner`;
  }
  const fields = names.slice(0, NAMED).map((name) => quote(name));
  return fields.length > 0 ? `it has fields such as ${fields.join(", ")}, and none is named text` : undefined;
}

function holdsTexts(value: unknown, depth: number): boolean {
  if (Array.isArray(value))
    return /\S\s+\S/.test(typeof value[0] === "string" ? value[0] : "") || holdsTexts(value[0], 0);
  if (!isPlainObject(value)) return false;
  return namesText(Object.keys(value)) || (depth > 0 && Object.values(value).some((it) => holdsTexts(it, depth - 1)));
}
