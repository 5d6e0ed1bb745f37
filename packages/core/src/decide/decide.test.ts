import { describe, expect, test } from "vitest";
import {
  confirmed,
  event,
  forgotten,
  given,
  NOW,
  reinstated,
  remembered,
  revised,
  standing,
} from "../../../../test/support/decider.ts";
import { decide } from "./decide.ts";
import { State } from "./state.ts";

const tea = remembered("tea");

describe("a checkpoint", () => {
  const save = (value) => ({ type: "checkpoint", key: "step", value });
  const state = (value, more = {}) => ({ kind: "state", key: "step", value, text: `step: ${value}`, ...more });
  const saved = remembered("saved", state(1));

  test("is remembered the first time, at which its version is 0", () =>
    given()
      .when(save(1), { expectedVersion: 0 })
      .thenEvents(remembered("new", state(1))));

  test("is revised after that", () =>
    given(saved)
      .when(save(2), { expectedVersion: 1 })
      .thenEvents(revised("saved", state(2))));

  test("with the same value changes nothing", () => given(saved).when(save(1)).thenEvents(confirmed("saved")));

  test("refuses a saver that has not seen the last one", () =>
    given(saved).when(save(2), { expectedVersion: 0 }).thenRefuses("conflict", "is at version 1, not 0"));

  test("goes on from the version of one that was forgotten", () =>
    given(saved, forgotten(standing("saved")))
      .when(save(2))
      .thenEvents(
        remembered(
          "new",
          state(2, { version: 3 }),
          standing("saved", { version: 3, forgotten: true, validTo: NOW, supersededBy: "new" }),
        ),
      ));

  test("cannot take the key of a fact", () =>
    given(remembered("fact", { key: "step" }))
      .when(save(1))
      .thenRefuses("conflict", "not a checkpoint"));
});

describe("an expected version", () => {
  const history = [tea, revised("tea", { text: "Loves tea" })];

  test("that is the latest lets the step through", () =>
    given(...history)
      .when({ type: "forget", id: "tea" }, { expectedVersion: 2 })
      .thenEvents(forgotten(standing("tea", { version: 3 }))));

  test.each([
    { type: "forget", id: "tea" },
    { type: "remember", draft: { text: "Likes coffee", supersedes: ["tea"] } },
  ])("that is stale refuses a $type step", (step) =>
    given(...history)
      .when(step, { expectedVersion: 1 })
      .thenRefuses("conflict", "is at version 2, not 1"),
  );

  test.each([
    { type: "remember", draft: { text: "Likes coffee" } },
    { type: "erase", ids: ["tea", "coffee"] },
  ])("needs exactly one memory, which this $type step does not name", (step) =>
    given(tea, remembered("coffee")).when(step, { expectedVersion: 1 }).thenRefuses("invalid", "exactly one memory"),
  );
});

describe("restoring", () => {
  const toFirst = { type: "restore", id: "tea", to: { standing: tea.data.standings[0], content: tea.content } };

  test("undoes a correction, as a new version", () =>
    given(tea, revised("tea", { text: "Loves tea" }))
      .when(toFirst)
      .thenEvents(revised("tea", { text: "tea", version: 3 })));

  test("undoes forgetting", () =>
    given(tea, forgotten(standing("tea")))
      .when(toFirst)
      .thenEvents(reinstated(standing("tea", { version: 3 }))));

  test("what has not changed confirms it", () => given(tea).when(toFirst).thenEvents(confirmed("tea")));

  test("to before a holder existed forgets it, and frees its key", () =>
    given(remembered("rome", { key: "city" }))
      .when({ type: "restore", id: "rome" })
      .thenEvents(forgotten(standing("rome", { validTo: NOW }))));
});

describe("a trace", () => {
  const trace = { operation: "recall", spaces: ["ana"], query: "drinks", options: {}, lacked: [] };
  const recalled = event({ type: "recalled", id: "trace", ids: ["tea"] });

  test("records the query and what it returned", () =>
    given(tea)
      .when({ type: "trace", id: "trace", ids: ["tea"], trace })
      .thenEvents({ ...recalled, trace }));

  test("loses its query if a hit has been erased since the read", () =>
    given(tea, remembered("coffee"), event({ type: "erased", id: "erasure", ids: ["coffee"] }))
      .when({ type: "trace", id: "trace", ids: ["tea", "coffee"], trace })
      .thenEvents(recalled));

  test("is cited by a use, which names each memory once", () =>
    given(tea, recalled)
      .when({ type: "markUsed", ids: ["tea", "tea"], trace: "trace" })
      .thenEvents(event({ type: "used", id: "new", ids: ["tea"], trace: "trace" })));

  test("cannot be cited for a memory that it did not return", () =>
    given(tea, remembered("coffee"), recalled)
      .when({ type: "markUsed", ids: ["coffee"], trace: "trace" })
      .thenRefuses("invalid", "did not return coffee"));

  test("cannot be cited unless it exists", () =>
    given(tea)
      .when({ type: "markUsed", ids: ["tea"], trace: "trace" })
      .thenRefuses("not_found", "no trace"));
});

test("a confirmation names the memory's version", () =>
  given(tea, revised("tea", { text: "Loves tea" }))
    .when({ type: "confirm", id: "tea" })
    .thenEvents(confirmed("tea", 2)));

test("erasing a space counts its memories, forgotten ones too", () =>
  given(tea, remembered("coffee"), forgotten(standing("tea")))
    .when({ type: "eraseAll" })
    .thenEvents(event({ type: "cleared", id: "new", count: 2 })));

test("a loss names the memories whose keys are gone", () =>
  given(tea)
    .when({ type: "recordLoss", ids: ["tea"] })
    .thenEvents(event({ type: "lost", id: "new", ids: ["tea"] })));

test.each([
  { type: "remember", draft: { key: "city", text: "Rome" } },
  { type: "remember", draft: { text: "Likes tea" } },
  { type: "checkpoint", key: "step", value: 1 },
  { type: "forget", id: "m1" },
  { type: "eraseAll" },
  { type: "markUsed", ids: [], trace: "t1" },
])("a $type step is not decided on a state that was not loaded for it", (step) => {
  expect(() => decide(new State(), step, { now: NOW, newId: () => "m2" })).toThrow("needsOf does not declare");
});
