import type { Bookmarks } from "@annalist/engine";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

export const BOOKMARKS_SCHEMA = `
  CREATE TABLE bookmarks (
    space TEXT, name TEXT, value TEXT NOT NULL, sum INTEGER NOT NULL,
    PRIMARY KEY (space, name)
  ) WITHOUT ROWID`;

/** They share the memories model's file, so they are deleted with it. */
export function bookmarks(db: ReadModelFile): Bookmarks {
  function get(space: string, name: string): unknown {
    const sql = "SELECT value, sum FROM bookmarks WHERE space = ? AND name = ?";
    const row = db.one<{ value: string; sum: number }>(sql, space, name);
    if (row) db.check(row.sum, row.value);
    return row && JSON.parse(row.value);
  }
  function set(space: string, name: string, value: unknown): void {
    const json = JSON.stringify(value);
    db.run("REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", space, name, json, checksum(json));
  }
  return {
    get: (space, name) => db.peek(() => get(space, name)),
    set: (space, name, value) => db.write(() => set(space, name, value)),
    setAll: (space, values) =>
      db.write(() => {
        for (const [name, value] of values) set(space, name, value);
      }),
    replace: (space, name, expected, value) =>
      db.write(() => {
        if (get(space, name) !== expected) return false;
        set(space, name, value);
        return true;
      }),
    async clear(space) {
      await db.write(() => db.run("DELETE FROM bookmarks WHERE space = ?", space));
    },
  };
}
