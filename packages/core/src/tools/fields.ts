import { AnnalistError } from "../model/errors.ts";
import { isPlainObject } from "../model/json.ts";

// A tool's schema is plain, since some servers turn it into a grammar and refuse what they cannot convert. Its input is
// read leniently, since models and their clients are loose with types. The operation behind it then validates strictly.

/** One argument of a tool. */
export interface Field<T> {
  schema: { type: string; description?: string; enum?: readonly string[]; items?: object };
  required?: true;
  /** Converts what it can. Anything else is passed on, for the operation to refuse by name. */
  read(given: unknown): T;
}

export type Fields = Record<string, Field<unknown>>;
export type InputOf<F extends Fields> = {
  [Name in keyof F]: ReturnType<F[Name]["read"]> | (F[Name] extends { required: true } ? never : undefined);
};

function field<T>(type: string, description: string | undefined, read: (given: unknown) => unknown): Field<T> {
  return { schema: { type, description }, read: read as (given: unknown) => T };
}

export function required<T>(optional: Field<T>): Field<T> & { required: true } {
  return { ...optional, required: true };
}

export function string(description?: string): Field<string> {
  return field("string", description, (given) => (typeof given === "number" ? String(given) : given));
}

export function number(description: string, type: "number" | "integer" = "number"): Field<number> {
  return field(type, description, (given) => (typeof given === "string" ? Number(given) : given));
}

export function boolean(description: string): Field<boolean> {
  const fromText = (text: string): unknown => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text);
  return field("boolean", description, (given) => (typeof given === "string" ? fromText(given) : given));
}

export function oneOf<const T extends string>(choices: readonly T[], description?: string): Field<T> {
  return { schema: { type: "string", enum: choices, description }, read: (given) => given as T };
}

/** As text, a list is JSON or has commas between its items. */
export function strings(description: string): Field<string[]> {
  const read = (given: unknown): string[] => (typeof given === "string" ? listIn(given) : (given as string[]));
  return { schema: { type: "array", items: { type: "string" }, description }, read };
}

function listIn(text: string): string[] {
  const items = text.trim().startsWith("[") ? text.match(/"(?:[^"\\]|\\.)*"|'[^']*'|[^\s,[\]]+/g) : text.split(",");
  return (items ?? []).map((item) => item.trim().replace(/^(["'])(.*)\1$/s, "$2")).filter(Boolean);
}

/** A point to read at. A bare date means the end of that day in UTC, so that today's includes what was written today. */
export function point(description: string): Field<string> {
  const endOfDay = (text: string): string => text.trim().replace(/^\d{4}-\d\d-\d\d$/, "$&T23:59:59.999Z");
  return field("string", description, (given) => (typeof given === "string" ? endOfDay(given) : given));
}

/** An option may be null. OpenAI's strict mode makes a model give every argument, and that is how it gives none. */
export function schemaOf(fields: Fields): { type: "object"; [keyword: string]: unknown } {
  const nullable = ({ type, enum: choices, ...rest }: Field<unknown>["schema"]): object => ({
    type: [type, "null"],
    ...(choices && { enum: [...choices, null] }),
    ...rest,
  });
  const entries = Object.entries(fields);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, it]) => [name, it.required ? it.schema : nullable(it.schema)])),
    required: entries.flatMap(([name, it]) => (it.required ? name : [])),
    additionalProperties: false,
  };
}

/** Leaves out what is unset, and any field that the tool does not have, such as a client's `toolCallId`. */
export function readInput<F extends Fields>(fields: F, given: unknown): InputOf<F> {
  const input: Record<string, unknown> = {};
  for (const [name, { required, read }] of Object.entries(fields)) {
    const raw = (isPlainObject(given) ? given[name] : undefined) ?? "";
    const unset = typeof raw === "string" && (raw.trim() === "" || (!required && /^(null|undefined|None)$/.test(raw)));
    if (unset && required) throw new AnnalistError("invalid", `${name}: is required`);
    const value = unset ? [] : read(raw);
    if (!Array.isArray(value) || value.length > 0) input[name] = value;
  }
  return input as InputOf<F>;
}
