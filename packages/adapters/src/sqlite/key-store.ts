import type { ContentKey, KeyStore } from "@annalist/engine";
import type { Database, Layout } from "./database.ts";

// SQLite leaves copies of rows behind when it moves them between pages, even with secure_delete. So rows here never
// move: they are only appended, the key is in no index, and a tombstone of the same length overwrites it in place.

export const KEYS_LAYOUT: Layout = {
  version: 1,
  durable: true,
  schema: "CREATE TABLE keys (space TEXT NOT NULL, id TEXT NOT NULL, key BLOB NOT NULL, UNIQUE (space, id))",
};

/** Not zeros, which a damaged disk could produce. */
const TOMBSTONE = Buffer.from("erased".padEnd(32, "."));

export function keyStore(db: Database): KeyStore {
  const add = (space: string, id: string, key: Uint8Array): unknown =>
    db.run("INSERT OR IGNORE INTO keys (space, id, key) VALUES (?, ?, ?)", space, id, key);

  return {
    get: (space, ids) =>
      db.peek(() => {
        const sql = `SELECT id, key FROM (SELECT value AS id FROM json_each(?)) CROSS JOIN keys USING (id) WHERE space = ?`;
        const rows = db.all<{ id: string; key: Buffer }>(sql, JSON.stringify(ids), space);
        return new Map<string, ContentKey>(rows.map(({ id, key }) => [id, TOMBSTONE.equals(key) ? "erased" : key]));
      }),

    add: (space, keys) =>
      db.write(() => {
        for (const [id, key] of keys) add(space, id, key);
      }),

    async destroy(space, ids) {
      await db.write(() => {
        for (const id of ids) {
          const { changes } = db.run("UPDATE keys SET key = ? WHERE space = ? AND id = ?", TOMBSTONE, space, id);
          if (changes === 0) add(space, id, TOMBSTONE);
        }
      });
      await db.scrub();
    },
  };
}
