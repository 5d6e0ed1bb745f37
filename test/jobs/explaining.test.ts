import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backends, temporaryFolder } from "../support/backends.ts";
import { scriptedChat } from "../support/chat.ts";
import { countedPorts } from "../support/counted.ts";
import { startService } from "../support/service.ts";
import { shell } from "../support/shell.ts";
import { archiveOf, DAY, failure, openEmbedded, stillClock, storeOn, ways } from "../support/stores.ts";

const say = async (space, text, session = "s") =>
  (await space.observe({ session, messages: [{ role: "user", text }] })).results[0].id;
const city = (name, quote) => ({ op: "add", key: "city", text: `Lives in ${name}`, quote });

describe.each(ways)("explaining extraction ($name)", ({ create }) => {
  async function open() {
    const [script, clock] = [await scriptedChat(), stillClock()];
    const store = await storeOn(create(), { chat: script.chat, clock });
    async function tell(text, operations, instructions?) {
      clock.now += DAY;
      const turn = await say(store.ana, text);
      script.replies.push(operations);
      return { turn, facts: (await store.ana.extract({ instructions })).added };
    }
    async function backlog() {
      await store.memory.catchUp();
      return (await store.memory.status()).spaces[0].extraction;
    }
    return { ...script, ...store, clock, tell, backlog };
  }

  test("a history has the passage, the model and the version of the instructions behind each change", async () => {
    const { ana, tell } = await open();
    const paris = await tell("Hi! I live in Paris.", [city("Paris", "I live in Paris.")]);
    const berlin = await tell("I knit. We moved to Berlin.", [city("Berlin", "We moved to Berlin.")], "Be brief.");
    await ana.revise(berlin.facts[0], { importance: 1 });
    const [first, second, revised] = (await ana.history({ key: "city" })).changes;
    const moved = { model: "scripted", passages: [{ turn: berlin.turn, text: "We moved to Berlin." }] };
    expect([first.passages, second]).toMatchObject([[{ turn: paris.turn, text: "I live in Paris." }], moved]);
    expect(first.instructionsVersion).toMatch(/^\w{8}$/);
    expect(second.instructionsVersion).not.toBe(first.instructionsVersion);
    expect([revised.passages, revised.model]).toEqual([undefined, undefined]);

    await ana.revise(berlin.turn, { text: "I knit a lot. We moved to Berlin." });
    expect((await ana.history(paris.facts[0])).changes[1]).toMatchObject({ type: "superseded", ...moved });
    const car = await ana.remember({ text: "Has a car", metadata: { model: "Golf" } });
    expect((await ana.history(car.id)).changes[0].model).toBeUndefined();
  });

  test("a passage outlasts the erasure of its neighbour, and not its own forgetting or erasure", async () => {
    const { ana, tell } = await open();
    const [paris] = (await tell("I live in Paris.", [city("Paris", "I live in Paris.")])).facts;
    const gout = { op: "add", text: "Has gout", quote: "I have gout." };
    const { facts } = await tell("I have gout. We settled in Berlin.", [gout, city("Berlin", "We settled in Berlin.")]);
    const quoted = async (options?) =>
      (await ana.history(paris, options)).changes.flatMap(({ passages = [] }) => passages.map(({ text }) => text));
    await ana.erase(facts[0]);
    const { revision } = await ana.snapshot();
    expect(await quoted()).toEqual(["I live in Paris.", "We settled in Berlin."]);
    await ana.forget(facts[1]);
    expect(await quoted()).toEqual(["I live in Paris."]);
    await ana.erase(facts[1]);
    expect([await quoted(), await quoted({ asOf: revision })]).toEqual([["I live in Paris."], ["I live in Paris."]]);
  });

  test("status counts the turns that wait, their age and the failures, through forgetting and erasure", async () => {
    const { ana, clock, replies, backlog, tell } = await open();
    const { facts } = await tell("I knit. I live in Paris.", [city("Paris", "I live in Paris.")]);
    const first = await say(ana, "I have gout. I sail.");
    clock.now += 60_000;
    const second = await say(ana, "Hello", "other");
    replies.push(401);
    await ana.extract();
    expect(await backlog()).toEqual({ unread: 2, oldestUnreadSeconds: 60, failures: 1, refused: 0 });

    await ana.forget(second);
    expect((await backlog()).unread).toBe(1);
    await ana.reinstate(second);
    const { id } = await ana.remember({ text: "Has gout", derivedFrom: [first], quote: "I have gout." });
    await ana.erase([id, ...facts]);
    expect((await backlog()).unread).toBe(2);
    await ana.extract({ session: "s" });
    expect((await backlog()).unread).toBe(1);
    await ana.extract();
    expect(await backlog()).toEqual({ unread: 0, oldestUnreadSeconds: 0, failures: 0, refused: 0 });
  });

  test("a turn that the model refuses is counted as that, and no longer waits", async () => {
    const { ana, replies, backlog } = await open();
    await say(ana, "Something unspeakable");
    replies.push(
      ...Array.from(
        { length: 10 },
        () =>
          ({ turns }) =>
            turns[0]?.text.includes("unspeakable") ? 400 : [],
      ),
    );
    await ana.extract();
    expect(await backlog()).toEqual({ unread: 0, oldestUnreadSeconds: 0, failures: 0, refused: 1 });
  });

  test("its notes are in an archive, and in no diff or readable export", async () => {
    const { ana, memory, tell } = await open();
    await tell("I live in Paris.", [city("Paris")]);
    await ana.saveCheckpoint("flow", 1);
    const { added, hidden } = await ana.diff({ from: 0, status: "all" });
    expect([added.map(({ text }) => text), hidden]).toEqual([["I live in Paris.", "Lives in Paris", "flow: 1"], []]);
    expect(await archiveOf(memory)).toContain("Turns read");
    for (const format of ["json", "csv", "markdown"]) {
      const exported = await archiveOf(memory, { format, status: "all" });
      expect([format, exported.includes("Lives in Paris"), exported.includes("Turns read")]).toEqual([
        format,
        true,
        false,
      ]);
    }
  });
});

test("counting a long backlog is right, and once it is read it costs nothing, though an old turn still waits", async () => {
  const { faults, workOf } = countedPorts();
  const chat = { id: "idle", complete: async () => '{"operations": []}' };
  const { ana, memory } = await storeOn(backends[0].create(), { chat, faults });
  const unread = async () => (await memory.status()).spaces[0].extraction.unread;
  async function cost() {
    await say(ana, "Hello again");
    await ana.extract({ session: "s" });
    await memory.catchUp();
    return workOf(async () => expect(await unread()).toBe(1));
  }
  // Indexing in the background may add to any one count.
  const leastCost = async () => Math.min(await cost(), await cost(), await cost());
  await say(ana, "Left waiting", "other");
  await cost();
  const before = await leastCost();
  for (const batch of [0, 1, 2]) {
    await ana.rememberMany(
      Array.from({ length: 340 }, (_, n) => ({ kind: "episodic", session: "s", text: `${batch} ${n}` })),
    );
  }
  await memory.catchUp();
  expect([await unread(), await unread()]).toEqual([1_021, 1_021]);
  await cost();
  expect(await leastCost()).toBe(before);
});

describe("instructions by prefix", () => {
  const byPrefix = { acme: "FOR-ACME", "acme:eu": "FOR-EUROPE" };
  const givenIn = ({ messages }) => messages[0].content.match(/FOR-\w+/g)?.join();
  function fileOf(json) {
    const file = join(temporaryFolder(), "instructions.json");
    writeFileSync(file, JSON.stringify(json));
    return file;
  }

  test("the longest prefix of whole segments wins, and a call's own instructions over that", async () => {
    const { endpoint, requests } = await scriptedChat();
    const { memory } = await openEmbedded({ chat: endpoint, extractionInstructions: { ...byPrefix, "": "FOR-ALL" } });
    for (const [name, instructions] of [["acme:eu:ana"], ["acme:europe"], ["acme"], ["acmes"], ["acme:x", "FOR-NOW"]]) {
      await say(memory.space(name), "Hello");
      await memory.space(name).extract({ instructions });
    }
    expect(requests.map(givenIn)).toEqual(["FOR-EUROPE", "FOR-ACME", "FOR-ACME", "FOR-ALL", "FOR-NOW"]);
  });

  test("a prefix that no space can have is refused", async () => {
    const { endpoint: chat } = await scriptedChat();
    const refusal = failure("invalid", "acme:: is not a prefix");
    await expect(openEmbedded({ chat, extractionInstructions: { "acme:": "x" } })).rejects.toMatchObject(refusal);
    vi.stubEnv("ANNALIST_EXTRACTION_INSTRUCTIONS_BY_PREFIX", fileOf({ "acme:": "x" }));
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(openEmbedded({ chat })).rejects.toMatchObject(refusal);
  });

  test("a server's job takes them from the environment, and its metrics show what it could not read", async () => {
    const { env, requests } = await scriptedChat(({ turns }) => (turns[0]?.text === "Hello" ? [] : "No."));
    const { client, request } = await startService({
      env: {
        ...env,
        ANNALIST_JOBS_EVERY: "0.2",
        ANNALIST_EXTRACTION_INSTRUCTIONS: "FOR-ALL",
        ANNALIST_EXTRACTION_INSTRUCTIONS_BY_PREFIX: fileOf(byPrefix),
      },
    });
    await say(client().space("acme:eu:ana"), "Hello");
    await say(client().space("bob"), "Goodbye");
    await vi.waitFor(async () => {
      const metrics = await (await request("GET", "/metrics")).text();
      expect(metrics).toMatch(/^annalist_extraction_unread_turns 1$/m);
      expect(metrics).toMatch(/^annalist_extraction_failures [1-9]/m);
    }, 30_000);
    expect(new Set(requests.map(givenIn))).toEqual(new Set(["FOR-EUROPE", "FOR-ALL"]));
  });
});

test("the command line shows why a fact changed, rejects it, and shows what is unread", async () => {
  const { env, replies } = await scriptedChat();
  const { out } = shell(env);
  replies.push([city("Berlin", "We moved to Berlin.")]);
  await out("observe", "ana", "Hi! We moved to Berlin.", "--role", "user", "--extract");
  expect(await out("reject", "ana", "--key", "city")).toMatch(/^rejected \w+ /);
  expect(await out("history", "ana", "--key", "city")).toMatch(
    /said in \w+: "We moved to Berlin."\n +read by scripted, with instructions \w{8}\n.*rejected/,
  );
  expect(await out("status")).toMatch(/UNREAD TURNS +OLDEST +FAILURES +REFUSED\nana .* 0 +0 s +0 +0\n/);
});
