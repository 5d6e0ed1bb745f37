import type { Bookmarks } from "@annalist/engine";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

export const BOOKMARKS_SCHEMA = `
  CREATE TABLE bookmarks (
    space TEXT, name TEXT, value TEXT NOT NULL, sum INTEGER NOT NULL,
    PRIMARY KEY (space, name)
  ) WITHOUT ROWID`;

/** They share the memories model's file, so they are deleted with it. */
export function bookmarks(db: ReadModelFile): Bookmarks {
  return {
    get: (space, name) =>
      db.peek(() => {
        const sql = "SELECT value, sum FROM bookmarks WHERE space = ? AND name = ?";
        const row = db.one<{ value: string; sum: number }>(sql, space, name);
        if (row) db.check(row.sum, row.value);
        return row && JSON.parse(row.value);
      }),
    async set(space, name, value) {
      const json = JSON.stringify(value);
      await db.write(() => db.run("REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", space, name, json, checksum(json)));
    },
    async clear(space) {
      await db.write(() => db.run("DELETE FROM bookmarks WHERE space = ?", space));
    },
  };
}
