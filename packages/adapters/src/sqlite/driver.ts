import { resolve } from "node:path";
import { AnnalistError } from "@annalist/core";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { privateDatabase } from "./private-files.ts";

// The driver has the interface of `node:sqlite`, which Node 20 lacks. It reads a bound text only up to its first NUL,
// so texts are bound as names, which hold no control character, or as JSON.

export type Connection = DatabaseSyncInstance;
export type Statement = StatementSyncInstance;

/**
 * Opens a file, or creates it. With no path the file is temporary, and the system frees it however the process ends.
 * The connection never waits for a lock, since it would block the event loop meanwhile.
 */
export async function connect(path?: string): Promise<Connection> {
  const { DatabaseSync } = await import("@photostructure/sqlite").catch(noBinary);
  if (path) privateDatabase(path);
  // A relative path that starts with "file:" would be read as a URI.
  return new DatabaseSync(path ? resolve(path) : "", { timeout: 0, allowUnknownNamedParameters: true });
}

/** An error that an iterator meets has only SQLite's message. */
const CODE_OF_MESSAGE: Record<string, string> = {
  "database is locked": "SQLITE_BUSY",
  "database disk image is malformed": "SQLITE_CORRUPT",
  "file is not a database": "SQLITE_NOTADB",
};

/** The name of SQLite's primary result code, such as `SQLITE_BUSY`, if the error is SQLite's. */
export function resultCodeOf(error: unknown): string | undefined {
  const { code, sqliteCodeName, message } = Object(error);
  if (code === "ERR_SQLITE_ERROR" && !sqliteCodeName) return CODE_OF_MESSAGE[message] ?? "SQLITE_IOERR";
  // No integer that Annalist stores is too large for a number.
  return code === "ERR_OUT_OF_RANGE" ? "SQLITE_CORRUPT" : sqliteCodeName;
}

function noBinary(cause: Error): never {
  const problem = `SQLite cannot be loaded on ${process.platform}-${process.arch} (${cause.message.trim().split("\n")[0]})`;
  const platforms = "Linux (glibc 2.31 or later, or musl), macOS and Windows, on x64 and arm64";
  const remedy = "run `annalist serve` on one of those, and reach it from here with annalist/client";
  throw new AnnalistError("unavailable", `${problem}. Annalist has binaries for ${platforms}; ${remedy}`, { cause });
}
