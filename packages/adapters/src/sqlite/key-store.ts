import type { ContentKey } from "@annalist/engine";
import type { StoredKey, StoredKeys } from "../keys/stored-keys.ts";
import type { Database, Layout } from "./database.ts";

// SQLite leaves copies of rows behind when it moves them between pages, even with secure_delete. So rows here never
// move: they are only appended, the key is in no index, and a tombstone of the same length overwrites it in place.
// Wrapping makes a key longer, so after that the file is written anew.

export const KEYS_LAYOUT: Layout = {
  version: 1,
  durable: true,
  schema: "CREATE TABLE keys (space TEXT NOT NULL, id TEXT NOT NULL, key BLOB NOT NULL, UNIQUE (space, id))",
};

/** Not zeros, which a damaged disk could produce. */
const TOMBSTONE = Buffer.from("erased".padEnd(32, "."));
/** A key is overwritten with as much of this as it is long. */
const LONG_TOMBSTONE = Buffer.from("erased".padEnd(64, "."));
const OVERWRITE = "UPDATE keys SET key = substr(?, 1, max(32, length(key)))";
const PAGE = 2_000;

function decode(key: Uint8Array): ContentKey {
  return TOMBSTONE.equals(key.subarray(0, TOMBSTONE.length)) ? "erased" : key;
}

export function keyStore(db: Database): StoredKeys {
  const add = (space: string, id: string, key: Uint8Array): unknown =>
    db.run("INSERT OR IGNORE INTO keys (space, id, key) VALUES (?, ?, ?)", space, id, key);

  return {
    get: (space, ids) =>
      db.peek(() => {
        const sql = `SELECT id, key FROM (SELECT value AS id FROM json_each(?)) CROSS JOIN keys USING (id) WHERE space = ?`;
        const rows = db.all<{ id: string; key: Uint8Array }>(sql, JSON.stringify(ids), space);
        return new Map<string, ContentKey>(rows.map(({ id, key }) => [id, decode(key)]));
      }),

    add: (space, keys) =>
      db.write(() => {
        for (const [id, key] of keys) add(space, id, key);
      }),

    async destroy(space, ids) {
      const sql = `${OVERWRITE} WHERE space = ? AND id = ?`;
      await db.write(() => {
        for (const id of ids) {
          const { changes } = db.run(sql, LONG_TOMBSTONE, space, id);
          if (changes === 0) add(space, id, TOMBSTONE);
        }
      });
      await db.scrub({ wait: false });
    },

    async destroyAll(space) {
      await db.write(() => db.run(`${OVERWRITE} WHERE space = ?`, LONG_TOMBSTONE, space));
      await db.scrub({ wait: false });
    },

    async *scan() {
      // Not by rowid, which another process's compaction may change.
      const sql = `SELECT space, id, key FROM keys WHERE (space, id) > (?, ?) ORDER BY space, id LIMIT ${PAGE}`;
      for (let last: { space: string; id: string } | undefined = { space: "", id: "" }; last; ) {
        const { space, id } = last;
        const rows: StoredKey<Uint8Array>[] = await db.peek(() => db.all(sql, space, id));
        yield rows.map((row) => ({ ...row, key: decode(row.key) }));
        last = rows.at(-1);
      }
    },

    replace: (changes) =>
      db.write(() => {
        const sql = "UPDATE keys SET key = ? WHERE space = ? AND id = ? AND substr(key, 1, ?) = ?";
        for (const { space, id, from, key } of changes) {
          const start = from === "erased" ? TOMBSTONE : from;
          db.run(sql, key, space, id, start.length, start);
        }
      }),

    async compact() {
      await db.peek(() => db.run("VACUUM"));
      await db.scrub();
    },
  };
}
