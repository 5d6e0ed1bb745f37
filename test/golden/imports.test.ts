import { appendFileSync, cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { listed, openEmbedded } from "../support/stores.ts";
import { MISREAD } from "../transfer/misread.ts";
import { bytesOf, folderOf, rehearsed } from "../transfer/sources.ts";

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

  const dryRun = await memory.import(SOURCES, { ...ANA, dryRun: true });
  expect(await memory.import(SOURCES, ANA)).toEqual({ ...dryRun, dryRun: false });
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

describe("what 9fdb9eb imported", () => {
  const RELEASE = join(import.meta.dirname, "v1/imports-9fdb9eb");

  /** A store that holds each source in a space of its name, and a copy of the sources to change. */
  async function openRelease() {
    const { memory } = await openEmbedded();
    await memory.import(join(RELEASE, "archive.jsonl"));
    const dir = folderOf({});
    cpSync(join(RELEASE, "sources"), dir, { recursive: true });
    return { memory, dir, again: (name) => rehearsed(memory, join(dir, name), { space: name }) };
  }

  /** Each space's current memories, and who said them in which session. */
  async function contentOf(memory) {
    const { memories } = JSON.parse(await text(memory.export({ format: "json" })));
    return memories.map((it) => [it.space, it.session, it.speaker, it.text].join("|")).sort();
  }

  test("comes to what a new store gets when it is imported again, and then stays so", async () => {
    const { memory, dir, again } = await openRelease();
    appendFileSync(join(dir, "phone-chat.txt"), "[15/03/2024, 08:00:00] Bo Lind: See you there\n");
    const fresh = await openEmbedded();
    for (const name of readdirSync(dir)) {
      await fresh.memory.import(join(dir, name), { space: name });
      await again(name);
      expect(await again(name), name).toEqual({});
    }
    expect(await contentOf(memory)).toEqual(await contentOf(fresh.memory));
  });

  test("has each turn once after one import, though its role was padded or a second file repeated it", async () => {
    const { memory } = await openEmbedded();
    await memory.import(join(`${RELEASE}-turns`, "archive.jsonl"));
    const fresh = await openEmbedded();
    const sources = join(`${RELEASE}-turns`, "sources");
    for (const space of readdirSync(sources)) {
      for (const it of [memory, fresh.memory]) await it.import(join(sources, space), { space, timeZone: "UTC" });
    }
    expect(await contentOf(memory)).toEqual(await contentOf(fresh.memory));
  });

  test("has its requests to forget obeyed, once", async () => {
    const { memory, again } = await openRelease();
    const space = memory.space("chatgpt-forget.json");
    const asking = (await space.list()).memories.find(({ text }) => text.startsWith("Take that out"));
    await again("chatgpt-forget.json");
    expect(await listed(space)).toEqual([]);
    await space.reinstate(asking.id);
    expect([await again("chatgpt-forget.json"), await listed(space)]).toEqual([
      {},
      expect.arrayContaining(["I am planning to resign"]),
    ]);
  });

  test("follows the edits, renamings and removals that its sources have had since", async () => {
    const { memory, dir, again } = await openRelease();
    const notes = memory.space("notes");
    await notes.revise((await notes.list()).memories.find((it) => it.text.includes("van")).id, { text: "Has a lorry" });
    writeFileSync(join(dir, "notes/Ida.md"), "## Home\n\n- Lives in Turku\n- Has a cat\n- Has a van\n");
    writeFileSync(join(dir, "notes/MEMORY.md"), "- Wakes at six\n- Drinks tea\n");
    renameSync(join(dir, "notes/Jon.md"), join(dir, "notes/Jon Aho.md"));
    expect(await again("notes")).toEqual({ imported: 1, replaced: 1, renamed: 2, forgotten: 2 });
    expect((await listed(notes)).sort()).toEqual([
      "Drinks tea",
      "Has a lorry",
      "Ida > Home: Has a cat",
      "Ida > Home: Lives in Turku",
      "Jon Aho: Keeps bees",
      "Jon Aho: Rows on Sundays",
      "Wakes at six",
    ]);

    writeFileSync(join(dir, "rows.csv"), "text,tags\nLikes tea,food\nOwns a boat,things\n");
    expect(await again("rows.csv")).toEqual({ forgotten: 1 });
    expect(await listed(memory.space("rows.csv"))).toEqual(["Likes tea", "Owns a boat"]);
  });

  test("is not joined by another owner, nor forgotten for another file of its name", async () => {
    const { memory } = await openRelease();
    const row = { id: "7a1c2b9e-0002", memory: "Is in debt", user_id: "bo" };
    await memory.import(bytesOf([row]), { space: "one-user-ana.json" });
    expect(await listed(memory.space("one-user-ana.json"))).toEqual(["Has asthma"]);
    const other = join(folderOf({ "rows.csv": "text,tags\nSails,sport" }), "rows.csv");
    expect(await rehearsed(memory, other, { space: "rows.csv" })).toEqual({ imported: 1 });
  });
});
