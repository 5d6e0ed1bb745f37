import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { bytesIn, openEmbedded, recalled, trigramEmbedder } from "../support/stores.ts";
import { keyFinder } from "./folders.ts";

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
  const keysIn = keyFinder(dir);
  const doomed = ids.filter((_, index) => index % 4 !== 0);
  for (let first = 0; first < doomed.length; first += 1000) await ana.erase(doomed.slice(first, first + 1000));

  const found = keysIn(dir);
  expect(ids.filter((id) => found.has(id))).toEqual(ids.filter((_, index) => index % 4 === 0));
  expect(bytesIn(dir).includes("zebra")).toBe(false);
  expect(await recalled(reader.ana, "19999 19996")).toEqual(["zebra 19996"]);
});

test("an erasure waits for a reader of the keys, and its space's reads and writes do not", async () => {
  const { ana, dir } = await openEmbedded();
  const { id } = await ana.remember({ text: "zebra" });
  const reader = new DatabaseSync(join(dir, "keys.db"));
  reader.exec("BEGIN");
  const { key } = reader.prepare("SELECT key FROM keys").get();
  const erasing = ana.erase(id);
  expect(await Promise.race([erasing, sleep(200, "still waiting")])).toBe("still waiting");
  await ana.remember({ text: "tea" });
  expect(await recalled(ana, "zebra tea")).toEqual(["tea"]);
  expect(await Promise.race([erasing, sleep(0, "still waiting")])).toBe("still waiting");
  reader.close();
  await erasing;
  expect(bytesIn(dir).includes(key)).toBe(false);
});

/** A store whose first memory lies in a sealed segment of the search index. */
async function withSegment(embedder) {
  const { memory, ana, dir } = await openEmbedded({ embedder });
  const texts = ["zebra crossing", ...Array.from({ length: 300 }, (_, index) => `note ${index}`)];
  const [{ id }] = (await ana.rememberMany(texts.map((text) => ({ text })))).results;
  await memory.catchUp();
  await memory.close();
  return { dir, id, keys: join(dir, "keys.db") };
}

function segmentKeys(file) {
  const db = new DatabaseSync(file, { readOnly: true });
  const keys = db.prepare("SELECT key FROM keys WHERE id LIKE 'segment-%'").all();
  db.close();
  return keys.map(({ key }) => key);
}

test("an erasure destroys the keys of the segments that held the terms and vectors, also in another embedder's index", async () => {
  const embedder = trigramEmbedder();
  const { dir, id, keys } = await withSegment(embedder);
  const before = segmentKeys(keys);
  expect(before).toHaveLength(2);
  await (await openEmbedded({ dir })).ana.erase(id);

  expect(before.filter((key) => bytesIn(dir).includes(key))).toEqual([]);
  const { ana } = await openEmbedded({ dir, embedder });
  expect(await recalled(ana, "zebra crossing", { asOf: 1 })).not.toContain("zebra crossing");
  expect(await recalled(ana, "note 7", { limit: 1 })).toEqual(["note 7"]);
});

test("a segment whose key is not in a restored keys.db is built again", async () => {
  const { dir, keys } = await withSegment("none");
  const db = new DatabaseSync(keys);
  expect(db.prepare("DELETE FROM keys WHERE id LIKE 'segment-%'").run().changes).toBe(1);
  db.close();
  const { ana } = await openEmbedded({ dir });
  expect(await ana.recall("zebra")).toMatchObject({ hits: [{ memory: { text: "zebra crossing" } }], degraded: [] });
});
