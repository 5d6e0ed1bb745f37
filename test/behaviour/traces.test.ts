import { describe, expect, test } from "vitest";
import { archiveOf, by, collect, failure, storeOn, trigramEmbedder, ways } from "../support/stores.ts";

describe.each(ways)("traces ($name)", ({ create }) => {
  async function drinks() {
    const store = await storeOn(create(), { embedder: trigramEmbedder("wide", 2000) });
    const { results } = await store.ana.rememberMany([
      { text: "Likes green tea" },
      { text: "Dislikes black tea" },
      { text: "Owns a bicycle" },
    ]);
    return { ...store, ids: results.map(({ id }) => id) };
  }

  test("a read appends nothing unless it is asked to", async () => {
    const { ana } = await drinks();
    expect([(await ana.recall("tea")).trace, (await ana.context("tea")).trace]).toEqual([undefined, undefined]);
    expect(await collect(ana.events())).toHaveLength(3);
  });

  test("an auditor can tell a memory that existed from one that was retrieved and one that was used", async () => {
    const { ana, ids } = await drinks();
    const { trace } = await ana.recall("green tea", { trace: true, actor: "bot" });
    await ana.markUsed(ids[0], { trace, reason: "it chose the gift" });
    const retrieval = { revision: 4, trace, actor: by("bot") };
    expect(await Promise.all(ids.map((id) => ana.usage(id)))).toMatchObject([
      { retrieved: [retrieval], used: [{ revision: 5, trace }] },
      { retrieved: [retrieval], used: [] },
      { retrieved: [], used: [] },
    ]);
    expect(await ana.trace(trace)).toMatchObject({
      operation: "recall",
      query: "green tea",
      actor: by("bot"),
      hits: [{ used: true }, { used: false }],
    });
    expect((await ana.trace(trace, { asOf: 4 })).hits[0].used).toBe(false);
    expect((await ana.usage(ids[0], { asOf: 3 })).retrieved).toEqual([]);
  });

  test("a trace records the version of the ranking, which the status gives for comparison", async () => {
    const { memory, ana } = await drinks();
    const { ranking } = await memory.status();
    expect(ranking).toBeGreaterThan(1);
    for (const { trace } of [await ana.recall("tea", { trace: true }), await ana.context("tea", { trace: true })]) {
      expect((await ana.trace(trace)).ranking).toBe(ranking);
    }
  });

  test("a trace replays the exact answer after later changes, and in a store that imported it", async () => {
    const { memory, ana, ids } = await drinks();
    const { trace, ...answer } = await ana.recall("tea", {
      trace: true,
      weights: { importance: 1 },
      from: new Date(0),
    });
    const { trace: contextTrace, ...context } = await ana.context("tea", { trace: true, maxTokens: 100 });
    await ana.markUsed(ids[1]);
    await ana.revise(ids[0], { text: "Likes white tea" });
    await ana.forget(ids[1]);
    const copy = await storeOn(create(), { embedder: trigramEmbedder("wide", 2000) });
    await copy.memory.import(memory.export());

    for (const store of [{ memory, ana }, copy]) {
      const [recalled, packed] = [await store.ana.trace(trace), await store.ana.trace(contextTrace)];
      expect(recalled.hits).toEqual(answer.hits.map(({ memory, score }) => ({ memory, score, used: false })));
      expect(await store.memory.recall(recalled.spaces, recalled.query, recalled.options)).toEqual(answer);
      expect(await store.memory.context(packed.spaces, packed.query, packed.options)).toEqual(context);
    }
  });

  test("a trace of several spaces tells each only of its own memories", async () => {
    const { memory, ana, ids } = await drinks();
    const docs = memory.space("docs");
    await docs.remember({ text: "Tea policy" });
    const { trace } = await memory.recall(["ana", "docs"], "tea", { trace: true });
    expect([(await ana.trace(trace)).hits.length, (await docs.trace(trace)).hits.length]).toEqual([2, 1]);
    expect(await archiveOf(memory, { space: "docs" })).not.toContain(ids[0]);
    const shared = JSON.stringify(await docs.trace(trace));
    expect([shared.includes('"ana"'), shared.includes('"query"'), (await ana.trace(trace)).query]).toEqual([
      false,
      false,
      "tea",
    ]);
  });

  test("erasing a memory takes the queries that found it and the reasons for using it, and leaves that they happened", async () => {
    const { memory, ana, ids } = await drinks();
    const { trace } = await ana.recall("does she like green tea?", { trace: true });
    const { hits } = await ana.trace(trace);
    const other = await ana.recall("bicycle", { trace: true });
    await ana.markUsed([ids[0], ids[1]], { trace, reason: "green it is" });
    const before = await ana.recall("black tea", { mode: "keyword", limit: 1 });
    await ana.erase(ids[0]);
    expect(await archiveOf(memory)).not.toContain("green");
    const left = await ana.trace(trace);
    expect([left.erased, left.query, left.hits]).toEqual([true, undefined, [{ ...hits[1], used: true }]]);
    await memory.rebuild();
    expect(await ana.usage(ids[0])).toMatchObject({ retrieved: [{ trace }], used: [{ trace }] });
    expect((await ana.recall("black tea", { mode: "keyword", limit: 1 })).hits[0].why.usage).toBeCloseTo(
      before.hits[0].why.usage,
      10,
    );
    expect([(await ana.trace(other.trace)).query, await ana.verify()]).toMatchObject([
      "bicycle",
      { ok: true, withheld: 0 },
    ]);
    await ana.erase(ids[1]);
    await expect(ana.trace(trace)).rejects.toMatchObject(failure("not_found", "was erased"));
    await ana.eraseAll();
    expect(await archiveOf(memory)).not.toContain("bicycle");
  });

  test("what is left of an erased trace does not have its question among its hits", async () => {
    const { ana, ids } = await drinks();
    const [{ id: turn }] = (await ana.observe({ messages: [{ text: "Which tea?" }] })).results;
    const { trace } = await ana.context("Which tea?", { turn, trace: true });
    await ana.erase(ids[0]);
    expect((await ana.trace(trace)).hits.map(({ memory }) => memory.id).sort()).toEqual(ids.slice(1).sort());
  });

  test("only a memory and a trace of this space can be cited", async () => {
    const { ana, ids } = await drinks();
    await expect(ana.markUsed("unknown")).rejects.toMatchObject(failure("not_found", "no memory"));
    await expect(ana.markUsed(ids, { trace: ids[0] })).rejects.toMatchObject(failure("not_found", "no trace"));
    const { trace } = await ana.recall("bicycle", { trace: true });
    await expect(ana.markUsed(ids, { trace })).rejects.toMatchObject(failure("invalid", `did not return ${ids[0]}`));
    await expect(ana.trace(ids[0])).rejects.toMatchObject(failure("not_found", "no trace"));
    expect(await ana.markUsed([])).toMatchObject({ revision: 4 });
  });
});
