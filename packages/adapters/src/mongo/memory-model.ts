import { type Moment, NEVER, type Span, spanOf } from "@annalist/core";
import type { MemoryChange, MemoryModel, Range, Row, RowQuery } from "@annalist/engine";
import type { AnyBulkWriteOperation, Filter, FindOptions, IndexDescription, Sort, UpdateFilter } from "mongodb";
import { Generations, type Pointer } from "../remote/generations.ts";
import { joinRow, type SplitRow, splitRow } from "../stored.ts";
import { type Connection, idOf, type Using, unlessTaken } from "./connection.ts";

// There are no transactions: one that a killed worker left open would stop its space for a minute. Instead a version is
// only ever inserted if absent, then ended, then emptied. A purged one stays as a blank, so no late insert revives it.

interface Owned {
  _id: string;
  space: string;
  generation: number;
  revision: number;
}

interface VersionDocument extends Owned {
  id: string;
  until: number;
  content?: SplitRow & Span & Omit<Row["content"], "written"> & { created: number };
}

type Write = AnyBulkWriteOperation<VersionDocument>;

const OWNER = { space: 1, generation: 1 } as const;
const having = (field: string): object => ({ partialFilterExpression: { [field]: { $exists: true } } });
const INDEXES: IndexDescription[] = [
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
const ORDERS: Record<string, Sort> = {
  oldest: { "content.created": 1 },
  newest: { "content.created": -1 },
  priority: { "content.priority": -1, "content.created": -1 },
};

const BLANK: UpdateFilter<VersionDocument> = { $set: { until: 0 }, $unset: { content: true } };
const LASTS = { $expr: { $lt: ["$content.from", "$content.to"] } };

function currentAt(revision: number): Filter<VersionDocument> {
  return { revision: { $lte: revision }, until: { $gt: revision } };
}

/** `isVisible`, as a filter. */
function visibleAt({ at, validAt }: Moment): Filter<VersionDocument> {
  return {
    ...LASTS,
    $or: [{ "content.from": { $lte: validAt ?? at } }, ...(validAt === undefined ? [{ "content.early": true }] : [])],
    "content.to": { $gt: validAt ?? at },
    "content.expires": { $gt: at },
  };
}

function selection(query: RowQuery): [Filter<VersionDocument>, { hint: string; limit?: number }] {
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
      $and: afterPriority === undefined ? undefined : [{ $or: below }],
    },
  };
  const filter = {
    ...currentAt(revision),
    ...(moment && visibleAt(moment)),
    $nor: except && [{ ...currentAt(except.revision), ...visibleAt(except.moment) }],
    id: ids && { $in: ids },
    "content.labels": labels && { $in: labels },
    ...inOrder[order ?? "oldest"],
  };
  const hint = ids ? "id" : labels ? "label" : order === "priority" ? order : "order";
  return [filter, { hint, limit }];
}

/** A range of the revisions up to one. `sorted` is the field that the index has them in order of. */
function within(last: number, { order, after, limit }: Range, sorted = "revision"): [object, FindOptions] {
  const [past, direction] = order === "newest" ? (["$lt", -1] as const) : (["$gt", 1] as const);
  const start = after === undefined ? {} : { [sorted]: { [`${past}e`]: after } };
  return [
    { ...start, revision: { $lte: last, [past]: after } },
    { sort: { [sorted]: direction }, limit },
  ];
}

function writesFor(space: string, generation: number, change: MemoryChange): Write[] {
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

interface Collections {
  versions: Using<VersionDocument>;
  marks: Using<Owned & { label: string }>;
  checkpoints: Using<Pointer & { _id: string }>;
  /** What other versions of the projection have left, which another release may still be using. */
  otherVersions(): Promise<Using<VersionDocument>[]>;
}

/** The projection's version is part of each collection's name, so a new one is new collections, filled by replay. */
export function memoryModel(server: Connection, version: number): MemoryModel {
  const collections: Collections = {
    versions: server.collection(`versions-${version}`, INDEXES),
    marks: server.collection(`marks-${version}`, [{ key: { ...OWNER, label: 1, revision: 1 } }]),
    checkpoints: server.collection(`checkpoints-${version}`),
    otherVersions: async () =>
      (await server.namesFrom("versions-")).flatMap((name) =>
        name === `versions-${version}` ? [] : server.collection<VersionDocument>(name),
      ),
  };
  const { versions, marks, checkpoints } = collections;
  const generations = new Generations({
    get: (_id) => checkpoints(async (all) => (await all.findOne({ _id })) ?? undefined),
    move: (_id, from, to) =>
      checkpoints(async (all) => {
        if (!from) return unlessTaken(all.insertOne({ _id, ...to }));
        const { generation, revision } = from;
        return (await all.updateOne({ _id, generation, revision }, { $set: to })).matchedCount > 0;
      }),
    async sweep(space, generation) {
      const older = { space, generation: { $lt: generation } };
      await Promise.all([versions((all) => all.deleteMany(older)), marks((all) => all.deleteMany(older))]);
    },
  });
  return modelOn(collections, generations);
}

function modelOn(collections: Collections, generations: Generations): MemoryModel {
  const { versions, marks, checkpoints } = collections;
  const select = async (space: string, filter: Filter<VersionDocument>, options: FindOptions): Promise<Row[]> => {
    // To the server, a limit of 0 is no limit.
    if (options.limit === 0) return [];
    const found = await generations.using(space, (generation) =>
      versions((all) => all.find({ space, generation, ...filter }, options).toArray()),
    );
    return found.flatMap(({ content }) => (content ? joinRow(content) : []));
  };

  return {
    checkpoint: (space) => generations.checkpoint(space),
    rebuild: (space, fill) => generations.rebuild(space, (draft) => fill(modelOn(collections, draft))),
    async spaces() {
      const found = await checkpoints((all) => all.find({ revision: { $gt: 0 } }, { hint: "_id_" }).toArray());
      return found.map(({ _id }) => _id);
    },

    apply: (space, from, to, changes) =>
      generations.advance(space, from, to, async (generation) => {
        const writes = changes.flatMap((change) => writesFor(space, generation, change));
        const marking = changes
          .filter((change) => change.type === "mark")
          .map(({ label, revision }) => ({
            updateOne: {
              filter: { _id: idOf(space, generation, label, revision) },
              update: { $setOnInsert: { space, generation, label, revision } },
              upsert: true,
            },
          }));
        // A label is a hash, against which a guess at an erased text could be tested.
        const purges = changes.flatMap((change) =>
          change.type === "purge" ? writesFor(space, generation, change) : [],
        );
        for (const other of purges.length > 0 ? await collections.otherVersions() : [])
          await other((all) => all.bulkWrite(purges));
        await Promise.all([
          writes.length > 0 && versions((all) => all.bulkWrite(writes)),
          marking.length > 0 && marks((all) => all.bulkWrite(marking)),
        ]);
      }),

    find(space, query) {
      const [filter, options] = selection(query);
      return select(space, filter, { ...options, sort: ORDERS[query.order ?? "oldest"] });
    },

    count(space, query) {
      const [filter, options] = selection(query);
      return generations.using(space, (generation) =>
        versions((all) => all.countDocuments({ space, generation, ...filter }, options)),
      );
    },

    async holders(space, slot, { revision, at, later }) {
      const starting = (from: object, direction: 1 | -1, limit: number): Promise<Row[]> =>
        select(
          space,
          { ...currentAt(revision), ...LASTS, "content.slot": slot, "content.from": from },
          { hint: "slot", sort: { "content.from": direction, revision: direction }, limit },
        );
      return (await Promise.all([starting({ $lte: at }, -1, 1), starting({ $gt: at }, 1, later)])).flat();
    },

    versions(space, of, revision, range = {}) {
      const [filter, options] = within(revision, range, "id" in of ? "until" : "revision");
      return "id" in of
        ? select(space, { ...of, ...filter, content: { $exists: true } }, { ...options, hint: "id" })
        : select(space, { "content.slot": of.slot, ...filter }, { ...options, hint: "history" });
    },

    async marks(space, label, revision, range = {}) {
      const [filter, options] = within(revision, range);
      const found = await generations.using(space, (generation) =>
        marks((all) => all.find({ space, generation, label, ...filter }, options).toArray()),
      );
      return found.map((mark) => mark.revision);
    },
  };
}
