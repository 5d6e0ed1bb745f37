import { isPlainObject, type Json, type JsonObject, type Memory, NO_TEXT, name, pieces } from "@annalist/core";
import type { Item } from "@langchain/langgraph-checkpoint";
import { z } from "zod";
import { digest } from "../digest.ts";

/**
 * The key of an item's memory: readable if it can be, else a hash. No label holds "." or ":", so no two items share one.
 * The Python store, in `annalist/langgraph/_items.py`, must come to the same key.
 */
export async function slotOf(namespace: string[], key: string): Promise<string> {
  const readable = `langgraph:${namespace.join(".")}:${key}`;
  return name.safeParse(readable).success ? readable : `langgraph#${await digest(namespace, key)}`;
}

/** LangGraph for Python allows ":" in a label, and in a batch no label at all. Here it refuses both. */
export function isNameable(namespace: string[]): boolean {
  return namespace.length > 0 && !namespace.some((label) => label.includes(":"));
}

/** The metadata that all the items under a prefix have. Each label has its own entry, since filters compare whole ones. */
export function under(prefix: string[]): Record<string, string> {
  return { store: "langgraph", ...Object.fromEntries(prefix.map((label, depth) => [`label${depth}`, label])) };
}

/** An item is `knowledge`, which no job rewrites, or with nothing to index `state`, which recall leaves out. */
export function contentOf(namespace: string[], key: string, value: JsonObject, index: false | string[] = ["$"]) {
  const fields = (index || []).flatMap((path) => select(value, path.match(/[^.[\]$]+/g) ?? []));
  const [text] = pieces(fields.flatMap((field) => lines(field)).join("\n"));
  const metadata = { ...under(namespace), namespace, key };
  return { kind: text ? "knowledge" : "state", text: text ?? NO_TEXT, value, metadata } as const;
}

/** What a path such as `chapters[*].title` leads to. LangGraph's own `getTextAtPath` stops at the `*`. */
function select(value: Json | undefined, [step, ...rest]: string[]): (Json | undefined)[] {
  if (step === undefined) return [value];
  if (typeof value !== "object" || value === null) return [];
  const next = step === "*" ? Object.values(value) : [Array.isArray(value) ? value.at(Number(step)) : value[step]];
  return next.flatMap((inner) => select(inner, rest));
}

/** A value in words, without the quotes and escapes of JSON. */
function lines(value: Json | undefined, lead = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((inner) => lines(inner, lead));
  if (value === null || value === undefined) return [];
  if (typeof value !== "object") return [lead + value];
  return Object.entries(value).flatMap(([field, inner]) => lines(inner, `${field}: `));
}

const place = z.object({ namespace: z.array(z.string()), key: z.string() });

/** The item that a memory holds, if it is one. */
export function itemOf({ value, metadata, validFrom, recordedAt }: Memory): Item | null {
  const { data } = place.safeParse(metadata);
  if (!data || !isPlainObject(value)) return null;
  return { ...data, value, createdAt: new Date(validFrom), updatedAt: new Date(recordedAt) };
}
