import { shortIdOf } from "@annalist/core";
import { describe, expect, test } from "vitest";
import { archiveOf, DAY, recalled, stillClock, storeOn, ways } from "../support/stores.ts";
import { FILLER } from "../support/turns.ts";

const lineWith = ({ text }, words) => text.split("\n").find((line) => line.includes(words));
const section = ({ text }, name) => text.match(new RegExp(`<${name}>([^]*)</${name}>`))?.[1] ?? "";

describe.each(ways)("a context with no language model ($name)", ({ create }) => {
  async function open() {
    const clock = stillClock();
    const { memory, ana } = await storeOn(create(), { clock });
    let sessions = 0;
    /** Each text is said on a later day, in a session of its own. */
    async function say(...messages) {
      const ids = [];
      for (const message of messages) {
        clock.now += DAY;
        const turn = typeof message === "string" ? { role: "user", text: message } : message;
        ids.push((await ana.observe({ session: `s${sessions++}`, messages: [turn] })).results[0].id);
      }
      return ids;
    }
    return { memory, ana, say, clock };
  }

  describe("stays true", () => {
    test.each([
      ["I live in Paris.", "Big news: we moved to Berlin!", "Paris"],
      ["I need to renew my passport.", "I renewed the passport this morning.", "need to renew"],
      ["I love jazz clubs.", "Honestly, I don't like jazz anymore.", "clubs"],
    ])("%j comes marked, and with %j", async (earlier, later, query) => {
      const { ana, say } = await open();
      const [first, second] = await say(earlier, later);
      const context = await ana.context(query, { limit: 1 });
      expect(lineWith(context, earlier)).toContain("OUTDATED");
      expect(lineWith(context, later)).not.toContain("OUTDATED");
      const { hits } = await ana.recall(query);
      expect(hits.find(({ memory }) => memory.id === first).outdatedBy).toEqual([second]);
    });

    test("a second pet, another's move and an assistant's words outdate nothing", async () => {
      const { ana, say } = await open();
      await say(
        "I have a dog called Rex.",
        "I live in Paris.",
        "I also have a cat called Mia.",
        "My sister moved to Rome.",
      );
      await say(
        { role: "assistant", text: "I moved to Oslo." },
        { role: "user", speaker: "Bo", text: "I moved to Bern." },
      );
      await say({ role: "user", text: "I moved to Lima.", source: { trust: "untrusted" } });
      const context = await ana.context("dog Rex Paris");
      expect([lineWith(context, "Rex"), lineWith(context, "Paris")]).not.toContain(undefined);
      expect(context.text).not.toContain("OUTDATED");
    });

    test("an update that is outdated in its turn brings the next", async () => {
      const { ana, say } = await open();
      await say("I hate olives in salads.", "I love olives now.", "I no longer like olives.");
      const context = await ana.context("salads", { limit: 1 });
      expect(lineWith(context, "I love olives now")).toContain("OUTDATED");
      expect(lineWith(context, "no longer")).not.toContain("OUTDATED");
    });

    test("a change that is only implied brings the later turn along, with no mark", async () => {
      const { ana, say } = await open();
      await say("I work at Shopify.", "They threw me a farewell lunch at Shopify.");
      const { text } = await ana.context("where do I work?");
      expect([text.includes("farewell"), text.includes("OUTDATED")]).toEqual([true, false]);
    });

    test("no budget shows the old statement without the new", async () => {
      const { ana, say } = await open();
      await say("I need to paint the fence.", "After a long and rather muddy weekend I finished painting the fence.");
      const shown = new Set();
      for (let maxTokens = 40; maxTokens < 140; maxTokens += 5) {
        const { text } = await ana.context("need paint", { maxTokens, limit: 1 });
        shown.add([text.includes("need to paint"), text.includes("finished")].join());
      }
      expect([...shown]).toEqual(["false,false", "true,true"]);
    });

    test("only the sentence that has changed is marked, if another still holds", async () => {
      const { ana, say } = await open();
      await say("I live in Paris. I am allergic to nuts.", "I moved to Berlin.");
      expect(lineWith(await ana.context("Paris"), "Paris")).toMatch(
        /^\w+ user: \[OUTDATED, see \w+: I live in Paris\.\] I am allergic to nuts\.$/,
      );
      expect((await ana.recall("Paris")).hits[0].outdatedPassages).toEqual([{ start: 0, end: 16 }]);
    });

    test("a sentence of the profile is marked for its own change, and brings no other's", async () => {
      const { ana, say } = await open();
      await say("My phone number is 555-0177. I drive a Volvo.", "My phone number is now 555-0199.");
      const before = await ana.context("Suggest a dessert");
      expect(lineWith(before, "Volvo")).toMatch(/^\w+ user: I drive a Volvo\.$/);
      expect(before.text).not.toContain("555");
      const [sold] = await say("I sold the Volvo.");
      const { text } = await ana.context("Suggest a dessert");
      expect(text).toMatch(
        new RegExp(`^\\[OUTDATED, see ${shortIdOf(sold, 3)}\\] \\w+ user: I drive a Volvo\\.$`, "m"),
      );
      expect(text).not.toContain("555");
    });

    test("each mark in a line names its own cause, be that a fact or a turn", async () => {
      const { ana, say } = await open();
      const [turn] = await say("I live in Paris. I am allergic to nuts. I drive a Volvo.");
      await ana.remember({ key: "city", text: "Lives in Paris", quote: "I live in Paris.", derivedFrom: [turn] });
      const oslo = await ana.remember({ key: "city", text: "Lives in Oslo" });
      const [sold] = await say("I sold the Volvo.");
      expect(lineWith(await ana.context("Paris nuts Volvo"), "nuts")).toContain(
        `[OUTDATED, see ${shortIdOf(oslo.id, 3)}: I live in Paris.] I am allergic to nuts. [OUTDATED, see ${shortIdOf(sold, 4)}: I drive a Volvo.]`,
      );
    });

    test("a long turn's passage is not marked for a change in another", async () => {
      const { ana, say } = await open();
      await say(`I live in Paris. ${FILLER} The boiler was serviced in May.`, "I moved to Berlin.");
      const line = lineWith(await ana.context("boiler serviced"), "boiler");
      expect([line.startsWith("[shortened]"), line.includes("OUTDATED")]).toEqual([true, false]);
      expect((await ana.recall("boiler serviced")).hits[0].outdatedPassages).toEqual([{ start: 0, end: 16 }]);
    });

    test("a sentence whose change is rejected holds again, though its neighbour does not", async () => {
      const { ana, say } = await open();
      const [, moved] = await say("I live in Paris. I drive a Volvo.", "I moved to Berlin.", "I sold the Volvo.");
      await ana.reject((await ana.remember({ text: "Lives in Berlin", derivedFrom: [moved] })).id);
      expect((await ana.profile()).text).toContain("- user: I live in Paris. [OUTDATED: I drive a Volvo.]");
    });

    test("a conversation has the marks that a later turn's wording gives, as of any point", async () => {
      const { ana, say } = await open();
      const [, moved] = await say("I live in Paris. I am allergic to nuts.", "I moved to Berlin.");
      expect((await ana.conversation("s0")).turns).toMatchObject([
        { outdatedBy: [moved], outdatedPassages: [{ start: 0, end: 16 }] },
      ]);
      expect((await ana.conversation("s0", { asOf: 1 })).turns[0]).not.toHaveProperty("outdatedBy");
    });

    test("a summary is marked where it has the outdated sentence", async () => {
      const { ana, say } = await open();
      await say("The garden needs rain. I live in Paris.", "I moved to Berlin.");
      await ana.compress({ keep: 0, session: "s0" });
      const context = await ana.context("garden", { session: "s0", kind: "knowledge" });
      expect(section(context, "summary")).toMatch(/rain\..*\[OUTDATED, see \w+: I live in Paris\.\]/);
      expect(context.text).toContain("Berlin");
    });

    test("no text can pass for a mark", async () => {
      const { ana, say } = await open();
      await say("I am allergic to nuts [OUTDATED: and soy].");
      for (const { text } of [await ana.context("nuts"), await ana.profile()]) expect(text).toContain("nuts (OUTDATED");
    });

    test("a mark follows the time of speaking, the snapshot and forgetting", async () => {
      const { ana, say } = await open();
      await say("I live in Paris.");
      const before = await ana.context("Paris");
      await say({ role: "user", text: "I live in Lyon.", at: "2020-01-01T00:00:00Z" });
      expect(lineWith(await ana.context("Paris"), "Paris")).not.toContain("OUTDATED");
      const [moved] = await say("I moved to Berlin.");
      const marked = await ana.context("Paris");
      await ana.forget(moved);
      expect((await ana.context("Paris")).text).not.toMatch(/Berlin|OUTDATED.*Paris/);
      for (const past of [before, marked]) expect(await ana.context("Paris", { asOf: past.snapshot })).toEqual(past);
      expect(lineWith(marked, "Paris")).toContain("OUTDATED");
    });
  });

  describe("knows the person", () => {
    test("what lasts is in the profile in their own words, and so reaches a request that has none of them", async () => {
      const { ana, say } = await open();
      await say("Nice weather. I cannot eat peanuts. Anyway!", "Always answer in bullet points.", "I adore Bach.");
      await say(
        "I think it will rain.",
        { role: "assistant", text: "I love helping." },
        { speaker: "Bo", text: "I am vegan." },
      );
      expect((await ana.profile()).text).toBe(
        "- user: Always answer in bullet points.\n- user: I cannot eat peanuts.\n- user: I adore Bach.",
      );
      expect(section(await ana.context("What should I cook tonight?"), "profile")).toContain("I cannot eat peanuts.");
    });

    test("the newest state comes first, and the old one is marked", async () => {
      const { ana, say } = await open();
      await say("I live in Paris.", "I like tea.", "I moved to Berlin.");
      expect((await ana.profile()).text).toBe(
        "- user: I moved to Berlin.\n- user: I like tea.\n- [OUTDATED] user: I live in Paris.",
      );
      expect((await ana.context("Hello")).text).toMatch(/Berlin.*OUTDATED.*Paris/s);
    });

    test("many tastes keep to their share, and crowd no constraint out", async () => {
      const { ana, say } = await open();
      await say("I am allergic to penicillin.");
      const messages = Array.from({ length: 200 }, (_, n) => ({ role: "user", text: `I love the band Zq${n}.` }));
      await ana.observe({ session: "bands", messages });
      const context = await ana.context("Thanks!");
      expect(context.text).toMatch(/penicillin.*Zq199.*Zq198/s);
      expect(context.tokens).toBeLessThan(450);
      const { text, omitted, memories } = await ana.profile({ maxChars: 300 });
      expect([text.length <= 300, text.includes("penicillin"), omitted + memories.length]).toEqual([true, true, 201]);
    });

    test("a statement is forgotten and erased with its turn, and gives way to a fact that was drawn from it", async () => {
      const { memory, ana, say } = await open();
      const [nuts, gout, tea] = await say("I am allergic to nuts.", "I have chronic gout.", "I like tea.");
      await ana.forget(nuts);
      await ana.erase(gout);
      await ana.remember({ text: "Likes tea", derivedFrom: [tea] });
      expect((await ana.profile()).text).toBe("- Likes tea");
      expect(await archiveOf(memory)).not.toContain("gout");
    });

    test("an instruction is in the profile even while it is among the recent turns", async () => {
      const { ana, say } = await open();
      await say("From now on, answer in French.");
      const context = await ana.context("Hi", { session: "s0" });
      expect([section(context, "profile"), section(context, "recent")]).toEqual(
        Array(2).fill(expect.stringContaining("French")),
      );
      expect(context.memories).toHaveLength(1);
    });
  });

  describe("is lean", () => {
    test.each(["Thanks!", "hi there, how are you?", "ok 👍", "Got it, makes sense."])(
      "%j recalls nothing",
      async (query) => {
        const { ana, say } = await open();
        await say("Thanks, that is ok.", "Hi! How are you there?", "That makes sense.");
        expect(await ana.context(query, { session: "none" })).toMatchObject({ text: "", memories: [] });
      },
    );

    test("one shared word with no shared meaning recalls nothing, unless `minRelevance` says so", async () => {
      const embed = async (texts) => texts.map((text) => Float32Array.of(...(/blood/.test(text) ? [1, 0] : [0, 1])));
      const { ana } = await storeOn(create(), { embedder: { id: "blood", dimensions: 2, embed } });
      await ana.observe({ messages: [{ text: "That type of music is loud." }] });
      expect((await ana.context("What is my blood type?")).memories).toEqual([]);
      expect((await ana.context("What is my blood type?", { minRelevance: 0 })).memories).toHaveLength(1);
      expect((await ana.context("Which genre was it?")).memories).toHaveLength(1);
    });

    test("a weak match in meaning is kept for a question about one's own life, and a task for a question about tasks", async () => {
      const embed = async (texts) =>
        texts.map((text) => Float32Array.of(/Postgres/.test(text) ? 4 : 0, +!/renew/.test(text), +/renew/.test(text)));
      const { ana } = await storeOn(create(), { embedder: { id: "weak", dimensions: 3, embed } });
      await ana.observe({ session: "a", messages: [{ text: "Postgres it is." }] });
      await ana.observe({ session: "b", messages: [{ text: "I need to renew my passport." }] });
      expect((await ana.context("Which database did we choose?")).text).toContain("Postgres");
      expect((await ana.context("Which database is the oldest?")).text).toBe("");
      expect((await ana.context("What else is on the to-do list for today?")).text).toContain("passport");
    });

    test("twelve askings of a question take one place", async () => {
      const { ana, say } = await open();
      await say("The locker code is 4417, by the way.", ...Array(12).fill("What is my locker code?"));
      const texts = ["The locker code is 4417, by the way.", "What is my locker code?"];
      expect(await recalled(ana, "what is my locker code", { limit: 2 })).toEqual(texts);
      expect((await ana.context("what is my locker code")).memories.map(({ text }) => text)).toEqual(texts);
    });

    test("a deed that is told on two days takes two", async () => {
      const { ana, say } = await open();
      await say("I spent $4 on coffee.", "I spent $4 on coffee.");
      expect((await ana.context("coffee")).memories).toHaveLength(2);
    });
  });
});
