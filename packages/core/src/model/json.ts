import { stringify } from "safe-stable-stringify";
import { z } from "zod";
import { limits } from "./limits.ts";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** RFC 8785 JSON: equal data gives equal text. For valid JSON that is `JSON.stringify` with sorted keys. */
export function canonical(data: unknown): string {
  return stringify(data) as string;
}

/** Gives `undefined` for text that is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function byteLength(data: unknown): number {
  const json = JSON.stringify(data);
  return /[\u0080-\uffff]/.test(json) ? new TextEncoder().encode(json).length : json.length;
}

/** About the memory that data takes: its length as JSON, and more for each value, since `{}` is short but not small. */
export function footprintOf(data: unknown): number {
  return JSON.stringify(data).length + 16 * countValues(data);
}

function countValues(data: unknown): number {
  let count = 1;
  if (typeof data === "object" && data !== null) for (const value of Object.values(data)) count += countValues(value);
  return count;
}

export function isPlainObject(data: unknown): data is Record<string, unknown> {
  if (typeof data !== "object" || data === null) return false;
  const prototype: unknown = Object.getPrototypeOf(data);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Reports the first thing in `root` that JSON would not bring back unchanged, or that passes a limit. */
function checkJson(root: unknown, context: z.RefinementCtx): void {
  // A lower bound on the encoded size, which ends the walk early on huge or circular input.
  let weight = 0;
  const fail = (path: string[], message: string): false => {
    context.addIssue({ code: "custom", path, message });
    return false;
  };
  const exceed = (maximum: number, unit: string): false => {
    context.addIssue({ code: "too_big", origin: "json", maximum, message: `exceeds the limit of ${maximum} ${unit}` });
    return false;
  };
  const visit = (data: unknown, path: string[]): boolean => {
    weight += typeof data === "string" || Array.isArray(data) ? data.length + 1 : 1;
    if (weight > limits.jsonBytes) return exceed(limits.jsonBytes, "bytes");
    if (typeof data === "string") return data.isWellFormed() || fail(path, "is not valid Unicode");
    if (data === null || typeof data === "boolean" || Number.isFinite(data)) return true;
    if (!Array.isArray(data) && !isPlainObject(data)) {
      return fail(path, "must be JSON: text, a finite number, a boolean, null, a list or a plain object");
    }
    if (path.length >= limits.jsonDepth) return exceed(limits.jsonDepth, "levels of nesting");
    if (Array.isArray(data)) return [...data].every((item, index) => visit(item, [...path, String(index)]));
    return Object.keys(data).every(
      (key) => visit(key, path) && (data[key] === undefined || visit(data[key], [...path, key])),
    );
  };
  if (visit(root, []) && byteLength(root) > limits.jsonBytes) exceed(limits.jsonBytes, "bytes");
}

/** Any JSON, copied so that the caller cannot change it in flight. Every key is data, `__proto__` included. */
export const json = z
  .unknown()
  .superRefine(checkJson)
  .transform((data): Json => JSON.parse(JSON.stringify(data))) as z.ZodType<Json, Json>;

export const jsonObject = json.refine(isPlainObject, "must be an object").meta({ type: "object" }) as z.ZodType<
  JsonObject,
  JsonObject
>;
