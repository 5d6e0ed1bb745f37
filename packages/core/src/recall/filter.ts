import { z } from "zod";
import { listOf, name } from "../model/fields.ts";
import { isPlainObject, type JsonObject, jsonObject } from "../model/json.ts";
import { limits } from "../model/limits.ts";
import { type Kind, kind, memory } from "../model/memory.ts";
import { millis, time } from "../model/time.ts";

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const bound = z.number().optional();
const operators = z
  .strictObject({ in: z.array(scalar).optional(), gt: bound, gte: bound, lt: bound, lte: bound })
  .refine((given) => Object.keys(given).length > 0 && Object.values(given).every((it) => it !== undefined));
const condition = z.union([scalar, operators]);
type Condition = z.output<typeof condition>;
type Conditions = Record<string, Condition>;

// Not z.record, which drops a `__proto__` key and would so widen the filter.
// It is checked before it is copied, which drops a key whose value is `undefined`.
const conditions = z.preprocess((given, context) => {
  for (const [key, test] of isPlainObject(given) ? Object.entries(given) : []) {
    const message = "must be text, a number, a boolean, null, or an object with `in` or numeric gt, gte, lt and lte";
    if (!condition.safeParse(test).success) context.addIssue({ code: "custom", path: [key], message, continue: false });
  }
  return given;
}, jsonObject) as z.ZodType<Conditions, Conditions>;

export const filter = z.strictObject({
  kind: z
    .union([kind, listOf(kind, limits.tags)], `must be one of ${kind.options.join(", ")}, or a list of them`)
    .optional()
    .describe("Only memories of these kinds."),
  session: name.optional().describe("Only this session."),
  tags: listOf(name, limits.tags).optional().describe("Only memories with all of these tags."),
  metadata: conditions
    .optional()
    .describe(
      'Only memories whose metadata matches. Give each key a value, or any of `in`, `gt`, `gte`, `lt` and `lte`, as in `{"n":{"gte":10}}`. A list matches if any item does.',
    ),
  from: time.optional().describe("Only memories that became true at this time or later."),
  to: time.optional().describe("Only memories that became true before this time."),
});
export type Filter = z.output<typeof filter>;

const oneStatus = memory.shape.status;
export const statusFilter = z
  .union(
    [z.literal("all"), oneStatus, listOf(oneStatus, limits.tags).refine(({ length }) => length > 0)],
    `must be all, ${oneStatus.options.join(", ")}, or a list of statuses`,
  )
  .optional()
  .describe(
    "`active` (the default), `superseded` or `forgotten`. `all` is every memory, even expired and future ones.",
  );

/** The fields of a memory that a filter reads, besides its `validFrom`. */
export interface Facets {
  kind: Kind;
  session?: string;
  tags?: string[];
  metadata?: JsonObject;
}

/** Compiles a filter into a test of a memory's facets and its `validFrom` in milliseconds. */
export function matcher({
  kind,
  session,
  tags = [],
  metadata = {},
  from,
  to,
}: Filter): (facets: Facets, validFrom: number) => boolean {
  const kinds = kind === undefined ? undefined : [kind].flat();
  const tests = Object.entries(metadata);
  const earliest = from === undefined ? -Infinity : millis(from);
  const latest = to === undefined ? Infinity : millis(to);
  return (facets, validFrom) =>
    validFrom >= earliest &&
    validFrom < latest &&
    (kinds === undefined || kinds.includes(facets.kind)) &&
    (session === undefined || facets.session === session) &&
    (tags.length === 0 || tags.every((tag) => facets.tags?.includes(tag))) &&
    (tests.length === 0 || tests.every(([key, test]) => passes(facets.metadata?.[key], test)));
}

/** A list passes if any of its items does. */
function passes(value: unknown, test: Condition): boolean {
  if (Array.isArray(value)) return value.some((item) => passes(item, test));
  if (test === null || typeof test !== "object") return value === test;
  const { in: choices, gt = -Infinity, gte = -Infinity, lt = Infinity, lte = Infinity } = test;
  if (choices && !choices.some((choice) => choice === value)) return false;
  if (choices && Object.keys(test).length === 1) return true;
  return typeof value === "number" && value > gt && value >= gte && value < lt && value <= lte;
}
