import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { bytesIn, failure, listed, openEmbedded, recalled, trigramEmbedder } from "../support/stores.ts";

function sql(dir, file, statement) {
  const db = new Sqlite(join(dir, file));
  const prepared = db.prepare(statement);
  const rows = prepared.reader ? prepared.all() : prepared.run();
  db.close();
  return rows;
}

async function closedStore() {
  const { memory, ana, dir } = await openEmbedded();
  for (const text of ["one", "two", "three"]) await ana.remember({ text }, { actor: "bot" });
  await memory.close();
  return dir;
}

test("after erasing 15,000 of 20,000 memories, no byte of the folder holds their text or their keys", async () => {
  const { ana, dir } = await openEmbedded();
  const reader = await openEmbedded({ dir });
  const ids = [];
  for (let first = 0; first < 20_000; first += 1000) {
    const batch = Array.from({ length: 1000 }, (_, index) => ({
      key: `zebra-${first + index}`,
      text: `zebra ${first + index}`,
      tags: ["zebra"],
    }));
    ids.push(...(await ana.rememberMany(batch)).results.map(({ id }) => id));
  }
  expect(await recalled(reader.ana, "19999")).toEqual(["zebra 19999"]);
  const keys = new Map(
    sql(dir, "keys.db", "SELECT id, key FROM keys").map(({ id, key }) => [key.toString("latin1"), id]),
  );
  const doomed = ids.filter((_, index) => index % 4 !== 0);
  for (let first = 0; first < doomed.length; first += 1000) await ana.erase(doomed.slice(first, first + 1000));

  const bytes = bytesIn(dir);
  const starts = new Set([...keys.keys()].map((key) => Buffer.from(key, "latin1").readInt32LE(0)));
  const found = new Set();
  for (let at = 0; at + 32 <= bytes.length; at++) {
    if (starts.has(bytes.readInt32LE(at))) found.add(keys.get(bytes.toString("latin1", at, at + 32)));
  }
  expect(ids.filter((id) => found.has(id))).toEqual(ids.filter((_, index) => index % 4 === 0));
  expect(bytes.includes("zebra")).toBe(false);
  expect(await recalled(reader.ana, "19999 19996")).toEqual(["zebra 19996"]);
});

test("an erasure waits for a reader of the keys without stopping the program", async () => {
  const { ana, dir } = await openEmbedded();
  const { id } = await ana.remember({ text: "zebra" });
  const reader = new Sqlite(join(dir, "keys.db"));
  const { key } = reader.exec("BEGIN").prepare("SELECT key FROM keys").get();
  const erasing = ana.erase(id);
  expect(await Promise.race([erasing, sleep(200, "still waiting")])).toBe("still waiting");
  reader.close();
  await erasing;
  expect(bytesIn(dir).includes(key)).toBe(false);
});

test("deleting the read models changes no answer, and neither does a cache too small for one space", async () => {
  const embedder = trigramEmbedder();
  const first = await openEmbedded({ embedder });
  await first.ana.rememberMany([
    { key: "city", text: "Lives in Paris" },
    { key: "city", text: "Lives in Berlin" },
    { text: "Likes tea" },
  ]);
  const answers = ({ ana }) =>
    Promise.all([ana.recall("lives", { asOf: 3 }), ana.history({ key: "city" }, { asOf: 3 })]);
  const before = await answers(first);
  await first.memory.close();
  rmSync(join(first.dir, "read-models"), { recursive: true });
  const second = await openEmbedded({ dir: first.dir, embedder, cacheMb: 0.001 });
  expect((await second.memory.status()).spaces).toMatchObject([{ head: 3, memories: { lag: 3 }, search: { lag: 3 } }]);
  expect(await answers(second)).toEqual(before);
});

test.each([
  ["an edited row", "UPDATE events SET clear = replace(clear, 'bot', 'eve') WHERE revision = 2", 2],
  ["a row that is not JSON", "UPDATE events SET clear = '{' WHERE revision = 2", 2],
  ["a deleted row", "DELETE FROM events WHERE revision = 2", 2],
  ["an id that is not text", "UPDATE events SET clear = json_set(clear, '$.id', json('true')) WHERE revision = 2", 2],
  ["a whole space deleted", "DELETE FROM events", 1],
  ["a deleted last row", "DELETE FROM events WHERE revision = 3", 3],
])("verify names %s in the log's file", async (_, statement, revision) => {
  const dir = await closedStore();
  sql(dir, "log.db", statement);
  const { memory } = await openEmbedded({ dir });
  expect(await memory.verify()).toMatchObject({ ok: false, spaces: [{ problem: { revision } }] });
});

test.each([
  [2, ["one", "two", "four"]],
  [0, ["four"]],
])(
  "a log restored to revision %i, behind its read models, is reported, and a rebuild accepts it",
  async (revision, texts) => {
    const dir = await closedStore();
    sql(dir, "log.db", `DELETE FROM events WHERE revision > ${revision}`);
    const { memory, ana } = await openEmbedded({ dir });
    await expect(ana.remember({ text: "four" })).rejects.toMatchObject(failure("corrupt", "run rebuild"));
    await memory.rebuild();
    await ana.remember({ text: "four" });
    expect(await listed(ana)).toEqual(texts);
  },
);

test.each([
  ["log.db", "restore it from a backup"],
  ["read-models/search-1.db", "delete it"],
])("a damaged %s is named, with what to do", async (file, remedy) => {
  const dir = await closedStore();
  writeFileSync(join(dir, file), "x".repeat(8192));
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("corrupt", remedy));
});

test("a store from a newer release is refused", async () => {
  const dir = await closedStore();
  sql(dir, "log.db", "PRAGMA user_version = 2");
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("invalid", "upgrade"));
});

test("a new store's folder is private, and a file in its place is a clear error", async () => {
  const { dir } = await openEmbedded({ dir: join(temporaryFolder(), "store") });
  expect(statSync(dir).mode & 0o077).toBe(0);
  await expect(openEmbedded({ dir: join(dir, "log.db") })).rejects.toMatchObject(
    failure("unavailable", "cannot open the store"),
  );
});
