import { statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { sql } from "../faults/folders.ts";
import { temporaryFolder } from "../support/backends.ts";
import { bytesIn, failure, listed, openEmbedded } from "../support/stores.ts";

test("a store from a newer release is refused", async () => {
  const { memory, dir } = await openEmbedded();
  await memory.close();
  sql(dir, "log.db", "PRAGMA user_version = 4");
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("invalid", "upgrade"));
});

test("a new store's folder is private, and a file in its place is a clear error", async () => {
  const { dir } = await openEmbedded({ dir: join(temporaryFolder(), "store") });
  expect(statSync(dir).mode & 0o077).toBe(0);
  await expect(openEmbedded({ dir: join(dir, "log.db") })).rejects.toMatchObject(
    failure("unavailable", "cannot open the store"),
  );
});

test("copies that VACUUM INTO makes of the log and then the keys, while the store is in use, open and verify", async () => {
  const [{ ana, dir }, copy] = [await openEmbedded(), temporaryFolder()];
  for (const file of ["log.db", "keys.db"]) {
    await ana.remember({ text: `Before the copy of ${file}` });
    const db = new DatabaseSync(join(dir, file), { readOnly: true });
    db.prepare("VACUUM INTO ?").run(join(copy, file));
    db.close();
  }
  const restored = await openEmbedded({ dir: copy });
  await restored.ana.remember({ text: "After" });
  expect(await listed(restored.ana)).toEqual(["Before the copy of log.db", "After"]);
  expect(await restored.memory.verify()).toMatchObject({ ok: true });
});

test("a checkpoint takes little more room than its value", async () => {
  const { memory, ana, dir } = await openEmbedded();
  const values = Array.from({ length: 40 }, (_, step) => String(step).padEnd(50_000, "x"));
  for (const value of values) await ana.saveCheckpoint("flow", value);
  expect((await ana.loadCheckpoint("flow", { asOf: 7 })).value).toBe(values[6]);
  await memory.close();
  expect(bytesIn(dir).length).toBeLessThan(1.25 * values.join("").length);
});
