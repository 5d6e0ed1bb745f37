import { FakeListChatModel } from "@langchain/core/utils/testing";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { InMemoryStore, InvalidNamespaceError } from "@langchain/langgraph-checkpoint";
import { AnnalistStore } from "annalist/langgraph";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { by, failure, listed, recalled } from "../support/stores.ts";
import { LOGS } from "../support/turns.ts";
import { places } from "./spaces.ts";

const keysOf = (items) => items.map(({ key }) => key);

const label = fc.constantFrom("a", "ab", "A b/%");
const namespace = fc.array(label, { minLength: 1, maxLength: 2 });
const key = fc.constantFrom("k", "ab:k", "", "\n", "k".repeat(300));
const scalar = fc.constantFrom(1, 2, "2", "x", true, null);
const condition = fc.oneof(
  scalar,
  fc.constant(undefined),
  fc.dictionary(fc.constantFrom("$eq", "$ne", "$gt", "$gte", "$lt", "$lte"), scalar, { maxKeys: 2 }),
  fc.dictionary(fc.constantFrom("$in", "$nin"), fc.array(scalar, { maxLength: 3 })),
);
const fields = (value) => fc.dictionary(fc.constantFrom("n", "a.b"), value, { noNullPrototype: true });
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.record({ namespace, key, value: fc.option(fields(scalar), { freq: 3 }) }) },
  fc.record({ namespace, key }),
  fc.record({ namespacePrefix: fc.array(label, { maxLength: 1 }), filter: fields(condition), limit: fc.constant(99) }),
);

/** Without what LangGraph leaves open: the times, and the order of a search. */
function comparable(result) {
  if (Array.isArray(result)) return result.map(comparable).sort();
  return result && JSON.stringify([result.namespace, result.key, Object.entries(result.value).sort()]);
}

describe.each(places)("a LangGraph store, $name", ({ open }) => {
  async function start() {
    const { ana, memory } = await open();
    return { ana, memory, store: new AnnalistStore(ana, { actor: "bot" }) };
  }

  test("a second graph's model is given what the first one stored, and another space's is not", async () => {
    const { ana, memory } = await start();
    const given = [];
    const callbacks = [{ handleChatModelStart: (_, [[first]]) => given.push(first.content), awaitHandlers: true }];
    const run = (space, text) =>
      new StateGraph(MessagesAnnotation)
        .addNode("chat", async ({ messages }, { store }) => {
          const known = await store.search(["notes"], { query: text, limit: 1 });
          await store.put(["notes"], crypto.randomUUID(), { text });
          const model = new FakeListChatModel({ responses: ["Noted"], callbacks });
          return { messages: await model.invoke([["system", `Known: ${known[0]?.value.text}`], ...messages]) };
        })
        .addEdge(START, "chat")
        .compile({ store: new AnnalistStore(space) })
        .invoke({ messages: [text] });
    await run(ana, "I have a beagle");
    await run(ana, "I play the cello");
    await run(ana, "What do I play?");
    await run(memory.space("ana:other"), "What do I play?");
    expect(given.slice(2)).toEqual(["Known: I play the cello", "Known: undefined"]);
  });

  test("random batches get the answers that InMemoryStore gives", async () => {
    const { memory } = await start();
    const batches = fc.array(fc.array(operation, { minLength: 1, maxLength: 5 }), { minLength: 12, maxLength: 12 });
    const agree = fc.asyncProperty(batches, async (batches) => {
      const [ours, theirs] = [new AnnalistStore(memory.space(crypto.randomUUID())), new InMemoryStore()];
      for (const batch of [...batches, [{ namespacePrefix: [], limit: 99 }]]) {
        // InMemoryStore hands out the very items that a batch's writes then change, so its reads go first.
        const expected = [];
        for (const one of batch) expected.push("value" in one ? null : comparable((await theirs.batch([one]))[0]));
        // In one batch it would take the key "k" in ["a", "ab"] and the key "ab:k" in ["a"] for the same item.
        for (const one of batch) if ("value" in one) await theirs.batch([one]);
        expect((await ours.batch(batch)).map(comparable)).toEqual(expected);
      }
    });
    await fc.assert(agree, { seed: 1926854088, numRuns: 8 });
  });

  test("pages and namespaces are those that InMemoryStore gives", async () => {
    const stores = [(await start()).store, new InMemoryStore()];
    const same = async (read) => expect(await read(stores[0])).toEqual(await read(stores[1]));
    const puts = [
      ...Array.from({ length: 60 }, (_, n) => ({ namespace: ["a"], key: `k${n}`, value: { n } })),
      ...["b x y", "a x", "ab y", "a z y", "B"].map((path) => ({ namespace: path.split(" "), key: "k", value: {} })),
      { namespace: ["l".repeat(300), "\t"], key: "k", value: {} },
    ];
    for (const store of stores) await store.batch(puts);
    for (const store of stores) await store.put(["a"], "k1", { n: 99 });

    for (const options of [
      {},
      { limit: 0 },
      { filter: { n: undefined } },
      { offset: 48, limit: 5 },
      { filter: { n: { $gt: 50 } }, offset: 2 },
    ]) {
      await same(async (store) => keysOf(await store.search(["a"], options)));
    }
    for (const options of [{}, { prefix: ["a"] }, { prefix: ["*", "x"] }, { suffix: ["y"], maxDepth: 1 }]) {
      await same((store) => store.listNamespaces(options));
      await same((store) => store.listNamespaces({ ...options, offset: 1, limit: 2 }));
    }
  });

  test("a query ranks the indexed fields within a prefix, and the other items follow with no score", async () => {
    const { ana, store } = await start();
    await ana.remember({ text: "A cello that is no item" });
    await store.put(["a"], "dog", { text: "Has a beagle", tags: ["pet"] });
    await store.put(["a"], "hidden", { text: "cello" }, false);
    await store.put(["a"], "elsewhere", { text: "cello", title: "Music" }, ["title"]);
    await store.put(["a"], "book", { chapters: [{ text: "Intro" }, { text: "On the\ncello" }] }, ["chapters[*].text"]);
    await store.put(["ab"], "outside", { text: "cello" });

    const found = await store.search(["a"], { query: "cello" });
    expect(keysOf(found)).toEqual(["book", "dog", "hidden", "elsewhere"]);
    expect(found.map(({ score }) => score > 0)).toEqual([true, false, false, false]);
    expect(keysOf(await store.search(["a"], { query: "cello", offset: 1, limit: 1 }))).toEqual(["dog"]);
    expect(keysOf(await store.search([], { query: "cello", filter: { tags: ["pet"] } }))).toEqual(["dog"]);
    expect(await recalled(ana, "beagle")).toEqual(["text: Has a beagle\ntags: pet"]);
  });

  test("the score is the relevance, from 0 to 1, and a query that is too long is searched by its end too", async () => {
    const { store } = await start();
    await store.put(["a"], "both", { text: "cello lessons" });
    await store.put(["a"], "one", { text: "driving lessons" });
    const [both, one] = await store.search(["a"], { query: "cello lessons" });
    expect([both.score, one.score > 0 && one.score < 0.5]).toEqual([1, true]);
    expect((await store.search(["a"], { query: `${LOGS}\ndriving` }))[0]).toMatchObject({ key: "one", score: 1 });
  });

  test("an item keeps its creation time and its history, until it is erased", async () => {
    const { ana, store } = await start();
    await store.put(["a"], "home", { city: "Paris" });
    await store.put(["a"], "home", { city: "Berlin" });
    const item = await store.get(["a"], "home");
    await store.delete(["a"], "home");
    expect(await store.listNamespaces()).toEqual([]);

    const changes = await store.history(["a"], "home");
    expect(changes).toMatchObject([
      { type: "remembered", recordedAt: item.createdAt.toISOString(), memory: { value: { city: "Paris" } } },
      { type: "revised", recordedAt: item.updatedAt.toISOString(), memory: { value: { city: "Berlin" } } },
      { type: "forgotten", actor: by("bot") },
    ]);
    await ana.erase(changes[0].memory.id);
    expect(await store.history(["a"], "home")).toEqual([]);
  });

  test("writers that race leave one item, and none of them fails", async () => {
    const { store } = await start();
    await Promise.all([1, 2, 3].map((n) => store.put(["a"], "k", { n })));
    expect(await store.search([])).toHaveLength(1);
    await Promise.all([store.delete(["a"], "k"), store.put(["a"], "k", { n: 4 })]);
    expect((await store.search([])).filter(({ value }) => value.n !== 4)).toEqual([]);
  });

  test("a bad operation is refused by name, and nothing of its batch is stored", async () => {
    const { ana, store } = await start();
    const after = (bad) => store.batch([{ namespace: ["a"], key: "k", value: {} }, bad]);
    await expect(after({ namespace: ["a:b"], key: "k", value: {} })).rejects.toThrow(InvalidNamespaceError);
    for (const [bad, message] of [
      [{ namespace: ["a"], key: "k", value: { when: new Date() } }, "value.when"],
      [{ namespace: ["a"], key: "k", value: {}, ttl: 5 }, "ttl"],
      [{ namespacePrefix: [], filter: { n: { $regex: "x" } } }, "$regex"],
      [{ namespacePrefix: [], limit: -1 }, "limit"],
    ]) {
      await expect(after(bad)).rejects.toMatchObject(failure("invalid", message));
    }
    expect(await listed(ana)).toEqual([]);
    expect(() => new AnnalistStore(ana, { index: {} })).toThrow('unknown name "index"');
  });
});
