import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Connection } from "./driver.ts";

const WITHOUT_LOCKS = process.platform === "win32" ? "win32-none" : "unix-none";

/** Fills an empty database with the contents of a file, and writes nothing to that file or beside it. */
export function copyInto(connection: Connection, path: string): void {
  // SQLite would create a write-ahead log that is absent, unless the file is immutable. It would also create an index
  // of that log, unless it has the file to itself, which it can believe only if it takes no locks.
  const access = existsSync(`${path}-wal`) ? `mode=ro&vfs=${WITHOUT_LOCKS}` : "mode=ro&immutable=1";
  connection.exec("PRAGMA locking_mode = EXCLUSIVE");
  connection.prepare("ATTACH ? AS source").run(`${pathToFileURL(path)}?${access}`);
  const schema = "SELECT type, name, sql FROM source.sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid";
  for (const { type, name, sql } of connection.prepare(schema).all()) {
    connection.prepare(sql).run();
    const table = `"${name.replaceAll('"', '""')}"`;
    if (type === "table") connection.prepare(`INSERT INTO main.${table} SELECT * FROM source.${table}`).run();
  }
  const version = Number(connection.prepare("PRAGMA source.user_version").get().user_version);
  connection.exec(`PRAGMA main.user_version = ${version}; DETACH source`);
}
