import { expect, test } from "vitest";
import { decide } from "./decide.ts";
import { needsOf } from "./needs.ts";
import { State } from "./state.ts";

const NOW = "2026-01-01T00:00:00.000Z";
const year = (number) => `${number}-01-01T00:00:00.000Z`;
const city = (text, from, more) => ({ type: "remember", draft: { key: "city", text, validFrom: year(from), ...more } });

/** Given these steps, whose memories get the ids m1, m2 and so on, the fact that the last one decides. */
function factOf(...steps) {
  const state = new State();
  const facts = steps.map((step, index) => {
    for (const needs of needsOf(state, step, NOW)) for (const need of needs) state.loads(need);
    const decision = decide(state, step, { now: NOW, newId: () => `m${index + 1}` });
    state.fold(decision, { revision: index + 1, recordedAt: NOW });
    return decision.data;
  });
  return facts.at(-1);
}

test("a keyed write ends its predecessor at its own start", () => {
  expect(factOf(city("Rome", 2020), city("Oslo", 2024)).standings).toEqual([
    { id: "m2", version: 1, validFrom: year(2024) },
    { id: "m1", version: 2, validFrom: year(2020), validTo: year(2024), supersededBy: "m2" },
  ]);
});

test("a write between two holders takes the rest of the first one's time", () => {
  expect(factOf(city("Rome", 2020), city("Oslo", 2024), city("Bern", 2022)).standings).toMatchObject([
    { id: "m3", validFrom: year(2022), validTo: year(2024), supersededBy: "m2" },
    { id: "m1", version: 3, validTo: year(2022), supersededBy: "m3" },
  ]);
});

test("on a tie the later write wins, and the earlier never held", () => {
  expect(factOf(city("Rome", 2020), city("Oslo", 2020)).standings[1]).toMatchObject({
    validFrom: year(2020),
    validTo: year(2020),
  });
});

test("saying again what held then, though it has been superseded since, changes nothing", () => {
  expect(factOf(city("Rome", 2020), city("Oslo", 2024), city("Rome", 2021))).toEqual({
    type: "confirmed",
    id: "m1",
    version: 2,
  });
});

test("erasure follows derivedFrom at any remove, and ends though the sources form a ring", () => {
  const from = (text, source) => ({ type: "remember", draft: { text, derivedFrom: source && [source] } });
  const ring = { type: "revise", id: "m1", patch: { derivedFrom: ["m3"] } };
  expect(
    factOf(from("a"), from("b", "m1"), from("c", "m2"), from("d"), ring, { type: "erase", ids: ["m2"] }).ids,
  ).toEqual(["m2", "m3", "m1"]);
});

test.each([
  city("Rome", 2020),
  { type: "remember", draft: { text: "Likes tea" } },
  { type: "checkpoint", key: "step", value: 1 },
  { type: "forget", id: "m1" },
  { type: "eraseAll" },
  { type: "markUsed", ids: [], trace: "t1" },
])("a $type step is not decided on a state that was not loaded for it", (step) => {
  expect(() => decide(new State(), step, { now: NOW, newId: () => "m2" })).toThrow("needsOf does not declare");
});
