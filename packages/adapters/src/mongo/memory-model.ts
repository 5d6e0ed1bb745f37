import type { MemoryModel, Row } from "@annalist/engine";
import type { Document, Filter } from "mongodb";
import { Generations, type Pointer } from "../remote/generations.ts";
import { joinRow } from "../stored.ts";
import { type Connection, idOf, type Using, unlessTaken } from "./connection.ts";
import {
  currentAt,
  INDEXES,
  LASTS,
  type Options,
  ORDERS,
  OWNER,
  type Owned,
  selection,
  type VersionDocument,
  within,
  writesFor,
} from "./versions.ts";

/** Above any page, so that an answer comes in one reply unless it passes the server's 16 MB. */
const BATCH = 100_000;

interface Collections {
  versions: Using<VersionDocument>;
  marks: Using<Owned & { label: string }>;
  checkpoints: Using<Pointer & { _id: string }>;
  checkpointsName: string;
  /** What other versions of the projection have left, which another release may still be using. */
  otherVersions(): Promise<Using<VersionDocument>[]>;
}

/** The projection's version is part of each collection's name, so a new one is new collections, filled by replay. */
export function memoryModel(server: Connection, version: number): MemoryModel {
  const collections: Collections = {
    versions: server.collection(`versions-${version}`, INDEXES),
    marks: server.collection(`marks-${version}`, [{ key: { ...OWNER, label: 1, revision: 1 } }]),
    checkpoints: server.collection(`checkpoints-${version}`),
    checkpointsName: server.fullName(`checkpoints-${version}`),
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

  /** The pointer comes last in the same answer, which saves a request. */
  async function read<T extends Document, Found = T>(
    using: Using<T>,
    space: string,
    filter: Document,
    { hint, sort, limit }: Options,
    ...stages: Document[]
  ): Promise<Found[]> {
    // The server refuses a limit of 0.
    if (limit === 0) return [];
    return generations.read(space, async (generation) => {
      const pipeline = [
        { $match: { space, generation, ...filter } },
        ...(sort ? [{ $sort: sort }] : []),
        ...(limit === undefined ? [] : [{ $limit: limit }]),
        ...stages,
        { $unionWith: { coll: collections.checkpointsName, pipeline: [{ $match: { _id: space } }] } },
      ];
      const found = await using((all) => all.aggregate(pipeline, { hint, batchSize: BATCH }).toArray());
      const pointer = found.at(-1)?._id === space ? (found.pop() as Pointer) : undefined;
      return { found: found as Found[], pointer };
    });
  }

  async function select(space: string, filter: Filter<VersionDocument>, options: Options): Promise<Row[]> {
    return (await read(versions, space, filter, options)).flatMap(({ content }) => (content ? joinRow(content) : []));
  }

  return {
    isRemote: true,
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

    async count(space, query) {
      const [total] = await read<VersionDocument, { count: number }>(versions, space, ...selection(query), {
        $count: "count",
      });
      return total?.count ?? 0;
    },

    mayHave: async (space, labels, revision) =>
      (await read(versions, space, ...selection({ revision, labels, limit: 1 }))).length > 0,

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
      return (await read(marks, space, { label, ...filter }, options)).map((mark) => mark.revision);
    },

    async marked(space, labels, after) {
      const found = await read(marks, space, { label: { $in: labels }, revision: { $gt: after } }, {});
      return [...new Set(found.map(({ label }) => label))];
    },
  };
}
