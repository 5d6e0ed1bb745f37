import { type Moment, NEVER, type Span, spanOf } from "@annalist/core";
import type { MemoryChange, Range, Row, RowQuery } from "@annalist/engine";
import type { AnyBulkWriteOperation, Filter, IndexDescription, UpdateFilter } from "mongodb";
import { type SplitRow, splitRow } from "../stored.ts";
import { idOf } from "./connection.ts";

// There are no transactions: one that a killed worker left open would stop its space for a minute. Instead a version is
// only ever inserted if absent, then ended, then emptied. A purged one stays as a blank, so no late insert revives it.

export interface Owned {
  _id: string;
  space: string;
  generation: number;
  revision: number;
}

export interface VersionDocument extends Owned {
  id: string;
  until: number;
  content?: SplitRow & Span & Omit<Row["content"], "written"> & { created: number };
}

export interface Options {
  hint?: string;
  sort?: Record<string, 1 | -1>;
  limit?: number;
}

type Write = AnyBulkWriteOperation<VersionDocument>;

export const OWNER = { space: 1, generation: 1 } as const;
const having = (field: string): object => ({ partialFilterExpression: { [field]: { $exists: true } } });
export const INDEXES: IndexDescription[] = [
  { name: "order", key: { ...OWNER, "content.created": 1, until: 1 } },
  // A purge goes through every generation.
  { name: "id", key: { space: 1, id: 1, until: 1 } },
  { name: "label", key: { ...OWNER, "content.labels": 1, "content.created": 1 } },
  { name: "slot", key: { ...OWNER, "content.slot": 1, "content.from": 1, revision: 1 }, ...having("content.slot") },
  { name: "history", key: { ...OWNER, "content.slot": 1, revision: 1 }, ...having("content.slot") },
  {
    name: "priority",
    key: { ...OWNER, "content.priority": 1, "content.created": 1, "content.size": 1 },
    ...having("content.priority"),
  },
];
export const ORDERS: Record<string, Options["sort"]> = {
  oldest: { "content.created": 1 },
  newest: { "content.created": -1 },
  priority: { "content.priority": -1, "content.created": -1 },
};

const BLANK: UpdateFilter<VersionDocument> = { $set: { until: 0 }, $unset: { content: true } };
export const LASTS = { $expr: { $lt: ["$content.from", "$content.to"] } };

export function currentAt(revision: number): Filter<VersionDocument> {
  return { revision: { $lte: revision }, until: { $gt: revision } };
}

/** `isVisible`, as a filter. */
function visibleAt({ at, validAt, ahead }: Moment): Filter<VersionDocument> {
  const hasCome = (field: string): object[] => [
    { [field]: { $lte: validAt ?? at } },
    ...(ahead ? [{ [field]: { $gte: ahead.from, $lte: ahead.to } }] : []),
  ];
  const started = [...hasCome("content.from"), ...(validAt === undefined ? [{ "content.early": true }] : [])];
  return { ...LASTS, $and: [{ $or: started }, { $nor: hasCome("content.to") }], "content.expires": { $gt: at } };
}

export function selection(query: RowQuery): [Filter<VersionDocument>, Options] {
  const { revision, ids, labels, moment, except, after, afterPriority, maxSize, order, limit } = query;
  const below = [
    { "content.priority": { $lt: afterPriority } },
    { "content.priority": afterPriority, "content.created": { $lt: after } },
  ];
  const inOrder = {
    oldest: { "content.created": { $gt: after ?? 0 } },
    newest: { "content.created": { $lt: after ?? revision + 1 } },
    priority: {
      "content.priority": { $exists: true },
      "content.size": { $lte: maxSize ?? NEVER },
      $or: afterPriority === undefined ? undefined : below,
    },
  };
  const filter = {
    ...currentAt(revision),
    ...(moment && visibleAt(moment)),
    $nor: except && [{ ...currentAt(except.revision), ...(except.moment && visibleAt(except.moment)) }],
    id: ids && { $in: ids },
    "content.labels": labels && { $in: labels },
    ...inOrder[order ?? "oldest"],
  };
  const hint = ids ? "id" : labels ? "label" : order === "priority" ? order : "order";
  return [filter, { hint, limit }];
}

/** A range of the revisions up to one. `sorted` is the field that the index has them in order of. */
export function within(last: number, { order, after, limit }: Range, sorted = "revision"): [object, Options] {
  const [past, direction] = order === "newest" ? (["$lt", -1] as const) : (["$gt", 1] as const);
  const start = after === undefined ? {} : { [sorted]: { [`${past}e`]: after } };
  return [
    { ...start, revision: { $lte: last, [past]: after } },
    { sort: { [sorted]: direction }, limit },
  ];
}

export function writesFor(space: string, generation: number, change: MemoryChange): Write[] {
  const upsert = (id: string, revision: number, update: UpdateFilter<VersionDocument>): Write => ({
    updateOne: {
      filter: { _id: idOf(space, generation, id, revision) },
      update: { ...update, $setOnInsert: { ...update.$setOnInsert, space, generation, id, revision } },
      upsert: true,
    },
  });
  if (change.type === "mark") return [];
  if (change.type === "gap") return [upsert(change.id, change.revision, BLANK)];
  if (change.type === "purge") {
    const which = change.ids === "all" ? { revision: { $lt: change.revision } } : { id: { $in: change.ids } };
    return [{ updateMany: { filter: { space, ...which, until: { $gt: 0 } }, update: BLANK, hint: "id" } }];
  }

  const { standing, created, revision } = change.row;
  const { early, labels, slot, priority, size } = change.row.content;
  const content = { ...splitRow(change.row), ...spanOf(standing), created, early, labels, slot, priority, size };
  const insert = upsert(standing.id, revision, { $setOnInsert: { until: NEVER, content } });
  if (created === revision) return [insert];
  const previous = { space, generation, id: standing.id, revision: { $lt: revision }, until: { $gt: revision } };
  return [{ updateMany: { filter: previous, update: { $set: { until: revision } }, hint: "id" } }, insert];
}
