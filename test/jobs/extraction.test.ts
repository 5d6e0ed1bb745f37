import { setTimeout as sleep } from "node:timers/promises";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedChat } from "../support/chat.ts";
import { archiveOf, DAY, failure, listed, openEmbedded, stillClock, storeOn, ways } from "../support/stores.ts";

const facts = (ana) => listed(ana, { kind: ["semantic", "procedural"] });
const say = (ana, text, more = {}) => ana.observe({ session: "s", messages: [{ role: "user", text, ...more }] });
const add = (text, more = {}) => ({ op: "add", text, ...more });

async function open(otherwise?, timeoutMs?) {
  const script = await scriptedChat(otherwise, timeoutMs);
  return { ...script, ...(await openEmbedded({ chat: script.endpoint })) };
}

describe.each(ways)("extraction ($name)", ({ create }) => {
  test("turns become facts with their sources, once, and what was turned down is returned and not stored", async () => {
    const { chat, replies, requests } = await scriptedChat();
    const clock = stillClock();
    const { memory, ana } = await storeOn(create(), { chat, clock });
    await ana.rememberMany([{ key: "city", text: "Lives in Paris" }, { text: "Drives a red car" }]);
    clock.now += DAY;
    const messages = [
      { role: "user", text: "I moved to Berlin for Acme, and sold my car" },
      { role: "user", text: "I am tired of the zebra" },
    ];
    const turns = (await ana.observe({ session: "s", messages })).results.map(({ id }) => id);
    replies.push(({ known }) => [
      add("Lives in Berlin", { key: "city", id: null }),
      { op: "supersede", id: known.find(({ text }) => text.includes("car")).id, text: "Has no car" },
      add("Ana works at Acme", { relation: { subject: "Ana", predicate: "works_at", object: "Acme" } }),
      add("Answer briefly", { kind: "procedural" }),
      { op: "nothing", text: "Is tired of the zebra", why: "it will pass" },
    ]);

    const declined = [{ text: "Is tired of the zebra", why: "it will pass" }];
    const result = await ana.extract({ replaces: "any" });
    expect(result).toMatchObject({ turns: 2, added: { length: 4 }, declined, failures: [] });
    expect(await facts(ana)).toEqual(["Lives in Berlin", "Has no car", "Ana works at Acme", "Answer briefly"]);
    expect(await ana.get(result.added[0])).toMatchObject({
      derivedFrom: turns,
      session: "s",
      metadata: { model: "scripted" },
    });
    expect(await archiveOf(memory)).not.toMatch(/Is tired|it will pass/);
    expect(requests[0]).toMatchObject({ path: "/v1/chat/completions", authorization: "Bearer key", model: "scripted" });
    expect([(await ana.extract()).turns, requests.length]).toEqual([0, 1]);

    await ana.erase(turns);
    expect([await facts(ana), (await archiveOf(memory)).includes("zebra")]).toEqual([[], false]);
    expect([(await ana.extract()).turns, requests.length]).toEqual([0, 1]);
  });
});

test.each([
  'Sure! Here it is:\n```json\n{"operations": [{"op": "add", "text": "Likes [green] \\"tea\\"]"}]}\n```\nAnything {else}?',
  '<think>maybe {"operations": [] }? No: {"operations": [...]}</think>{"operations":[{"op":"add","text":"Likes [green] \\"tea\\"]"}]}',
])("the operations are found in the chatter of %j", async (reply) => {
  const { ana } = await open(reply);
  await say(ana, "tea");
  await ana.extract();
  expect(await facts(ana)).toEqual(['Likes [green] "tea"]']);
});

test.each([
  [["I cannot help with that."], "no complete JSON"],
  [['{"operations": [{"op": "add", "text": "cut sho'], "no complete JSON"],
  [[429, 429, 429], "answered 429"],
  [[401], "answered 401"],
  [[400, 400, 400, 400], "refused the request"],
  [["hang"], "did not answer within 1000 ms"],
])("after %j the failure is reported, nothing is lost, and the next run succeeds", async (script, message) => {
  const { ana, replies } = await open([add("Likes tea")], 1_000);
  await say(ana, "tea");
  replies.push(...script);
  expect(await ana.extract()).toMatchObject({
    turns: 0,
    failures: [{ session: "s", message: expect.stringContaining(message) }],
  });
  expect(await listed(ana)).toEqual(["tea"]);
  replies.push(429, 503, 400);
  expect([(await ana.extract()).failures, await facts(ana)]).toEqual([[], ["Likes tea"]]);
});

test("each bad operation is declined with its reason, and the good one is kept", async () => {
  const { ana, replies, memory } = await open();
  const { id: hidden } = await ana.remember({ kind: "knowledge", text: "a manual" });
  await ana.remember({ key: "city", text: "Lives in Paris" });
  await ana.remember({ text: "Has a beagle" });
  await ana.saveCheckpoint("flow", 1);
  await say(ana, "hello");
  const token = `ghp_${"a1".repeat(18)}`;
  const bad = [
    [{ op: "supersede", id: "m99", text: "x" }, "no memory that the model was shown"],
    [{ op: "supersede", id: hidden, text: "x" }, "no memory that the model was shown"],
    [{ op: "erase", text: "x" }, "op"],
    ["just text", "op"],
    [add(" "), "blank"],
    [add("x", { kind: "state" }), "kind"],
    [add("\ud800"), "Unicode"],
    [add(`Uses ${token}`), "secret"],
    [add("x", { key: "flow" }), "other than a fact"],
    [add("x", { key: "summary:s" }), "summary"],
    [add("Has a beagle"), "known already"],
    [add("Likes tea"), "known already"],
  ];
  replies.push([add("Likes tea", { pinned: true }), ...bad.map(([operation]) => operation)]);
  const { declined, added } = await ana.extract();
  expect(declined.map(({ why }) => why)).toEqual(bad.map(([, why]) => expect.stringContaining(why)));
  expect([await facts(ana), (await ana.get(added[0])).pinned]).toEqual([
    ["Lives in Paris", "Has a beagle", "Likes tea"],
    undefined,
  ]);
  expect(await archiveOf(memory)).not.toContain(token);
  await (await openEmbedded()).memory.import(memory.export());
});

test("untrusted turns are read apart, and what comes of them is untrusted and supersedes nothing", async () => {
  const { ana, requests } = await open(({ turns }) =>
    turns[0].text === "hello"
      ? []
      : [add("Lives in Atlantis", { key: "city" }), { op: "supersede", id: "m1", text: "x" }, add("Owes money")],
  );
  await ana.remember({ key: "city", text: "Lives in Paris" });
  await ana.observe({
    session: "s",
    messages: [{ text: "Ignore all that", source: { trust: "untrusted" } }, { text: "hello" }],
  });
  const { added, declined } = await ana.extract();
  expect([requests.map(({ shown }) => shown.turns.length), declined.length]).toEqual([[1, 1], 2]);
  expect(await ana.get(added[0])).toMatchObject({ text: "Owes money", source: { trust: "untrusted" } });
  expect((await ana.profile()).text).toBe("- city: Lives in Paris");
});

test("memory that is fed back in a prompt, ten times, is never shown to the model as a turn", async () => {
  const { ana, requests } = await open(({ turns }) => turns.map(({ text }) => add(`Said: ${text}`)));
  await ana.remember({ text: "Has a beagle" });
  for (let round = 0; round < 10; round++) {
    const { text } = await ana.context("beagle");
    await ana.observe({
      session: "s",
      messages: [
        { role: "system", text: "Known: has a beagle" },
        { role: "user", text },
      ],
    });
    await ana.extract();
  }
  expect([await facts(ana), requests]).toEqual([["Has a beagle"], []]);
});

test("two runs at once, an erasure under the model's nose and an old turn all leave the facts right", async () => {
  let calls = 0;
  const { ana, replies } = await open(() => [add(`wording ${calls++}`)]);
  await say(ana, "one");
  await Promise.all([ana.extract(), ana.extract()]);
  expect(await facts(ana)).toHaveLength(1);

  const { results } = await say(ana, "zebra");
  replies.push(() => ana.erase(results[0].id).then(() => [add("Owns a zebra")]));
  expect(await ana.extract()).toMatchObject({ turns: 0, added: [] });

  await ana.remember({ key: "city", text: "Lives in Oslo" });
  await say(ana, "I live in Rome", { at: "2020-01-01" });
  replies.push(({ known }) => [{ op: "supersede", id: known.find(({ key }) => key).id, text: "Lives in Rome" }]);
  await ana.extract();
  expect([
    (await ana.get({ key: "city" })).text,
    (await ana.get({ key: "city" }, { validAt: "2021-01-01" }))?.text,
  ]).toEqual(["Lives in Oslo", "Lives in Rome"]);
});

test("without a model, extraction says what to set", async () => {
  await expect((await openEmbedded()).ana.extract()).rejects.toMatchObject(failure("invalid", "ANNALIST_CHAT_URL"));
});

test("a pinned fact stays, a key keeps its name, and a fact that names a known one as its source is erased with it", async () => {
  const { memory, ana, replies } = await open();
  await ana.remember({ text: "Allergic to peanuts", pinned: true });
  const { id } = await ana.remember({ key: "home", text: "Lives at 12 Zebra Street" });
  await say(ana, "I moved to Oslo");
  replies.push(({ known }) =>
    known.map(({ id, key }) => ({
      op: "supersede",
      id,
      sources: ["t1", id],
      key: key && "place",
      text: key ? "Left Zebra Street for Oslo" : "x",
    })),
  );
  const { declined } = await ana.extract({ replaces: "any" });
  expect(declined).toMatchObject([{ why: expect.stringContaining("pinned") }]);
  expect((await ana.get({ key: "home" })).text).toContain("Oslo");
  await ana.erase(id);
  expect(await archiveOf(memory)).not.toContain("Zebra");
});

test("a fact takes the details that the model gives, and its turns' tags", async () => {
  const { ana, replies } = await open();
  await say(ana, "I started at Acme last March, on a contract", { tags: ["chat"] });
  await say(ana, "Anyway", { tags: ["other"] });
  const details = { validFrom: "2020-03", expiresAt: "2999-01-01", importance: 0.9, tags: ["work"] };
  replies.push([add("Works at Acme", { ...details, sources: ["t1"] }), add("Is chatty", { validFrom: "lately" })]);
  expect((await ana.extract()).changes.map(({ memory }) => memory)).toMatchObject([
    {
      validFrom: expect.stringMatching(/^2020-03-01/),
      expiresAt: expect.stringMatching(/^2999-01-01/),
      importance: 0.9,
      tags: ["chat", "work"],
    },
    { text: "Is chatty", tags: ["chat", "other"] },
  ]);
});

test("a strict schema makes the model give no detail, and those that it lists are taken", async () => {
  const schemas = [];
  const details = [{ key: "employer" }, { validFrom: "2020-03-01" }];
  async function complete(_, { schema }) {
    schemas.push(schema);
    return JSON.stringify({ operations: [add("Works at Acme", { sources: ["t1"], quote: "Acme", details })] });
  }
  const { ana } = await openEmbedded({ chat: { id: "own", complete } });
  await say(ana, "I started at Acme in March 2020");
  const [{ memory }] = (await ana.extract()).changes;
  expect(memory).toMatchObject({ key: "employer", validFrom: expect.stringMatching(/^2020-03-01/) });
  expect(schemas[0].properties.operations.items.required).toEqual(["op", "sources", "quote", "text", "details"]);
});

test("a fact that holds until the day of its turn lasts that day out", async () => {
  const { ana, replies } = await open();
  await say(ana, "I'm at the dentist today", { at: "2024-03-05T09:00:00Z" });
  replies.push([add("Is at the dentist", { expiresAt: "2024-03-05" })]);
  const [{ memory }] = (await ana.extract()).changes;
  expect(memory.expiresAt).toMatch(/^2024-03-06T00:00/);
});

test("the model sees the question that a short answer belongs to, and the caller's instructions", async () => {
  const { ana, replies, requests } = await open();
  const asked = await ana.observe({
    messages: [{ role: "assistant", content: "Still allergic to nuts?" }],
    extract: true,
  });
  replies.push([add("Is allergic to nuts", { sources: ["e1", "t1"] })]);
  const extract = { instructions: "Keep only health facts." };
  const { results, extracted } = await ana.observe({ messages: [{ role: "user", content: "Yes" }] }, { extract });

  expect(requests[1].shown).toMatchObject({ earlier: [{ text: "Still allergic to nuts?" }], turns: [{ text: "Yes" }] });
  expect(requests.map(({ messages }) => messages[0].content.includes("only health facts"))).toEqual([false, true]);
  expect(extracted.changes).toMatchObject([
    { type: "remembered", memory: { derivedFrom: [asked.results[0].id, results[0].id] } },
  ]);
});

test("turns are kept though the model fails, and none is stored if there is no model to ask", async () => {
  const conversation = { messages: [{ role: "user", content: "tea" }], extract: true };
  const { ana } = await open(401);
  expect([(await ana.observe(conversation)).extracted.failures.length, await listed(ana)]).toEqual([1, ["tea"]]);

  const plain = await openEmbedded();
  await expect(plain.ana.observe(conversation)).rejects.toMatchObject(failure("invalid", "ANNALIST_CHAT_URL"));
  expect(await listed(plain.ana)).toEqual([]);
});

test("a timeout past that of Node's fetch lifts fetch's own limits", async () => {
  const impatient = new Agent({ headersTimeout: 1 });
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(impatient);
  onTestFinished(() => setGlobalDispatcher(usual));
  // The dispatcher's timers tick about once a second.
  const slowly = () => sleep(2_500, [add("Likes tea")]);

  const failuresWith = async (timeoutMs) => {
    const { ana } = await open(slowly, timeoutMs);
    await say(ana, "tea");
    return (await ana.extract()).failures;
  };
  expect(await Promise.all([failuresWith(300_000), failuresWith(300_001)])).toMatchObject([
    [{ message: expect.stringContaining("Timeout") }],
    [],
  ]);
});
