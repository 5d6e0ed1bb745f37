import { join } from "node:path";
import { expect, test } from "vitest";
import { listed, openEmbedded } from "../support/stores.ts";
import { MISREAD } from "../transfer/misread.ts";
import { folderOf } from "../transfer/sources.ts";

const FOLDER = join(import.meta.dirname, "v1/imports");
const SOURCES = join(FOLDER, "sources");
const ANA = { space: "ana" };

/** A store that holds what the first release made of the sources. */
async function openImported() {
  const store = await openEmbedded();
  await store.memory.import(join(FOLDER, "archive.jsonl"));
  return store;
}

test("importing again what the first release imported gives what a new store gets, and keeps the old ids", async () => {
  const fresh = await openEmbedded();
  await fresh.memory.import(SOURCES, ANA);
  const { memory, ana } = await openImported();
  const codeine = (await ana.list()).memories.find(({ text }) => text === "Health: Codeine");

  const rehearsed = await memory.import(SOURCES, { ...ANA, dryRun: true });
  expect(await memory.import(SOURCES, ANA)).toEqual({ ...rehearsed, dryRun: false });
  expect((await listed(ana)).sort()).toEqual((await listed(fresh.ana)).sort());
  expect((await ana.get(codeine.id)).text).toBe("Ida > Health > Never give: Codeine");
  const { memories, snapshot } = await ana.list();
  expect(memories.find(({ text }) => text === "Ida: Sold the boat").validFrom).toBe("2024-03-04T00:00:00.000Z");

  await memory.import(SOURCES, ANA);
  expect((await ana.verify()).revision).toBe(snapshot.revision);
});

test("a memory of the first release that was since forgotten or corrected stays so", async () => {
  const { memory, ana } = await openImported();
  const ids = new Map((await ana.list()).memories.map(({ text, id }) => [text, id]));
  await ana.forget(ids.get("Home: Has a cat"));
  await ana.revise(ids.get("Home: Has a van"), { text: "Has a lorry" });
  await memory.import(SOURCES, ANA);
  expect((await listed(ana)).filter((text) => text.includes("Has a "))).toEqual(["Has a lorry"]);
});

test("split texts, repeated turns and rows, and facts that replaced another note's are each there once after importing again", async () => {
  const [fresh, upgraded] = [await openEmbedded(), await openEmbedded()];
  await upgraded.memory.import(join(import.meta.dirname, "../transfer/misread.jsonl.gz"));
  for (const { memory, ana } of [fresh, upgraded, upgraded]) {
    for (const [name, content] of Object.entries(MISREAD)) await memory.import(folderOf({ [name]: content }), ANA);
    expect((await listed(ana)).sort()).toEqual(["Hello", "Ida: Rows", "Jon: Rows", "Skis", "Yes", "Yes", "Yes"]);
  }
});
