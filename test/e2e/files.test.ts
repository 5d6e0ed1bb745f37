import { statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { failure, openEmbedded } from "../support/stores.ts";

test("a store from a newer release is refused", async () => {
  const { memory, dir } = await openEmbedded();
  await memory.close();
  new Sqlite(join(dir, "log.db")).exec("PRAGMA user_version = 2").close();
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("invalid", "upgrade"));
});

test("a new store's folder is private, and a file in its place is a clear error", async () => {
  const { dir } = await openEmbedded({ dir: join(temporaryFolder(), "store") });
  expect(statSync(dir).mode & 0o077).toBe(0);
  await expect(openEmbedded({ dir: join(dir, "log.db") })).rejects.toMatchObject(
    failure("unavailable", "cannot open the store"),
  );
});
