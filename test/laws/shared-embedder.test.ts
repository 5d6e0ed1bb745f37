// Law 11 for the embedder: no space's backlog or bad text is paid for by another, or by a read.

import { expect, test, vi } from "vitest";
import { backends } from "../support/backends.ts";
import { recalled, storeOn, trigramEmbedder } from "../support/stores.ts";

const { create } = backends[0];
const { embed, ...model } = trigramEmbedder();
const notes = (length, name) => Array.from({ length }, (_, index) => ({ text: `${name} note ${index}` }));
const lagOf = async (memory) => (await memory.status()).spaces.map(({ embeddings }) => embeddings.lag);

test("bulk goes one batch at a time and spaces take turns, while a small write and a query wait for none of it", async () => {
  const held = [];
  const embedder = {
    ...model,
    embed: (texts) =>
      texts.length < 32
        ? embed(texts)
        : new Promise((resolve) => held.push({ texts, go: () => resolve(embed(texts)) })),
  };
  const { memory, ana } = await storeOn(create(), { embedder });
  for (const name of ["bo", "cy"]) await memory.space(name).rememberMany(notes(64, name));
  await vi.waitFor(async () => expect(await lagOf(memory)).toEqual([64, 64]), 20_000);
  await vi.waitFor(() => expect(held).toHaveLength(1), 20_000);

  await ana.remember({ text: "Has a beagle" });
  expect(await ana.recall("beagle", { mode: "semantic" })).toMatchObject({ hits: { length: 1 }, degraded: [] });
  for (let batch = 0; batch < 4; batch++) {
    await vi.waitFor(() => expect(held).toHaveLength(batch + 1), 20_000);
    held[batch].go();
  }
  const owners = held.map(({ texts }) => texts[0].slice(0, 2));
  expect(owners.slice(0, 2).sort()).toEqual(["bo", "cy"]);
});

test("a text that the embedder refuses is a warning, and no recall tries it again", async () => {
  const [calls, warnings] = [[], []];
  const embedder = {
    ...model,
    async embed(texts, purpose) {
      calls.push(purpose);
      if (texts.some((text) => text.startsWith("bad"))) throw new Error("too rude");
      return embed(texts);
    },
  };
  const { ana } = await storeOn(create(), { embedder, warn: (message) => warnings.push(message) });
  await ana.rememberMany([...notes(3, "bad"), ...notes(3, "good")]);
  await ana.recall("note");
  calls.length = 0;
  expect(await ana.recall("note")).toMatchObject({ hits: { length: 6 }, degraded: [{ lacks: "embeddings" }] });
  expect(calls).toEqual(["query"]);
  expect(warnings).toEqual([expect.stringMatching(/cannot be embedded: too rude/)]);
});

test("once the embedder has hung a query, the next does not ask it, until it answers again", async () => {
  let hangs = false;
  let queries = 0;
  const embedder = {
    ...model,
    embed(texts, purpose) {
      if (purpose === "query") queries++;
      return hangs ? new Promise(() => {}) : embed(texts);
    },
  };
  const { memory, ana } = await storeOn(create(), { embedder, waitMs: 300 });
  await ana.remember({ text: "Has a beagle" });
  await memory.catchUp();
  hangs = true;
  for (let i = 0; i < 3; i++) {
    expect((await ana.recall("beagle")).degraded).toContainEqual(expect.objectContaining({ lacks: "embeddings" }));
  }
  expect(queries).toBe(1);
  hangs = false;
  await vi.waitFor(async () => expect((await ana.recall("beagle")).degraded).toEqual([]), 30_000);
});

test("vectors of zeros are not stored, and the answer says what it lacks", async () => {
  const embedder = { ...model, embed: async (texts) => texts.map(() => new Float32Array(model.dimensions)) };
  const { memory, ana } = await storeOn(create(), { embedder });
  await ana.remember({ text: "Has a beagle" });
  expect((await ana.recall("beagle")).degraded[0].message).toContain("not all zeros");
  expect([await recalled(ana, "beagle"), await lagOf(memory)]).toEqual([["Has a beagle"], [1]]);
});
