// Law 11: an operation costs what it touches. These tests count the work of the ports, and time nothing.

import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { countedPorts } from "../support/counted.ts";
import { passOfJobs } from "../support/jobs.ts";
import { stillClock, storeOn } from "../support/stores.ts";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const turns = (count) => times(count, (index) => ({ role: "user", text: `Turn number ${index} is about tea.` }));
const chat = {
  id: "fake",
  complete: async ([{ content }]) => (content.includes("operations") ? '{"operations":[]}' : "Tea."),
};
const pass = ({ engine }) => passOfJobs(engine);
const oneMoreTurn = ({ ana }) => ana.observe({ session: "s0", messages: turns(1) });

describe.each(backends)("$name", ({ create }) => {
  /** Fills a store at two sizes, and expects each action to take little more work in the larger one, after a restart. */
  async function expectFlat(size, fill, actions) {
    const costs = [];
    for (const count of [size, 10 * size]) {
      const [connect, clock] = [create(), stillClock()];
      const first = await storeOn(connect, { chat, clock });
      await fill(first, count);
      await first.memory.catchUp();
      await first.engine.close();

      const { faults, workOf } = countedPorts();
      const store = await storeOn(connect, { chat, clock, faults });
      const cost = {};
      for (const [name, action] of Object.entries(actions)) {
        cost[name] = await workOf(async () => {
          await action(store);
          // Or the write would be indexed while a later action is counted.
          await store.engine.context.indexer.settle();
        });
      }
      costs.push(cost);
    }
    const [small, large] = costs;
    expect(
      Object.keys(actions).filter((name) => !(small[name] > 0 && large[name] <= 1.5 * small[name])),
      JSON.stringify(costs),
    ).toEqual([]);
  }

  test("jobs and metrics do not grow with the number of spaces", async () => {
    async function fill(store, count) {
      for (let i = 0; i < count; i++) await store.memory.space(`user:${i}`).observe({ messages: turns(1) });
      for (let passes = 0; passes < 3; passes++) await pass(store);
      await store.memory.catchUp();
      await store.engine.lag();
    }
    await expectFlat(6, fill, {
      "a pass with nothing new": pass,
      metrics: ({ engine }) => engine.lag(),
      "a pass after a turn": (store) => oneMoreTurn(store).then(() => pass(store)),
    });
  });

  test.each([
    ["one session", () => "s0"],
    ["many sessions", (index) => `s${index}`],
  ])("jobs do not grow with the turns of %s", async (_, sessionOf) => {
    async function fill(store, count) {
      for (let i = 0; i < count; i++) await store.ana.observe({ session: sessionOf(i), messages: turns(50) });
      for (let passes = 0; passes < 3; passes++) await pass(store);
      await store.ana.compress();
    }
    await expectFlat(2, fill, {
      "a pass after a turn": (store) => oneMoreTurn(store).then(() => pass(store)),
      extract: (store) => oneMoreTurn(store).then(() => store.ana.extract()),
    });
  });

  test("reads cost what they return", async () => {
    async function fill({ ana }, count) {
      const { results } = await ana.rememberMany([
        { text: "Tagged", tags: ["rare"] },
        { text: "Reply briefly", kind: "procedural" },
        { text: "Regretted" },
      ]);
      await ana.forget(results[2].id);
      const facts = times(count, (index) => ({ text: `Fact ${index} `.padEnd(240, "x") }));
      for (let i = 0; i < count; i += 110) await ana.rememberMany(facts.slice(i, i + 110));
      for (let i = 0; i < count / 2; i++) await ana.saveCheckpoint("flow", { step: i });
    }
    await expectFlat(110, fill, {
      "a profile with room left that no fact fits": ({ ana }) => ana.profile({ maxChars: 900 }),
      "a list by tag": ({ ana }) => ana.list({ tags: ["rare"] }),
      "a list by kind": ({ ana }) => ana.list({ kind: "procedural" }),
      "a list by status": ({ ana }) => ana.list({ status: "forgotten" }),
      "a page of history": ({ ana }) => ana.history({ key: "flow" }, { limit: 5, order: "newest" }),
      context: ({ ana }) => ana.context("Tagged", { maxTokens: 200 }),
    });
  });
});
