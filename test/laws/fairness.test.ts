// Law 11: no space waits for another. These tests count the work that is done meanwhile, and time nothing.

import { runJobs } from "@annalist/engine";
import { AnnalistError } from "annalist";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backends } from "../support/backends.ts";
import { passOfJobs } from "../support/jobs.ts";
import { collect, DAY, listed, stillClock, storeOn, trigramEmbedder } from "../support/stores.ts";

const [embedded] = backends;
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const notes = (length, name) => times(length, (index) => ({ text: `${name} note ${index}` }));
const eventually = (check) => vi.waitFor(check, 30_000);
const turn = { session: "s", messages: [{ role: "user", text: "I like tea", at: "2020-01-01T00:00Z" }] };
const addsTea = async () => '{"operations":[{"op":"add","text":"Likes tea"}]}';

function gate() {
  const opened = {};
  opened.promise = new Promise((resolve) => Object.assign(opened, { resolve }));
  return opened;
}

function inBackground(engine) {
  const stop = new AbortController();
  const running = runJobs(engine.context, { jobs: ["extract", "compress", "retain"], everyMs: 10 }, stop.signal);
  onTestFinished(() => Promise.resolve(stop.abort()).then(() => running));
}

test("a quiet tenant's write waits for at most two of sixteen bulk writers' commits", async () => {
  const appended = [];
  const quiet = {};
  const faults = ({ log }) => ({
    log: {
      ...log,
      async append(space, ...rest) {
        if (appended.push(space) === 2) quiet.written = memory.space("quiet").remember({ text: "Hello" });
        // A disk that takes a moment, so that the others line up.
        await new Promise((resolve) => setTimeout(resolve, 5));
        return log.append(space, ...rest);
      },
    },
  });
  const { memory } = await storeOn(embedded.create(), { faults });
  await Promise.all(times(16, (index) => memory.space(`bulk:${index}`).rememberMany(notes(50, "bulk"))));
  await quiet.written;
  expect([appended.length, appended.indexOf("quiet") <= 3]).toEqual([17, true]);
});

test("a small write does not wait for another space's large one, and another process waits for both", async () => {
  const connect = embedded.create();
  const appended = [];
  const [reached, released] = [gate(), gate()];
  const faults = ({ log }) => ({
    log: {
      ...log,
      async append(space, expected, events) {
        if (events.length > 1) await Promise.resolve(reached.resolve()).then(() => released.promise);
        appended.push(events.length);
        return log.append(space, expected, events);
      },
    },
  });
  const [{ memory }, other] = [await storeOn(connect, { faults }), await storeOn(connect, { faults })];
  const large = memory.space("bulk").rememberMany(notes(1000, "bulk"));
  await reached.promise;
  const elsewhere = other.memory.space("bulk").remember({ text: "Hello" });
  for (const draft of notes(5, "quiet")) await memory.space("quiet").remember(draft);
  released.resolve();
  await Promise.all([large, elsewhere]);
  expect(appended).toEqual([1, 1, 1, 1, 1, 1000, 1]);
});

test("another process gets a turn to write while large and small writes overlap without end", async () => {
  const connect = embedded.create();
  const [{ memory }, other] = [await storeOn(connect), await storeOn(connect)];
  const [running, stop] = [gate(), new AbortController()];
  const writers = [300, 300, 1, 1, 1].map(async (count, index) => {
    for (let round = 0; !stop.signal.aborted; round++) {
      await memory.space(`busy:${index}`).rememberMany(notes(count, `round ${round}`));
      if (count > 1) running.resolve();
    }
  });
  await running.promise;
  const written = await other.ana.remember({ text: "Hello" }).finally(() => stop.abort());
  await Promise.all(writers);
  expect(written).toMatchObject({ outcome: "created" });
});

test("a caller's feed waits for a few pages of another's forty feeds, and not for one of each", async () => {
  const reads = [];
  const faults = ({ log }) => ({
    log: {
      ...log,
      async read(space, after, limit) {
        if (limit > 1) await new Promise((resolve) => setTimeout(resolve, 2)).then(() => reads.push(space));
        return log.read(space, after, limit);
      },
    },
  });
  const { memory, engine } = await storeOn(embedded.create(), { faults });
  for (const space of ["loud", "quiet"]) await memory.space(space).rememberMany(notes(20, space));
  await memory.catchUp();
  reads.length = 0;
  const feedOf = async (name) => collect(await engine.openFeed(name, {}, { name, role: "read", prefixes: [name] }));
  const feeds = await Promise.all([...times(40, () => feedOf("loud")), feedOf("quiet")]);
  expect(feeds.map(({ length }) => length)).toEqual(Array(41).fill(20));
  expect(reads.indexOf("quiet")).toBeLessThan(10);
});

describe.each([
  ["hangs", (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject))],
  ["is over its rate limit", () => Promise.reject(new AnnalistError("unavailable", "429"))],
])("a language model that %s", (_, answer) => {
  test("is asked by a few of twenty changed spaces before retention has run in all of them", async () => {
    const complete = vi.fn(answer);
    const retention = [{ action: "forget", kind: "semantic" }];
    const { memory, engine } = await storeOn(embedded.create(), { chat: { id: "fake", complete }, retention });
    const spaces = times(20, (index) => memory.space(`user:${index}`));
    for (const space of spaces) await space.observe(turn).then(() => space.remember({ text: "Stale" }));
    inBackground(engine);
    await eventually(async () => {
      for (const space of spaces) expect(await listed(space, { kind: "semantic" })).toEqual([]);
    });
    expect(complete.mock.calls.length).toBeLessThan(20);
  });
});

test("old turns are read for facts before a rule removes them, unless the model is failing for their space", async () => {
  const retention = [{ action: "forget", kind: "episodic", olderThanDays: 30 }];
  let isUp = false;
  async function complete() {
    if (!isUp) throw new AnnalistError("unavailable", "no route");
    // A turn that comes while the model is reading another must wait for its own reading.
    if (read++ === 0) await memory.space("bo").observe({ ...turn, session: "later" });
    return new Promise((resolve) => setTimeout(resolve, 50)).then(addsTea);
  }
  let read = 0;
  const { memory, ana, engine } = await storeOn(embedded.create(), { chat: { id: "fake", complete }, retention });
  const turnsGone = (space) => eventually(async () => expect(await listed(space, { kind: "episodic" })).toEqual([]));
  await ana.observe(turn);
  inBackground(engine);
  await turnsGone(ana);
  // A retry that read Ana's turn before the rule removed it must end while the model is still down.
  await engine.context.work.idle();
  isUp = true;
  await memory.space("bo").observe(turn);
  await turnsGone(memory.space("bo"));
  const factsOf = (space) => listed(space, { kind: "semantic" });
  expect([await factsOf(ana), await factsOf(memory.space("bo")), read]).toEqual([[], ["Likes tea"], 2]);
});

test("background retention goes by the writer's clock after one that was far ahead", async () => {
  const clock = stillClock();
  const retention = [{ action: "erase", olderThanDays: 30 }];
  const { ana, engine } = await storeOn(embedded.create(), { clock, retention });
  clock.now += 3_650 * DAY;
  await ana.remember({ text: "From the future" });
  clock.now -= 3_650 * DAY;
  await ana.remember({ text: "Stale" });
  await passOfJobs(engine);
  clock.now += 60 * DAY;
  await passOfJobs(engine);
  expect(await listed(ana)).not.toContain("Stale");
});

test("a process that embeds a space with another model holds up no recall", async () => {
  const connect = embedded.create();
  const embed = vi.fn(() => new Promise(() => {}));
  const other = await storeOn(connect, { embedder: { id: "other", dimensions: 4, embed } });
  await other.ana.remember({ text: "Has a beagle" });
  await eventually(() => expect(embed).toHaveBeenCalled());
  const { ana } = await storeOn(connect, { embedder: trigramEmbedder(), waitMs: 3_000 });
  expect(await ana.recall("beagle")).toMatchObject({ hits: { length: 1 }, degraded: [] });
});

test("a session on which the model always times out keeps no other session from being read", async () => {
  const timesOut = () => Promise.reject(new AnnalistError("unavailable", "no answer"));
  const complete = (messages) => (messages.at(-1).content.includes("endless") ? timesOut() : addsTea());
  const { ana, engine } = await storeOn(embedded.create(), { chat: { id: "fake", complete } });
  await ana.observe({ session: "first", messages: [{ role: "user", text: "An endless story" }] });
  await ana.observe(turn);
  inBackground(engine);
  await eventually(async () => expect(await listed(ana, { kind: "semantic" })).toEqual(["Likes tea"]));
});

describe.each(backends)("processes that share a backlog on $name", ({ create }) => {
  test("embed each text once, and each recall has them all", async () => {
    const { embed, ...model } = trigramEmbedder();
    const texts = [];
    async function counting(some, purpose) {
      if (purpose === "passage") texts.push(...some);
      return new Promise((resolve) => setTimeout(resolve, 5)).then(() => embed(some));
    }
    const connect = create();
    const stores = await Promise.all(times(4, () => storeOn(connect, { embedder: { ...model, embed: counting } })));
    await stores[0].ana.rememberMany(notes(200, "old"));
    await Promise.all(stores.map(({ ana }, index) => ana.remember({ text: `new ${index}` })));
    const answers = await Promise.all(stores.map(({ ana }) => ana.recall("note")));
    expect([answers.flatMap(({ degraded }) => degraded), texts.length]).toEqual([[], 204]);
  });

  test("ask the language model once about each turn", async () => {
    const complete = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 50)).then(addsTea));
    const connect = create();
    const stores = await Promise.all(times(3, () => storeOn(connect, { chat: { id: "fake", complete } })));
    for (const space of ["al", "bo", "cy"]) await stores[0].memory.space(space).observe(turn);
    await Promise.all(stores.map(({ engine }) => passOfJobs(engine, ["extract"])));
    expect(complete).toHaveBeenCalledTimes(3);
  });
});
