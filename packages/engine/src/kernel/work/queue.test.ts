import { AnnalistError } from "@annalist/core";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Warnings } from "../async/warnings.ts";
import { LEASE_MS } from "./lease.ts";
import { WorkQueue } from "./queue.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const elapse = (ms) => vi.advanceTimersByTimeAsync(ms);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const down = () => new AnnalistError("unavailable", "no route");

/** What the processes of one store share. */
function store(written = []) {
  const saved = new Map();
  const bookmarks = {
    get: async (space, name) => saved.get(`${space} ${name}`),
    set: async (space, name, value) => void saved.set(`${space} ${name}`, value),
    replace: async (space, name, expected, value) =>
      saved.get(`${space} ${name}`) === expected && Boolean(saved.set(`${space} ${name}`, value)),
  };
  const log = {
    position: async () => String(written.length),
    entries: (after = 0) => [written.slice(after).map((space) => ({ space }))],
    spaces: () => [written],
  };
  return { bookmarks, log };
}

function processOn(shared = store()) {
  const [warned, life] = [[], new AbortController()];
  const warnings = new Warnings((message) => warned.push(message));
  return {
    queue: new WorkQueue({ ...shared, warnings, clock: Date.now }, life.signal),
    warned,
    end: () => life.abort(),
  };
}

test("a space with much to do gives way when its turn is over, and other kinds of work do not wait for it", async () => {
  const { queue } = processOn();
  const [left, done] = [{ large: 10, small: 1 }, []];
  async function run(space, isTurnOver) {
    for (; left[space] > 0 && !isTurnOver(); left[space]--) await sleep(100).then(() => done.push(space));
    return { againInMs: left[space] > 0 ? 0 : undefined };
  }
  const lane = queue.add({ name: "slow", turnMs: 250, run });
  for (const space of ["large", "small"]) lane.schedule(space);
  queue.add({ name: "quick", run: async () => void done.push("other kind") }).schedule("large");
  await elapse(2_000);
  expect([done.indexOf("other kind"), done.indexOf("small"), done.length]).toEqual([0, 4, 12]);
});

test("work that callers wait for takes no place from the spaces in line", async () => {
  const done = [];
  const run = (space) => (space === "endless" ? new Promise(() => {}) : Promise.resolve(void done.push(space)));
  const lane = processOn().queue.add({ name: "embed", run });
  void lane.finish("endless");
  lane.schedule("small");
  await elapse(0);
  expect(done).toEqual(["small"]);
});

test("one space that always times out makes no outage for the others", async () => {
  const run = async (space) => (space === "slow" ? Promise.reject(down()) : undefined);
  const lane = processOn().queue.add({ name: "extract", run });
  lane.schedule("slow");
  await elapse(60_000);
  expect([lane.backOff.isFailing("slow"), lane.backOff.isFailing("other")]).toEqual([true, false]);
});

test("during an outage one space tries at a time, ever more seldom, and afterwards a few at a time", async () => {
  const { queue, warned } = processOn();
  let [isUp, tries, running, most] = [false, 0, 0, 0];
  const done = new Set();
  async function run(space) {
    tries++;
    most = Math.max(most, ++running);
    await sleep(10).then(() => running--);
    if (!isUp) throw down();
    done.add(space);
  }
  const lane = queue.add({ name: "embed", atOnce: 4, run });
  for (let space = 0; space < 200; space++) lane.schedule(`${space}`);
  await elapse(120_000);
  expect(tries).toBeLessThan(20);
  isUp = true;
  await elapse(65_000);
  expect([done.size, most, warned]).toEqual([200, 4, ["no route"]]);
});

test("a failure that is one space's own is tried again later, and pauses no other", async () => {
  const { queue, warned } = processOn();
  const runs = [];
  async function run(space) {
    if (runs.push(space) && space === "bad") throw new Error("cut off");
  }
  const lane = queue.add({ name: "extract", run });
  for (const space of ["bad", "good"]) lane.schedule(space);
  await elapse(0);
  expect(runs).toEqual(["bad", "good"]);
  await elapse(20_000);
  expect([runs, warned]).toEqual([["bad", "good", "bad"], ["cut off"]]);
});

test("a lease keeps other processes off for as long as its holder lives", async () => {
  const shared = store();
  const runs = [];
  let isAlive = true;
  const replace = (...given) => (isAlive ? shared.bookmarks.replace(...given) : new Promise(() => {}));
  const start = (name, ports) => {
    const run = () => runs.push(name) && new Promise(() => {});
    processOn(ports).queue.add({ name: "embed", exclusive: true, run }).schedule("ana");
  };
  start("first", { ...shared, bookmarks: { ...shared.bookmarks, replace } });
  start("second", shared);
  await elapse(10 * LEASE_MS);
  expect(runs).toEqual(["first"]);
  isAlive = false;
  await elapse(2 * LEASE_MS);
  expect(runs).toEqual(["first", "second"]);
});

test("what a process had not finished when it ended is taken up by the next, and nothing else is", async () => {
  const shared = store(["done", "waits", "hangs", "behind"]);
  const first = processOn(shared);
  const outcomes = { done: undefined, waits: { againInMs: 60_000 }, hangs: new Promise(() => {}) };
  const lane = first.queue.add({ name: "compress", run: async (space) => outcomes[space] });
  for (const _ of [1, 2]) await lane.sweep().then(() => elapse(1));
  first.end();

  const runs = [];
  await processOn(shared)
    .queue.add({ name: "compress", run: async (space) => void runs.push(space) })
    .sweep();
  await elapse(1);
  expect(runs.sort()).toEqual(["behind", "hangs"]);
  await elapse(60_000);
  expect(runs.slice(2)).toEqual(["waits"]);
});
