import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { bytesIn, openEmbedded, recalled } from "../support/stores.ts";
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
