import { describe, expect, test } from "vitest";
import { recalled, storeOn, trigramEmbedder, ways } from "../support/stores.ts";
import { FILLER, LOGS } from "../support/turns.ts";

/** Like a real model, it reads only the start of a text. */
function shortSighted() {
  const { embed, ...model } = trigramEmbedder("wide", 2000);
  const calls = [];
  return {
    ...model,
    calls,
    embed(texts, purpose) {
      calls.push({ texts, purpose });
      return embed(texts.map((text) => text.slice(0, 700)));
    },
  };
}
const MARMALADE = "marmalade ".repeat(40).trim();

describe.each(ways)("long texts ($name)", ({ create }) => {
  test("all of a text is searched by meaning, and its one hit says which passage matched", async () => {
    const { ana } = await storeOn(create(), { embedder: shortSighted() });
    const text = `${FILLER}\n\n${MARMALADE}\n\n${FILLER}`;
    await ana.rememberMany([{ text }, { text: FILLER }, { text: "marmalade" }]);
    const { hits } = await ana.recall("marmaladd");
    expect(hits.map(({ memory }) => memory.text).sort()).toEqual([text, "marmalade"]);
    const [{ passage }] = hits.filter((hit) => hit.memory.text === text);
    expect(passage.text.match(/marmalade/g).length).toBeGreaterThan(20);
    expect(passage.text).toBe(text.slice(passage.start, passage.end));
    expect(hits.find((hit) => hit.memory.text === "marmalade")).not.toHaveProperty("passage");
  });

  test("with no embedder, the passage is the one with the rarest of the keywords", async () => {
    const { ana } = await storeOn(create());
    await ana.rememberMany([{ text: `Tea. ${FILLER} Quince. ${FILLER}` }, { text: "Tea" }]);
    const { hits } = await ana.recall("quince tea");
    expect(hits[0].passage.text).toContain("Quince");
  });

  test("a read of the past matches the passages that a text had then", async () => {
    const { ana } = await storeOn(create(), { embedder: shortSighted() });
    const { id } = await ana.remember({ text: `${FILLER}\n\n${MARMALADE}` });
    const before = await ana.recall("marmaladd");
    await ana.revise(id, { text: `${FILLER}\n\n${FILLER}` });
    expect([before.hits.length, await recalled(ana, "marmaladd")]).toEqual([1, []]);
    expect(await ana.recall("marmaladd", { asOf: before.snapshot })).toEqual(before);
  });

  test("the embedder is told a query from a passage, and is given at most 32 texts, each with its speaker", async () => {
    const embedder = shortSighted();
    const { ana } = await storeOn(create(), { embedder });
    await ana.observe({ session: "s", messages: [{ speaker: "Bo", text: FILLER.repeat(20) }] });
    await ana.recall("tea");
    const batches = (wanted) => embedder.calls.filter(({ purpose }) => purpose === wanted).map(({ texts }) => texts);
    expect(batches("query")).toEqual([["tea"]]);
    expect(Math.max(...batches("passage").map(({ length }) => length))).toBe(32);
    const passages = batches("passage").flat();
    expect(passages.map((text) => text.match(/^Bo: (.*)/)[1]).join("")).toBe(FILLER.repeat(20));
  });

  test("a long query finds what its start asks for and what its end does, ahead of what its middle resembles", async () => {
    const { ana } = await storeOn(create(), { embedder: shortSighted() });
    const noise = Array.from({ length: 20 }, (_, n) => ({ text: `worker-${n} was restarted` }));
    await ana.rememberMany([{ text: "marmalade" }, { text: "saxophone" }, ...noise]);
    const { hits } = await ana.recall(`saxophonn?\n${LOGS.slice(0, 15_000)}\nmarmaladd?`, { limit: 30 });
    const texts = hits.map(({ memory }) => memory.text);
    expect([texts.slice(0, 2).sort(), texts.length, new Set(texts).size]).toEqual([["marmalade", "saxophone"], 22, 22]);
    for (const { score, why } of hits) expect(Object.values(why).reduce((a, b) => a + b)).toBeCloseTo(score, 10);
  });
});
