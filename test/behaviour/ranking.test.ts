import { describe, expect, test } from "vitest";
import { withModel } from "../support/optional.ts";
import { DAY, failure, openEmbedded, recalled, stillClock, storeOn, trigramEmbedder, ways } from "../support/stores.ts";

const said = (...lines) => lines.map((line) => ({ speaker: line.split(": ")[0], text: line.split(": ")[1] }));

describe.each(ways)("ranking ($name)", ({ create }) => {
  test("an answer is found through its question, but not across sessions or from afar", async () => {
    const { ana } = await storeOn(create());
    await ana.observe({ session: "s1", messages: said("Bo: Which instrument do you play?") });
    await ana.observe({ session: "s2", messages: said("Cy: Lovely weather") });
    await ana.observe({ session: "s1", messages: said("Ana: The cello", "Bo: Nice", "Ana: Goodbye") });
    expect(await recalled(ana, "instrument")).toEqual(["Which instrument do you play?", "The cello", "Nice"]);
    expect(await recalled(ana, "instrument", { weights: { neighbours: 0 } })).toHaveLength(1);
  });

  test("a speaker's name favours their turns, and is no reason to return one", async () => {
    const { ana } = await storeOn(create());
    for (const line of ["Ana: I drink tea", "Bo: I drink coffee", "Bo: Thanks Ana"]) {
      await ana.observe({ session: line, messages: said(line) });
    }
    expect(await recalled(ana, "what does Ana drink?")).toEqual(["I drink tea", "I drink coffee"]);
    expect(await recalled(ana, "what does Bo drink?")).toEqual(["I drink coffee", "I drink tea"]);
    expect(await recalled(ana, "what is Ana's blood type?")).toEqual([]);
  });

  test("of two equal turns, the one in a session about the query comes first", async () => {
    const { ana } = await storeOn(create());
    await ana.observe({
      session: "trip",
      messages: said("A: Lisbon hotel booked", "A: one", "A: two", "A: three", "A: hotel was noisy"),
    });
    await ana.observe({ session: "other", messages: said("A: hotel was quiet") });
    expect((await recalled(ana, "Lisbon hotel")).filter((text) => text.startsWith("hotel"))).toEqual([
      "hotel was noisy",
      "hotel was quiet",
    ]);
  });

  test("a date in the query is read against the read's own clock", async () => {
    const clock = stillClock("2023-05-10T12:00Z");
    const { ana } = await storeOn(create(), { clock });
    for (const text of ["Went hiking", "Went sailing", "Went skating"]) {
      await ana.observe({ session: text, messages: [{ text }] });
      await ana.remember({ text: `A fact from the day she ${text.slice(5)}` });
      clock.now += 31 * DAY;
    }
    expect((await recalled(ana, "where she went in May 2023"))[0]).toBe("Went hiking");
    expect(await recalled(ana, "what happened last month?")).toEqual(["Went skating"]);
    expect(await recalled(ana, "what happened last month?", { asOf: "2023-07-15" })).toEqual(["Went sailing"]);
    const thatDay = { asOf: "2023-05-10T18:00Z" };
    expect([
      await recalled(ana, "what did she do today?", thatDay),
      await recalled(ana, "price of bitcoin today", thatDay),
    ]).toEqual([["Went hiking"], []]);
  });

  test("a fact is not buried by the turns that talk around it", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ text: "Allergic to peanuts" });
    await ana.observe({
      session: "s",
      messages: Array.from({ length: 30 }, (_, n) => ({
        speaker: "Ana",
        text: `Peanuts cost ${n} euros at the market`,
      })),
    });
    expect(await recalled(ana, "is Ana allergic to peanuts?", { limit: 1 })).toEqual(["Allergic to peanuts"]);
  });

  test("a current fact comes before the old exchange that it replaced, and a name alone finds no fact", async () => {
    const { ana } = await storeOn(create());
    await ana.observe({
      session: "s",
      messages: said("Bo: Where do you live?", "Ana: I live in Paris, near the canal, in a small flat"),
    });
    await ana.rememberMany([
      { key: "city", text: "Lives in Berlin" },
      { text: "Ana's dog is called Rex" },
      { text: "Bo's dog is called Max" },
    ]);
    expect(await recalled(ana, "where does she live?", { limit: 1 })).toEqual(["Lives in Berlin"]);
    expect([await recalled(ana, "what is Ana's blood type?"), (await recalled(ana, "Ana's dog"))[0]]).toEqual([
      [],
      "Ana's dog is called Rex",
    ]);
  });

  test("importance, use and recency settle near ties, and never beat a better match unless told to", async () => {
    const { ana } = await storeOn(create(), { clock: stillClock() });
    const { results, revision } = await ana.rememberMany([
      { text: "green tea", importance: 0, validFrom: "2010-01-01" },
      { text: "tea important", importance: 1, validFrom: "2020-01-01" },
      { text: "tea recent" },
      { text: "tea used", validFrom: "2020-01-01" },
      { text: "tea plain", validFrom: "2020-01-01" },
    ]);
    await ana.markUsed(results[3].id);
    expect(await recalled(ana, "green tea")).toEqual([
      "green tea",
      "tea important",
      "tea used",
      "tea recent",
      "tea plain",
    ]);
    expect(await recalled(ana, "green tea", { asOf: revision })).toEqual([
      "green tea",
      "tea important",
      "tea recent",
      "tea plain",
      "tea used",
    ]);
    expect((await recalled(ana, "green tea", { weights: { recency: 100 } }))[0]).toBe("tea recent");
    await expect(ana.recall("tea", { weights: { recent: 1 } })).rejects.toMatchObject(failure("invalid", "weights"));
  });

  test("each mode uses its own measure, and the shares in why add up to the score", async () => {
    const { ana } = await storeOn(create(), { embedder: trigramEmbedder("wide", 2000) });
    await ana.observe({ session: "s", messages: said("Ana: marmalade", "Bo: indeed") });
    const signals = async (query, mode) => {
      const { hits } = await ana.recall(query, { mode });
      for (const { score, why } of hits) expect(Object.values(why).reduce((a, b) => a + b)).toBeCloseTo(score, 10);
      return ["keywords", "semantic"].filter((signal) => hits[0]?.why[signal]);
    };
    expect(await signals("marmalade", "hybrid")).toEqual(["keywords", "semantic"]);
    expect([await signals("marmalade", "keyword"), await signals("marmalade", "semantic")]).toEqual([
      ["keywords"],
      ["semantic"],
    ]);
    expect([await signals("marmaladd", "keyword"), await signals("marmaladd", "hybrid")]).toEqual([[], ["semantic"]]);
    expect([await recalled(ana, "xylophone"), await recalled(ana, "marmaladd", { minSimilarity: 0.99 })]).toEqual([
      [],
      [],
    ]);
    await expect((await storeOn(create())).ana.recall("x", { mode: "semantic" })).rejects.toMatchObject(
      failure("invalid", "needs an embedder"),
    );
  });

  test("many equal memories are all found by meaning, the latest first", async () => {
    const { ana } = await storeOn(create(), { embedder: trigramEmbedder() });
    await ana.rememberMany(Array(300).fill({ text: "marmalade", kind: "episodic" }));
    expect((await ana.recall("marmaladd", { limit: 3 })).hits.map(({ memory }) => memory.revision)).toEqual([
      300, 299, 298,
    ]);
  });

  test("a reranker reorders more hits than the limit, and its failure only degrades the answer", async () => {
    let rerank = async (_, texts) => texts.map(({ length }) => length);
    const { ana } = await storeOn(create(), { reranker: { rerank: (...given) => rerank(...given) } });
    await ana.rememberMany([{ text: "tea" }, { text: "tea with milk" }]);
    expect((await ana.recall("tea", { limit: 1 })).hits).toMatchObject([
      { memory: { text: "tea with milk" }, why: { reranker: expect.any(Number) } },
    ]);
    expect(await recalled(ana, "tea", { limit: 1, rerank: false })).toEqual(["tea"]);
    rerank = async () => [1];
    expect(await ana.recall("tea", { limit: 1 })).toMatchObject({
      hits: [{ memory: { text: "tea" } }],
      degraded: [{ lacks: "reranker" }],
    });
  });
});

withModel("ranking plain facts with the default model", () => {
  const PARAPHRASES = {
    "Has a beagle called Miso": "does she own a dog?",
    "Works as a nurse": "what is her job?",
    "Allergic to peanuts": "are nuts safe for her?",
    "Prefers window seats on flights": "where to sit on a plane",
    "Never eats meat or fish": "is she vegetarian?",
    "Drives a Toyota Corolla": "which car is hers?",
    "Plays the cello": "musical instrument",
    "Speaks Portuguese and German": "languages she knows",
    "Wants replies kept short": "how long should my answers be?",
    "Her daughter is six": "how old is the child?",
  };
  async function facts() {
    const { ana } = await openEmbedded({ embedder: "local", waitMs: Infinity });
    await ana.rememberMany(Object.keys(PARAPHRASES).map((text) => ({ text })));
    return ana;
  }

  test("a paraphrase that shares no word with a memory finds it first", async () => {
    const ana = await facts();
    const found = {};
    for (const query of Object.values(PARAPHRASES)) {
      expect(await recalled(ana, query, { mode: "keyword" })).toEqual([]);
      found[query] = (await recalled(ana, query))[0];
    }
    expect(found).toEqual(Object.fromEntries(Object.entries(PARAPHRASES).map((pair) => pair.toReversed())));
  });

  test("an entity's many relations do not bury the facts about it", async () => {
    const { ana } = await openEmbedded({ embedder: "local", waitMs: Infinity });
    const objects = ["Bob", "Carol", "Dan", "Eve", "Fay", "Gus", "Hal", "Ivy", "Jon", "Kim", "Lee"];
    await ana.rememberMany([
      { text: "Alice's home is in Lisbon" },
      ...objects.map((object) => ({ relation: { subject: "Alice", predicate: "knows", object } })),
    ]);
    expect(await recalled(ana, "Where does Alice live?", { limit: 1 })).toEqual(["Alice's home is in Lisbon"]);
  });

  test("a query about something else finds nothing", async () => {
    const ana = await facts();
    for (const query of [
      "quantum chromodynamics",
      "how do I rotate Kubernetes certificates?",
      "the fall of Byzantium",
      "quarterly tax deadline",
    ]) {
      expect(await recalled(ana, query)).toEqual([]);
    }
  });
});
