import { describe, expect, test } from "vitest";
import { withModel } from "../support/optional.ts";
import { failure, openEmbedded, recalled, stillClock, storeOn, ways } from "../support/stores.ts";
import { FILLER } from "../support/turns.ts";

const relevances = async (ana, query, options) => (await ana.recall(query, options)).hits.map((hit) => hit.relevance);

describe.each(ways)("relevance ($name)", ({ create }) => {
  async function music(wiring) {
    const { ana } = await storeOn(create(), wiring);
    await ana.rememberMany([
      { text: "Her type of music is jazz" },
      { text: "Music keeps her awake" },
      { text: "Owns a cat" },
    ]);
    return ana;
  }

  test("it is from 0 to 1, follows the order of the hits, and tells a full match from the least bad", async () => {
    const ana = await music();
    const [full, partial] = await relevances(ana, "type of music");
    expect([full, partial > 0 && partial < 0.5]).toEqual([1, true]);
    expect((await relevances(ana, "blood type"))[0]).toBeLessThan(0.5);
    expect((await relevances(ana, "type of music", { weights: { keywords: 100 } }))[0]).toBe(1);
  });

  test("minRelevance leaves out weaker hits, in a recall and in a context, even if that leaves none", async () => {
    const ana = await music();
    expect(await recalled(ana, "type of music", { minRelevance: 0.5 })).toEqual(["Her type of music is jazz"]);
    expect(await recalled(ana, "blood type", { minRelevance: 0.5 })).toEqual([]);
    await ana.observe({ session: "s", messages: [{ text: "I type fast" }] });
    expect((await ana.context("blood type")).text).toContain("I type fast");
    expect((await ana.context("blood type", { minRelevance: 0.5 })).text).not.toContain("<recalled>");
    await expect(ana.recall("x", { minRelevance: 2 })).rejects.toMatchObject(failure("invalid", "minRelevance"));
  });

  test("a turn that is found through its question or its date has relevance too", async () => {
    const { ana } = await storeOn(create(), { clock: stillClock("2026-01-02T12:00Z") });
    const at = "2026-01-01T12:00Z";
    await ana.observe({
      session: "s",
      messages: [
        { text: "Which instrument?", at },
        { text: "The cello", at },
      ],
    });
    expect(await recalled(ana, "instrument", { minRelevance: 0.5 })).toContain("The cello");
    expect((await relevances(ana, "what happened yesterday?"))[0]).toBe(0.5);
  });
});

describe.each(ways)("a reranker ($name)", ({ create }) => {
  async function blending(logitOf) {
    const shown = [];
    const rerank = async (_, texts) => {
      shown.push(...texts);
      return texts.map(logitOf);
    };
    return { ...(await storeOn(create(), { reranker: { rerank } })), shown };
  }

  test("probabilities count as their logits do, so one that is sure overturns a far better match", async () => {
    const logits = { "green tea cup": -3, "green tea pot": 0, tea: 5 };
    async function hitsBy(scoreOf) {
      const { ana } = await blending(scoreOf);
      await ana.rememberMany(Object.keys(logits).map((text) => ({ text })));
      return (await ana.recall("green tea")).hits.map(({ memory, score }) => [memory.text, score.toFixed(3)]);
    }
    expect(await hitsBy((text) => 1 / (1 + Math.exp(-logits[text])))).toEqual(await hitsBy((text) => logits[text]));
    expect((await hitsBy((text) => Number(text === "tea")))[0][0]).toBe("tea");
  });

  test("it settles a near tie, does not overturn a far better match, and is one share of the score", async () => {
    const logits = { "green tea cup": -3, "green tea pot": 0, tea: 5 };
    const { ana } = await blending((text) => logits[text]);
    await ana.rememberMany(["tea", "green tea pot", "green tea cup"].map((text) => ({ text })));
    const { hits: before } = await ana.recall("green tea", { rerank: false });
    const { hits } = await ana.recall("green tea");
    expect(before[0].memory.text).toBe("green tea cup");
    expect(hits.map(({ memory }) => memory.text)).toEqual(["green tea pot", "green tea cup", "tea"]);
    expect(hits[0].why).toEqual({ ...before[1].why, reranker: expect.closeTo(3 * 0.035 * before[0].score, 10) });
    for (const { score, relevance } of hits) expect(relevance).toBeCloseTo(score / hits[0].score, 10);
  });

  test("it is shown the best 30 whatever the limit, and the rest stay behind them", async () => {
    const { ana, shown } = await blending(() => -11);
    await ana.rememberMany(Array.from({ length: 40 }, (_, n) => ({ text: `tea ${n}` })));
    expect(await recalled(ana, "tea", { limit: 40 })).toEqual(await recalled(ana, "tea", { limit: 40, rerank: false }));
    expect(shown).toHaveLength(30);
  });

  test("it is shown an answer after its question, and a long text by the passage that matched", async () => {
    const { ana, shown } = await blending(() => 0);
    const messages = [
      { speaker: "Bo", text: "Hello. Which instrument?" },
      { speaker: "Ana", text: "The cello" },
    ];
    await ana.observe({ session: "s", messages });
    await ana.remember({ text: `${FILLER} An instrument needs tuning.` });
    const { passage } = (await ana.recall("instrument")).hits.find((hit) => hit.passage);
    expect(shown.sort()).toEqual(["Bo: Hello. Which instrument?", passage.text, "Which instrument? Ana: The cello"]);
  });
});

withModel("relevance with the default model", () => {
  test("one threshold keeps the answers to paraphrases, and drops what shares only a word or a theme", async () => {
    const { ana } = await openEmbedded({ embedder: "local", waitMs: Infinity });
    const facts = [
      "Allergic to peanuts",
      "Plays the cello",
      "Her favourite type of music is jazz",
      "Drives a Toyota Corolla",
    ];
    await ana.rememberMany(facts.map((text) => ({ text })));
    const best = async (query) => (await recalled(ana, query, { minRelevance: 0.4 }))[0];
    expect(await best("nut allergy")).toBe(facts[0]);
    expect(await best("what music does she like?")).toBe(facts[2]);
    expect([await best("blood type"), await best("train timetable")]).toEqual([undefined, undefined]);
  });
});
