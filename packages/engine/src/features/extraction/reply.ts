import { AnnalistError, fraction, isPlainObject, limits, name, parse, time } from "@annalist/core";
import { z } from "zod";
import { BadReply } from "../chat/ask-model.ts";
import type { Shown } from "./shown.ts";

const MOST_OPERATIONS = 50;

const fields = z.object({
  op: z.enum(["add", "supersede", "forget", "nothing"]),
  sources: z.array(z.string()),
  quote: z.string().optional(),
  text: z.string(),
  id: z.string().optional(),
  key: z.string().optional(),
  kind: z.enum(["semantic", "procedural"]).optional(),
  relation: z.object({ subject: z.string(), predicate: z.string(), object: z.string() }).optional(),
  validFrom: z.string().optional(),
  validTo: z.string().optional(),
  expiresAt: z.string().optional(),
  importance: z.number().optional(),
  tags: z.array(z.string()).optional(),
  why: z.string().optional(),
});

/** An operation as the schema has it, with every field. A model that has never seen a null makes a value up instead. */
export function inFull(operation: object): object {
  return { ...Object.fromEntries(Object.keys(fields.shape).map((field) => [field, null])), ...operation };
}

/** The form to ask for. A server that enforces it lets the model name only what it was shown. */
export function replySchemaFor({ known, earlier, turns }: Shown): Record<string, unknown> {
  const sources = z.array(z.enum([...turns.keys(), ...earlier.keys(), ...known.keys()]));
  const operation = fields.extend({ sources, ...(known.size > 0 && { id: z.enum([...known.keys()]).optional() }) });
  const items = strict(z.toJSONSchema(operation));
  return strict({ properties: { operations: { type: "array", items } }, required: ["operations"] });
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A strict schema requires every field, so an optional one may be null. That is said with anyOf, as Gemini refuses a list of types. */
function strict({ properties = {}, required = [] }: JsonSchema): JsonSchema {
  const all = Object.entries(properties).map(([key, field]) => [
    key,
    required.includes(key) ? field : { anyOf: [field, { type: "null" }] },
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(all),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}

/** A year or a month stands for its first day. */
const date = z.preprocess(
  (given) => String(given).replace(/^\d{4}(-\d\d)?$/, (it) => `${it}-01-01`.slice(0, 10)),
  time,
);

/** What is accepted. A fact is worth more than its details, so one that is malformed is left out. */
const operation = fields.extend({
  sources: fields.shape.sources.catch([]),
  quote: z.string().max(limits.textLength).optional().catch(undefined),
  text: z.string().default(""),
  relation: z.object({ subject: name, predicate: name, object: name }).optional().catch(undefined),
  validFrom: date.optional().catch(undefined),
  validTo: date.optional().catch(undefined),
  expiresAt: date.optional().catch(undefined),
  importance: fraction.optional().catch(undefined),
  tags: z.array(name).max(limits.tags).optional().catch(undefined),
});
export type Operation = z.output<typeof operation>;

export function parseOperation(given: unknown): Operation {
  // Models write null or "" for what they have nothing to say about.
  const filled = Object.entries(isPlainObject(given) ? given : {}).filter(([, it]) => (it ?? "") !== "");
  return parse(operation, Object.fromEntries(filled));
}

/** Declines one operation, and leaves the others of its reply alone. */
export function decline(why: string): never {
  throw new AnnalistError("refused", why);
}

export function operationsIn(reply: string): unknown[] {
  const operations = lastListIn(reply);
  if (operations.length <= MOST_OPERATIONS) return operations;
  throw new BadReply(`the language model proposed more than ${MOST_OPERATIONS} operations`);
}

/** Finds the operations in a reply, whatever chatter is around them. Where there are several lists, the last is the answer. */
function lastListIn(text: string): unknown[] {
  const starts = [...text.matchAll(/"operations"\s*:\s*(?=\[)/g)].map((found) => found.index + found[0].length);
  for (const start of starts.reverse().slice(0, 10)) {
    let depth = 0;
    for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[[\]]/g)) {
      depth += token === "[" ? 1 : token === "]" ? -1 : 0;
      if (depth > 0) continue;
      try {
        return JSON.parse(text.slice(start, start + index + 1));
      } catch {
        break;
      }
    }
  }
  throw new BadReply('the language model\'s reply has no complete JSON list of "operations"');
}
