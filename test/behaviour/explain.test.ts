import { describe, expect, test } from "vitest";
import { failure, storeOn, ways } from "../support/stores.ts";

describe.each(ways)("explaining an answer ($name)", ({ create }) => {
  /** `why` makes a traced read, and accounts for one memory. */
  async function pantry() {
    const store = await storeOn(create());
    const { ana, memory } = store;
    const drafts = {
      green: { text: "Likes green tea", tags: ["drink"] },
      black: { text: "Once had a cup of black tea at a station", kind: "knowledge" },
      bicycle: { text: "Owns a bicycle", kind: "knowledge" },
      old: { text: "Has green tea vouchers", expiresAt: "2020-01-01", validFrom: "2019-01-01" },
      state: { text: "green tea", kind: "state" },
    };
    const { results } = await ana.rememberMany(Object.values(drafts));
    const ids = Object.fromEntries(Object.keys(drafts).map((name, index) => [name, results[index].id]));
    async function why(id, operation, query, options = {}) {
      const { trace } = await ana[operation](query, { ...options, trace: true });
      const { verdict, same } = await memory.explain({ space: "ana", trace, id });
      expect(same).toBe(true);
      return verdict;
    }
    return { ...store, ids, why };
  }

  test("it names the step of a recall that left a memory out", async () => {
    const { ids, why } = await pantry();
    const of = (name, options) => why(ids[name], "recall", "green tea", options);
    expect(await of("green")).toMatchObject({ reason: "given", hit: { why: { keywords: expect.any(Number) } } });
    expect(await of("old")).toMatchObject({ reason: "not_current", state: "expired" });
    expect(await of("green", { validAt: "2001-01-01" })).toMatchObject({ reason: "not_current", state: "future" });
    expect(await of("state")).toMatchObject({ reason: "filtered" });
    const filters = { kind: "semantic", tags: ["drink"], from: "2001-01-01" };
    expect(await of("black", filters)).toMatchObject({ reason: "filtered", filters: ["kind", "tags"] });
    const unmatched = await of("bicycle");
    expect([unmatched.reason, unmatched.hit]).toEqual(["irrelevant", undefined]);
    const weak = await of("black", { minRelevance: 0.9 });
    expect([weak.reason, weak.hit.relevance < 0.9]).toEqual(["irrelevant", true]);
  });

  test("an outranked memory has the score that a longer answer gives it, however far down it is", async () => {
    const { ana, ids, why } = await pantry();
    const { hits } = await ana.recall("green tea");
    const verdict = await why(ids.black, "recall", "green tea", { limit: 1 });
    expect(verdict).toMatchObject({ reason: "outranked", hit: hits[1], rival: hits[0] });

    await ana.rememberMany(Array.from({ length: 150 }, (_, index) => ({ text: `green tea ${index}` })));
    const deep = await why(ids.black, "recall", "green tea");
    expect([deep.reason, deep.hit.score < deep.rival.score]).toEqual(["outranked", true]);
  });

  test("it names what a context's budget, its bar of relevance, its repeats and `told` left out", async () => {
    const { ana, ids, why } = await pantry();
    const long = await ana.remember({ kind: "knowledge", text: `Green tea, ${"steeped slowly ".repeat(30)}` });
    expect(await why(long.id, "context", "green tea", { maxTokens: 100 })).toMatchObject({
      reason: "budget",
      rival: { memory: { id: ids.black } },
    });
    expect((await why(long.id, "context", "green tea")).reason).toBe("given");
    expect((await why(long.id, "context", "green tea", { limit: 1 })).reason).toBe("outranked");
    expect((await why(ids.green, "context", undefined, { maxTokens: 20 })).reason).toBe("budget");
    expect((await why(ids.bicycle, "context", "Thanks!")).message).toContain("asked for nothing");
    const weak = await why(ids.bicycle, "context", "bicycle zebra violin harbour glacier saffron lantern orbit");
    expect([weak.reason, weak.hit.memory.id]).toEqual(["irrelevant", ids.bicycle]);
    const { told } = await ana.context("green tea", { told: "" });
    expect((await why(long.id, "context", "green tea", { told })).reason).toBe("told");

    const say = async (session) =>
      (await ana.observe({ session, messages: [{ text: "Where is the blue kettle?" }] })).results[0].id;
    const [first, second] = [await say("a"), await say("b")];
    for (const operation of ["recall", "context"]) {
      expect(await why(first, operation, "kettle")).toMatchObject({
        reason: "repeat",
        rival: { memory: { id: second } },
      });
    }
  });

  test("it answers for a read of several spaces from any of them, as of then, until its request is erased", async () => {
    const { memory, ana, ids } = await pantry();
    const policy = await memory.space("docs").remember({ text: "Tea is served at four in the long hall upstairs" });
    const outside = await memory.space("bo").remember({ text: "Green tea" });
    const { trace, hits } = await memory.recall(["ana", "docs"], "green tea", { limit: 1, trace: true });
    const later = await ana.remember({ text: "Green tea" });
    await ana.forget(ids.green);
    const explain = (space, id) => memory.explain({ space, trace, id });
    expect(await explain("docs")).toEqual({ hits, same: true, degraded: [] });
    expect((await explain("docs", policy.id)).verdict).toMatchObject({ reason: "outranked", rival: hits[0] });
    expect((await explain("ana", later.id)).verdict.reason).toBe("later");
    expect((await explain("bo", outside.id)).verdict.reason).toBe("other_space");
    await expect(explain("ana", "nobody")).rejects.toMatchObject(failure("not_found", "no memory"));
    await expect(memory.explain({ space: "ana", trace: "none" })).rejects.toMatchObject(failure("not_found", "trace"));
    await memory.space("docs").eraseAll();
    await expect(explain("ana")).rejects.toMatchObject(failure("not_found", "cannot be repeated"));
  });

  test("a turn that an erasure has shortened since is not said to be new", async () => {
    const { memory, ana } = await storeOn(create());
    const [turn] = (await ana.observe({ messages: [{ role: "user", text: "My locker is 1234. I knit." }] })).results;
    const fact = await ana.remember({ text: "Has locker 1234", quote: "My locker is 1234.", derivedFrom: [turn.id] });
    const { trace } = await ana.recall("bicycle", { trace: true });
    const [id] = (await ana.erase(fact.id)).shortened;
    expect((await memory.explain({ space: "ana", trace, id })).verdict.message).toContain("a later erasure left");
  });

  test("a quoted query is repeated, and never taken for no query once its turn is gone", async () => {
    const { memory, ana, ids } = await pantry();
    const quoting = { session: "s", references: ["m1"] };
    const { trace } = await ana.context("bicycle", { trace: true, quoting });
    const messages = [{ role: "user", id: "m1", text: "bicycle" }];
    const [turn] = (await ana.observe({ session: "s", messages })).results;
    const explain = () => memory.explain({ space: "ana", trace, id: ids.bicycle });
    expect(await explain()).toMatchObject({ same: true, verdict: { reason: "given" } });
    expect((await memory.findTrace(trace)).query).toBe("bicycle");
    await ana.erase(turn.id);
    await expect(explain()).rejects.toMatchObject(failure("not_found", "cannot be repeated"));
  });

  test("a context is repeated with the scores of what it recalled", async () => {
    const { memory, ana, ids } = await pantry();
    const { trace, memories } = await ana.context("bicycle", { trace: true });
    const { hits } = await memory.explain({ space: "ana", trace });
    expect(hits.map((hit) => [hit.memory, "score" in hit])).toEqual([
      [memories[0], false],
      [memories[1], true],
    ]);
    expect(memories.map(({ id }) => id)).toEqual([ids.green, ids.bicycle]);
  });
});
