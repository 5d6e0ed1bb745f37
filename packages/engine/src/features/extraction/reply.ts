import { AnnalistError, fraction, isPlainObject, limits, name, parse, time } from "@annalist/core";
import { z } from "zod";
import { BadReply } from "../chat/ask-model.ts";
import type { Shown } from "./shown.ts";

const MOST_OPERATIONS = 50;

const essentials = z.strictObject({
  op: z.enum(["add", "supersede", "forget", "nothing"]),
  sources: z.array(z.string()),
  quote: z.string(),
  text: z.string(),
});

const details = z.object({
  id: z.string(),
  key: z.string(),
  kind: z.enum(["semantic", "procedural"]),
  relation: z.strictObject({ subject: z.string(), predicate: z.string(), object: z.string() }),
  validFrom: z.string(),
  validTo: z.string(),
  expiresAt: z.string(),
  importance: z.number(),
  tags: z.array(z.string()),
  why: z.string(),
});

/**
 * The form to ask for. A server that enforces it lets the model name only what it was shown. A strict schema requires
 * every field of an object, and a small model makes up what it must give, so the details are a list.
 */
export function replySchemaFor({ known, earlier, turns }: Shown): Record<string, unknown> {
  const sources = z.array(z.enum([...turns.keys(), ...earlier.keys(), ...known.keys()]));
  const allowed = known.size > 0 ? details.extend({ id: z.enum([...known.keys()]) }) : details.omit({ id: true });
  const detail = z.union(Object.entries(allowed.shape).map(([field, value]) => z.strictObject({ [field]: value })));
  const operations = z.array(essentials.extend({ sources, details: z.array(detail) }));
  const { $schema, ...schema } = z.toJSONSchema(z.strictObject({ operations }));
  return schema;
}

/** An operation in that form. */
export function withDetailsListed({ op, sources, quote, text, ...rest }: Record<string, unknown>): object {
  return { op, sources, quote, text, details: Object.entries(rest).map(([field, value]) => ({ [field]: value })) };
}

/** A year or a month stands for its first day. */
const date = z.preprocess(
  (given) => String(given).replace(/^\d{4}(-\d\d)?$/, (it) => `${it}-01-01`.slice(0, 10)),
  time,
);

/** What is accepted. A fact is worth more than its details, so one that is malformed is left out. */
const operation = details.partial().extend({
  op: essentials.shape.op,
  sources: essentials.shape.sources.catch([]),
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
  // Where no schema is enforced, the details may as well stand beside the rest.
  const parts = [given, isPlainObject(given) && given.details].flat().filter(isPlainObject);
  // Models write null or "" for what they have nothing to say about.
  const filled = parts.flatMap(Object.entries).filter(([, it]) => (it ?? "") !== "");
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
