import { describe, expect, test } from "vitest";
import { scriptedChat } from "../support/chat.ts";
import { listed, storeOn, ways } from "../support/stores.ts";

/** A model that has a rule for each kind of sentence. */
const modelOf =
  (...rules) =>
  ({ turns }) =>
    turns.flatMap(({ id, text }) =>
      text.split(/(?<=\.) /).flatMap((quote) =>
        rules.flatMap(([pattern, fact, key]) => {
          const found = pattern.exec(quote);
          return found ? { op: "add", sources: [id], quote, key, text: `${fact} ${found[1]}` } : [];
        }),
      ),
    );
const CITY = [/(?:live in|moved to) (\w+)/, "Lives in", "city"];
const HOME = [CITY[0], "Has a home in", "city"];
const LIKES = [/I like (\w+)/, "Likes"];
const OWNS = [/I own (\w+)/, "Owns"];

const texts = (memories) => memories.map(({ text }) => text);
const facts = async (space, options = {}) => (await listed(space, { kind: "semantic", ...options })).sort();
const summary = ({ added, changed, dropped }) => ({
  added: texts(added),
  changed: changed.map(({ before, after }) => `${before.text} > ${after.text}`),
  dropped: texts(dropped),
});
const NOTHING = { added: [], changed: [], dropped: [] };
const AGAIN = { again: true };

describe.each(ways)("reading the turns again ($name)", ({ create }) => {
  const SAID = ["I live in Paris.", "I like figs.", "I own skis.", "I moved to Berlin."];
  const FIRST = ["Likes figs", "Lives in Berlin"];

  /** Each turn is said on a day of its own, and the sessions take turns. */
  async function extracted(said = SAID) {
    let model = modelOf(CITY, LIKES);
    const { chat, replies, requests } = await scriptedChat((shown) => model(shown));
    const { ana } = await storeOn(create(), { chat });
    for (const [index, text] of said.entries()) {
      const messages = [{ role: "user", text, at: `2024-03-0${index + 1}T12:00:00Z` }];
      await ana.observe({ session: `s${index % 2}`, messages }, { extract: true });
    }
    requests.length = 0;
    const idOf = async (text) => (await ana.list({ status: "all" })).memories.findLast((it) => it.text === text).id;
    const use = (...rules) => {
      model = modelOf(...rules);
    };
    return { ana, replies, requests, idOf, use, revision: (await ana.snapshot()).revision };
  }

  test("a dry run shows the model only its own facts and callers', in order, and writes nothing", async () => {
    const { ana, requests, use } = await extracted();
    const { revision } = await ana.remember({ text: "Is on the gold plan" });
    use(HOME, OWNS);
    const result = await ana.extract({ ...AGAIN, dryRun: true, instructions: "Keep belongings" });
    expect(summary(result)).toEqual({
      added: ["Owns skis"],
      changed: ["Lives in Paris > Has a home in Paris", "Lives in Berlin > Has a home in Berlin"],
      dropped: ["Likes figs"],
    });
    expect(requests.flatMap(({ shown }) => texts(shown.turns))).toEqual(SAID);
    expect(texts(requests[3].shown.known).sort()).toEqual(["Has a home in Paris", "Is on the gold plan", "Owns skis"]);
    expect(requests[0].messages[0].content).toContain("Keep belongings");
    expect([result.turns, (await ana.snapshot()).revision]).toEqual([4, revision]);
    await expect(ana.extract({ dryRun: true })).rejects.toThrow("dryRun: needs `again`");
  });

  test("a dry run's answers adopt what it showed, though the model would now say otherwise", async () => {
    const { ana, requests, use } = await extracted();
    use(HOME, OWNS);
    const { answers, ...shown } = await ana.extract({ ...AGAIN, dryRun: true });
    use(LIKES);
    requests.length = 0;
    await ana.observe({ session: "s0", messages: [{ role: "user", text: "I own oars." }] });
    const other = await ana.extract({ ...AGAIN, answers, instructions: "Keep nothing" });
    expect([summary(other), other.failures[0].message]).toEqual([NOTHING, expect.stringContaining("other options")]);
    expect([summary(await ana.extract({ ...AGAIN, answers })), requests]).toEqual([summary(shown), []]);
    await expect(ana.extract({ ...AGAIN, answers: "x" })).rejects.toThrow("answers: must be those of a dry run");
  });

  test("adopts the difference once, keeps the turns and the past, and can be rolled back and done again", async () => {
    const { ana, use, revision } = await extracted();
    expect(await ana.extract(AGAIN)).toMatchObject({ ...NOTHING, revision });
    use(HOME, OWNS);
    const preview = summary(await ana.extract({ ...AGAIN, dryRun: true }));
    const result = await ana.extract(AGAIN);
    expect(summary(result)).toEqual(preview);
    expect(await ana.get(result.added[0].id)).toEqual(result.added[0]);
    expect(await facts(ana)).toEqual(["Has a home in Berlin", "Owns skis"]);
    expect(await facts(ana, { validAt: "2024-03-02T00:00:00Z" })).toEqual(["Has a home in Paris"]);
    expect(await facts(ana, { asOf: revision })).toEqual(FIRST);
    expect(await listed(ana, { kind: "episodic" })).toEqual(SAID);
    expect(await ana.extract(AGAIN)).toMatchObject({ ...NOTHING, revision: result.revision });

    await ana.rollback({ to: revision });
    expect(await facts(ana)).toEqual(FIRST);
    expect(summary(await ana.extract(AGAIN))).toEqual(preview);
    use(CITY, LIKES);
    await ana.extract(AGAIN);
    expect(await facts(ana)).toEqual(FIRST);
  });

  test("a fact that comes out the same keeps its id, and holds again if what ended it is dropped", async () => {
    const { ana, use, idOf } = await extracted();
    const paris = await idOf("Lives in Paris");
    use([/live in (\w+)/, "Lives in", "city"], LIKES);
    const result = await ana.extract(AGAIN);
    expect(summary(result)).toEqual({
      added: [],
      changed: ["Lives in Paris > Lives in Paris"],
      dropped: ["Lives in Berlin"],
    });
    expect((await ana.get({ key: "city" })).id).toBe(paris);
  });

  const ACTS = [
    ["corrected", (ana, id) => ana.revise(id, { text: "Likes dates" }), ["Likes dates"]],
    ["replaced", (ana, id) => ana.remember({ text: "Likes dates", supersedes: [id] }), ["Likes dates"]],
    ["rejected", (ana, id) => ana.reject(id), []],
    ["forgot", (ana, id) => ana.forget(id), []],
    ["forgot alone", (ana, id) => ana.forget(id, { alone: true }), []],
    ["erased", (ana, id) => ana.erase(id), []],
    ["erased alone", (ana, id) => ana.erase(id, { alone: true }), []],
  ];
  test.each(ACTS)("what a person %s stays so, in any words, though another turn said it too", async (_, act, left) => {
    const { ana, use, idOf } = await extracted([...SAID, "As you know, I like figs."]);
    await act(ana, await idOf("Likes figs"));
    use(CITY, OWNS, [LIKES[0], "Is fond of"]);
    expect(summary(await ana.extract(AGAIN))).toEqual({ ...NOTHING, added: ["Owns skis"] });
    expect(await facts(ana)).toEqual([...left, "Lives in Berlin", "Owns skis"]);
  });

  test("what a person forgot and then said again is kept", async () => {
    const { ana, idOf } = await extracted();
    await ana.forget(await idOf("Likes figs"));
    await ana.observe({ session: "later", messages: [{ role: "user", text: "I like figs." }] }, { extract: true });
    expect(await ana.extract(AGAIN)).toMatchObject(NOTHING);
    expect(await facts(ana)).toEqual(FIRST);
  });

  test("the same holds for what a replay added, and for what it dropped and a person reinstated", async () => {
    const { ana, use } = await extracted();
    use(CITY, OWNS);
    const { added, dropped } = await ana.extract(AGAIN);
    await ana.erase(added[0].id, { alone: true });
    await ana.reinstate(dropped[0].id);
    expect(await ana.extract(AGAIN)).toMatchObject(NOTHING);
    expect(await facts(ana)).toEqual(FIRST);
  });

  test("a turn that repeated a fact does not undo its correction", async () => {
    const { ana, use, idOf } = await extracted(["I live in Paris.", "Yes, I live in Paris."]);
    await ana.revise(await idOf("Lives in Paris"), { text: "Lives in Lyon" });
    use(HOME);
    expect(await ana.extract(AGAIN)).toMatchObject(NOTHING);
    expect(await facts(ana)).toEqual(["Lives in Lyon"]);
  });

  test("what a rejected fact had replaced stays current", async () => {
    const { ana, use } = await extracted();
    await ana.reject({ key: "city" });
    use(HOME, LIKES);
    await ana.extract(AGAIN);
    expect(await facts(ana)).toEqual(["Has a home in Paris", "Likes figs"]);
  });

  test("a corrected fact still ends where a later turn ended it", async () => {
    const { ana, use, idOf } = await extracted();
    await ana.revise(await idOf("Lives in Paris"), { text: "Lives in Lyon" });
    expect(await ana.extract(AGAIN)).toMatchObject(NOTHING);
    use(HOME, LIKES);
    await ana.extract(AGAIN);
    expect(await facts(ana)).toEqual(["Has a home in Berlin", "Likes figs"]);
    expect(await facts(ana, { validAt: "2024-03-02T00:00:00Z" })).toEqual(["Lives in Lyon"]);
  });

  test("leaves what a service wrote, and the sessions that were not asked for", async () => {
    const { ana, use } = await extracted();
    const { id } = await ana.remember({ key: "gear", value: { skis: 2 }, validFrom: "2024-01-01" });
    const before = await ana.get(id);
    use(CITY, [...OWNS, "gear"]);
    expect(await ana.extract({ ...AGAIN, session: "s0" })).toMatchObject({
      ...NOTHING,
      declined: [{ text: "Owns skis" }],
    });
    expect(await ana.get(id)).toEqual(before);
  });

  test.each([401, "no JSON"])("writes nothing if the model gives only %j from midway", async (failure) => {
    const { ana, replies, revision } = await extracted();
    replies.push([], [], failure, failure);
    expect(await ana.extract(AGAIN)).toMatchObject({ ...NOTHING, failures: [{ session: "s0" }], revision });
  });

  test.each([400, "no JSON"])("a turn that gets %j keeps its facts, and the others are read", async (failure) => {
    const { ana, replies } = await extracted();
    const refusing = (shown) => (texts(shown.turns).includes(SAID[1]) ? failure : modelOf(CITY, OWNS)(shown));
    replies.push(...Array(12).fill(refusing));
    const result = await ana.extract(AGAIN);
    expect(summary(result)).toEqual({ ...NOTHING, added: ["Owns skis"] });
    expect(result.failures).toMatchObject([{ session: "s1", turn: expect.any(String) }]);
  });

  test.each([
    ["called off", { text: "The job at Zed fell through" }],
    ["put off", { text: "Works at Zed", key: "job", validFrom: "2099-09-01" }],
  ])("a plan that was %s comes out the same", async (_, change) => {
    const { ana, replies } = await extracted([]);
    const story = [
      [{ op: "add", key: "job", text: "Works at Acme" }],
      [{ op: "add", key: "job", text: "Works at Zed", validFrom: "2099-06-01" }],
      ({ known }) => [{ op: "supersede", id: known.find(({ begins }) => begins).id, ...change }],
    ];
    replies.push(...story, ...story);
    for (const session of ["a", "b", "c"]) {
      await ana.observe({ session, messages: [{ role: "user", text: "About my job" }] }, { extract: true });
    }
    const { revision } = await ana.snapshot();
    expect(await ana.extract(AGAIN)).toMatchObject({ ...NOTHING, turns: 3, declined: [], revision });
  });

  test("a fact stays if what its new wording was to supersede is corrected meanwhile", async () => {
    const { ana, replies, idOf } = await extracted([SAID[0], SAID[3]]);
    replies.push(modelOf(HOME), async () => {
      await ana.revise(await idOf("Lives in Paris"), { text: "Lives in Lyon" });
      return [{ op: "supersede", id: "m1", text: "Has a home in Berlin" }];
    });
    expect(await ana.extract(AGAIN)).toMatchObject(NOTHING);
    expect(await facts(ana)).toEqual(["Lives in Berlin"]);
  });

  test("reads unread turns too, and respects what is written while it reads", async () => {
    const { ana, use, replies, idOf } = await extracted();
    const say = (text, extract) => ana.observe({ session: "late", messages: [{ role: "user", text }] }, { extract });
    await say("I own boots.", false);
    use(HOME, OWNS);
    replies.push(async (shown) => {
      await ana.observe(
        { session: "other", messages: [{ role: "user", text: "I moved to Rome." }] },
        { extract: true },
      );
      await ana.revise(await idOf("Likes figs"), { text: "Likes dates" });
      await say("I own maps.", false);
      return modelOf(HOME)(shown);
    });
    await ana.extract(AGAIN);
    expect((await ana.extract()).turns).toBe(1);
    expect(await facts(ana)).toEqual(["Has a home in Rome", "Likes dates", "Owns boots", "Owns maps", "Owns skis"]);
  });
});
