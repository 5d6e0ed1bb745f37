import { AnnalistError } from "../model/errors.ts";
import { isPlainObject } from "../model/json.ts";

// A tool's schema has only the keywords that every vendor takes. Gemini refuses a whole request over a list of types,
// `additionalProperties`, or a choice that is null or empty, and llama.cpp over a pattern that it cannot convert.
// OpenAI's strict mode makes a model give every argument, so each option has a value of its own type that means unset.
// Input is read leniently, since models and their clients are loose with types. The operation then validates strictly.

/** One argument of a tool. */
export interface Field<T> {
  schema: { type: string; description?: string; enum?: string[]; items?: { type: string } };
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

const numberIn = (given: unknown): unknown => (typeof given === "string" ? Number(given) : given);

export function number(description: string): Field<number> {
  return field("number", description, numberIn);
}

/** A whole number of at least 1, where 0 leaves it unset. */
export function count(description: string): Field<number | undefined> {
  return field("integer", description, (given) => (numberIn(given) === 0 ? undefined : numberIn(given)));
}

export function boolean(description: string): Field<boolean> {
  const fromText = (text: string): unknown => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text);
  return field("boolean", description, (given) => (typeof given === "string" ? fromText(given) : given));
}

export function oneOf<const T extends string>(choices: readonly T[], description?: string): Field<T> {
  return { schema: { type: "string", enum: [...choices], description }, read: (given) => given as T };
}

/** For a default that is none of the choices. A further choice, `*`, leaves it unset. */
export function oneOrAny<const T extends string>(choices: readonly T[], description: string): Field<T | undefined> {
  const isAny = (given: unknown): boolean => given === "*" && !choices.includes(given as T);
  const { schema } = oneOf([...new Set([...choices, "*"])], description);
  return { schema, read: (given) => (isAny(given) ? undefined : (given as T)) };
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

/** A date, a time or a revision. */
export function point(description: string): Field<string> {
  return field("string", description, (given) => (typeof given === "string" ? given.trim() : given));
}

export function schemaOf(fields: Fields): {
  type: "object";
  properties: Record<string, Field<unknown>["schema"]>;
  required: string[];
} {
  const entries = Object.entries(fields);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, { schema }]) => [name, schema])),
    required: entries.flatMap(([name, { required }]) => (required ? name : [])),
  };
}

/** Leaves out what is unset, and any field that the tool does not have, such as a client's `toolCallId`. */
export function readInput<F extends Fields>(fields: F, given: unknown): InputOf<F> {
  const input: Record<string, unknown> = {};
  for (const [name, { required, read, schema }] of Object.entries(fields)) {
    const raw = (isPlainObject(given) ? given[name] : undefined) ?? "";
    const isNull = (text: string): boolean =>
      !required && !schema.enum?.includes(text) && /^(null|undefined|None)$/.test(text);
    const unset = typeof raw === "string" && (raw.trim() === "" || isNull(raw));
    if (unset && required) throw new AnnalistError("invalid", `${name}: is required`);
    const value = unset ? undefined : read(raw);
    if (Array.isArray(value) ? value.length > 0 : value !== undefined) input[name] = value;
  }
  return input as InputOf<F>;
}
