import type { Bookmarks, ContentKey, Storage, TokenRecord, TokenStore } from "@annalist/engine";
import type { AnyBulkWriteOperation } from "mongodb";
import type { StoredKeys } from "../keys/stored-keys.ts";
import { Connection, idOf, unlessTaken } from "./connection.ts";
import { directory } from "./directory.ts";
import { memoryModel } from "./memory-model.ts";

type Records = Pick<Storage, "directory" | "tokens" | "memories" | "bookmarks" | "close"> & { keys: StoredKeys };

export function openMongo(url: string, namespace: string, version: number): Records {
  return recordsOn(new Connection(url, namespace), version);
}

export function recordsOn(server: Connection, version: number): Records {
  return {
    directory: directory(server),
    keys: keyStore(server),
    tokens: tokenStore(server),
    memories: memoryModel(server, version),
    bookmarks: bookmarks(server),
    close: () => server.close(),
  };
}

const PAGE = 2_000;

interface KeyDocument {
  _id: string;
  key: ContentKey;
}

function keyStore(server: Connection): StoredKeys {
  const using = server.collection<KeyDocument>("keys");
  async function upsert(
    space: string,
    operator: "$set" | "$setOnInsert",
    keys: Map<string, ContentKey>,
  ): Promise<void> {
    const writes = [...keys].map(
      ([id, key]): AnyBulkWriteOperation<KeyDocument> => ({
        updateOne: { filter: { _id: idOf(space, id) }, update: { [operator]: { key } }, upsert: true },
      }),
    );
    if (writes.length > 0) await using((collection) => collection.bulkWrite(writes));
  }

  return {
    async get(space, ids) {
      const found = await using((keys) => keys.find({ _id: { $in: ids.map((id) => idOf(space, id)) } }).toArray());
      return new Map(found.map(({ _id, key }) => [_id.slice(space.length + 1), key]));
    },
    add: (space, keys) => upsert(space, "$setOnInsert", keys),
    destroy: (space, ids) => upsert(space, "$set", new Map(ids.map((id) => [id, "erased"]))),
    async destroyAll(space) {
      const _id = { $gte: idOf(space, ""), $lt: idOf(space, "\u{10ffff}") };
      await using((keys) => keys.updateMany({ _id }, { $set: { key: "erased" } }));
    },

    async *scan() {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const filter = { _id: { $gt: after } };
        const page: KeyDocument[] = await using((keys) => keys.find(filter).sort("_id").limit(PAGE).toArray());
        yield page.map(({ _id, key }) => {
          const [space = "", id = ""] = _id.split("\n");
          return { space, id, key };
        });
        after = page.at(-1)?._id;
      }
    },
    async replace(changes) {
      const writes = changes.map(({ space, id, from, key }) => ({
        updateOne: { filter: { _id: idOf(space, id), key: from }, update: { $set: { key } } },
      }));
      await using((keys) => keys.bulkWrite(writes));
    },
    // The oplog and the data files are the server's to expire.
    async compact() {},
  };
}

function tokenStore(server: Connection): TokenStore {
  const using = server.collection<{ _id: string; hash: string; record: TokenRecord }>("tokens", [
    { key: { hash: 1 }, unique: true },
  ]);
  const byName = (filter: { _id?: { $in: string[] } }): Promise<TokenRecord[]> =>
    using(async (tokens) => (await tokens.find(filter).sort("_id").toArray()).map(({ record }) => record));
  return {
    add: (hash, record) => using((tokens) => unlessTaken(tokens.insertOne({ _id: record.name, hash, record }))),
    find: (hash) => using(async (tokens) => (await tokens.findOne({ hash }))?.record),
    named: (names) => byName({ _id: { $in: names } }),
    list: () => byName({}),
    async rescope(name, { prefixes, spaces }) {
      const $set = { "record.prefixes": prefixes, "record.spaces": spaces };
      await using((tokens) => tokens.updateOne({ _id: { $eq: name } }, { $set }));
    },
    revoke: (name, at) =>
      using(async (tokens) => {
        const _id = { $eq: name };
        await tokens.updateOne({ _id, "record.revokedAt": { $exists: false } }, { $set: { "record.revokedAt": at } });
        return (await tokens.findOne({ _id }))?.record;
      }),
  };
}

function bookmarks(server: Connection): Bookmarks {
  const using = server.collection<{ _id: string; space: string; value: unknown }>("bookmarks", [{ key: { space: 1 } }]);
  return {
    get: (space, name) => using(async (all) => (await all.findOne({ _id: idOf(space, name) }))?.value),
    async set(space, name, value) {
      await using((all) => all.replaceOne({ _id: idOf(space, name) }, { space, value }, { upsert: true }));
    },
    async setAll(space, values) {
      const writes = values.map(([name, value]) => ({
        updateOne: { filter: { _id: idOf(space, name) }, update: { $set: { space, value } }, upsert: true },
      }));
      if (writes.length > 0) await using((all) => all.bulkWrite(writes));
    },
    replace: (space, name, expected, value) =>
      using(async (all) => {
        const _id = idOf(space, name);
        if (expected === undefined) return unlessTaken(all.insertOne({ _id, space, value }));
        return (await all.updateOne({ _id, value: expected }, { $set: { value } })).matchedCount > 0;
      }),
    async clear(space) {
      await using((all) => all.deleteMany({ space }));
    },
  };
}
