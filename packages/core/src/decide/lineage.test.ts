import { describe, test } from "vitest";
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
  year,
} from "../../../../test/support/decider.ts";

const turn = remembered("turn", { kind: "episodic" });
const fact = remembered("fact", { derivedFrom: ["turn"] });
const summary = (id, source) => remembered(id, { derivedFrom: [source], metadata: { job: "summary" } });
const interrupted = [
  remembered("rome", { key: "city", validTo: year(2030), supersededBy: "trip" }),
  remembered("copy", { key: "city", validFrom: year(2031), derivedFrom: ["rome"], source: { resumes: "rome" } }),
];

describe("forgetting", () => {
  const forget = (id, more = {}) => ({ type: "forget", id, ...more });

  test("a fact leaves its turn", () =>
    given(turn, fact)
      .when(forget("fact"))
      .thenEvents(forgotten(standing("fact"))));

  test("a fact with its sources takes its turn", () =>
    given(turn, fact)
      .when(forget("fact", { sources: true }))
      .thenEvents(forgotten(standing("fact"), standing("turn"))));

  test("a turn takes the summaries that quote it at any remove, and leaves its facts", () =>
    given(turn, fact, summary("part", "turn"), summary("whole", "part"))
      .when(forget("turn"))
      .thenEvents(forgotten(standing("turn"), standing("part"), standing("whole"))));

  test("a turn can keep the summaries", () =>
    given(turn, summary("part", "turn"))
      .when(forget("turn", { keepSummaries: true }))
      .thenEvents(forgotten(standing("turn"))));

  test("a copy that resumes a memory takes the original", () =>
    given(...interrupted)
      .when(forget("copy"))
      .thenEvents(
        forgotten(
          standing("copy", { validFrom: year(2031) }),
          standing("rome", { validTo: year(2030), supersededBy: "trip" }),
        ),
      ));

  test("again changes nothing", () =>
    given(turn, forgotten(standing("turn")))
      .when(forget("turn"))
      .thenEvents(confirmed("turn", 2)));

  test("an unknown memory is refused", () => given().when(forget("nobody")).thenRefuses("not_found", "nobody"));
});

describe("reinstating", () => {
  const history = [
    turn,
    fact,
    summary("part", "turn"),
    forgotten(standing("fact"), standing("turn"), standing("part")),
  ];

  test("a fact with its sources brings its turn back, but not the summary", () =>
    given(...history)
      .when({ type: "reinstate", id: "fact", sources: true })
      .thenEvents(reinstated(standing("fact", { version: 3 }), standing("turn", { version: 3 }))));

  test("a memory that is not forgotten changes nothing", () =>
    given(turn).when({ type: "reinstate", id: "turn" }).thenEvents(confirmed("turn")));
});

describe("erasing", () => {
  const erase = (id, more = {}) => ({ type: "erase", ids: [id], ...more });
  const erased = (...ids) => event({ type: "erased", id: "new", ids });

  test("follows derivedFrom at any remove, and ends though the sources form a ring", () =>
    given(
      remembered("a"),
      remembered("b", { derivedFrom: ["a"] }),
      remembered("c", { derivedFrom: ["b"] }),
      remembered("d"),
      revised("a", { derivedFrom: ["c"] }),
    )
      .when(erase("b"))
      .thenEvents(erased("b", "c", "a")));

  test("a fact leaves its turn", () => given(turn, fact).when(erase("fact")).thenEvents(erased("fact")));

  test("a fact with its sources takes its turn, and all that came of that", () =>
    given(turn, fact, summary("part", "turn"))
      .when(erase("fact", { sources: true }))
      .thenEvents(erased("fact", "turn", "part")));

  test("a merged fact with its sources takes the turns of the facts that it replaced", () =>
    given(
      turn,
      fact,
      remembered("merged", { derivedFrom: ["fact"] }, standing("fact", { validTo: NOW, supersededBy: "merged" })),
    )
      .when(erase("merged", { sources: true }))
      .thenEvents(erased("merged", "turn", "fact")));

  test("a copy that resumes a memory takes the original", () =>
    given(...interrupted)
      .when(erase("copy"))
      .thenEvents(erased("copy", "rome")));

  test("a lost memory takes what was derived from it, and its own key in case that turns up", () =>
    given(turn, fact, event({ type: "lost", id: "loss", ids: ["turn"] }))
      .when(erase("turn"))
      .thenEvents(erased("fact", "turn")));

  test("a fact with its sources takes the key of a turn that was lost", () =>
    given(turn, fact, event({ type: "lost", id: "loss", ids: ["turn"] }))
      .when(erase("fact", { sources: true }))
      .thenEvents(erased("fact", "turn")));

  test("a trace leaves the memories that it returned", () =>
    given(turn, event({ type: "recalled", id: "trace", ids: ["turn"] }))
      .when(erase("trace"))
      .thenEvents(erased("trace")));

  test("again erases nothing", () =>
    given(turn, event({ type: "erased", id: "before", ids: ["turn"] }))
      .when(erase("turn"))
      .thenEvents(erased()));

  test("an unknown memory is refused", () => given().when(erase("nobody")).thenRefuses("not_found", "nobody"));
});
