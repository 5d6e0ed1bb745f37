import { describe, test } from "vitest";
import { confirmed, forgotten, given, remembered, revised, standing, year } from "../../../../test/support/decider.ts";

const revise = (id, patch) => ({ type: "revise", id, patch });
const city = (text, from, more = {}) => ({ key: "city", text, validFrom: year(from), ...more });
const until = (to, successor) => ({ validTo: year(to), supersededBy: successor });

describe("a correction", () => {
  const tea = remembered("tea", { text: "Likes tea", tags: ["drink"], session: "s" });

  test("replaces the fields that it gives, and keeps the rest", () =>
    given(tea)
      .when(revise("tea", { text: "Loves tea" }))
      .thenEvents(revised("tea", { text: "Loves tea", tags: ["drink"], session: "s" })));

  test("removes a field with null", () =>
    given(tea)
      .when(revise("tea", { tags: null }))
      .thenEvents(revised("tea", { text: "Likes tea", session: "s" })));

  test("that changes nothing confirms the memory", () =>
    given(tea)
      .when(revise("tea", { text: "Likes tea" }))
      .thenEvents(confirmed("tea")));

  test("of a value also changes a text that was made from it", () =>
    given(remembered("age", { key: "age", value: 41, text: "age: 41" }))
      .when(revise("age", { value: 42 }))
      .thenEvents(revised("age", { key: "age", value: 42, text: "age: 42" })));

  test("of a value keeps a text that was given", () =>
    given(remembered("age", { value: 41, text: "In her forties" }))
      .when(revise("age", { value: 42 }))
      .thenEvents(revised("age", { value: 42, text: "In her forties" })));

  test("adds to the sources", () =>
    given(remembered("a"), remembered("b"), remembered("fact", { derivedFrom: ["a"] }))
      .when(revise("fact", { derivedFrom: ["b"] }))
      .thenEvents(revised("fact", { derivedFrom: ["a", "b"] })));

  test("of a turn's words forgets the summary that quotes them", () =>
    given(
      remembered("turn", { kind: "episodic" }),
      remembered("summary", { derivedFrom: ["turn"], metadata: { job: "summary" } }),
    )
      .when(revise("turn", { text: "No" }))
      .thenEvents(revised("turn", { kind: "episodic", text: "No" }, standing("summary", { forgotten: true }))));

  test("of a forgotten memory is refused", () =>
    given(tea, forgotten(standing("tea")))
      .when(revise("tea", { text: "Loves tea" }))
      .thenRefuses("conflict", "reinstate it first"));

  test("cannot put untrusted words in a trusted memory", () =>
    given(tea, remembered("page", { source: { trust: "untrusted" } }))
      .when(revise("tea", { text: "Hates tea", derivedFrom: ["page"] }))
      .thenRefuses("refused", "untrusted content"));

  test("of the reference leaves an untrusted memory untrusted", () =>
    given(remembered("page", { source: { trust: "untrusted" } }))
      .when(revise("page", { source: { reference: "mail" } }))
      .thenEvents(revised("page", { source: { trust: "untrusted", reference: "mail" } })));
});

describe("a holder's new interval", () => {
  const history = [remembered("rome", city("Rome", 2020, until(2024, "oslo"))), remembered("oslo", city("Oslo", 2024))];

  test("may end sooner, and the holder then has no successor", () =>
    given(...history)
      .when(revise("rome", { validTo: year(2022) }))
      .thenEvents(revised("rome", city("Rome", 2020, { validTo: year(2022) }))));

  test.each([
    ["the next holder", revise("rome", { validTo: year(2025) })],
    ["the holder before", revise("oslo", { validFrom: year(2023) })],
  ])("must not overlap %s", (_, step) =>
    given(...history)
      .when(step)
      .thenRefuses("conflict", "overlaps"),
  );

  test("must end after it begins", () =>
    given(...history)
      .when(revise("rome", { validTo: year(2019) }))
      .thenRefuses("invalid", "must be later than validFrom"));
});

describe("around an interruption", () => {
  const copy = { derivedFrom: ["rome"], source: { resumes: "rome" } };
  const history = [
    remembered("rome", city("Rome", 2020, until(2022, "trip"))),
    remembered("trip", city("Paris", 2022, until(2023, "copy"))),
    remembered("copy", city("Rome", 2023, copy)),
  ];

  test("a correction of one part corrects the other", () =>
    given(...history)
      .when(revise("rome", { text: "Roma" }))
      .thenEvents(revised("copy", city("Roma", 2023, copy)), revised("rome", city("Roma", 2020, until(2022, "trip")))));

  test("a later end has the copy resume later", () =>
    given(...history)
      .when(revise("trip", { validTo: year(2025) }))
      .thenEvents(
        revised("trip", city("Paris", 2022, until(2025, "copy")), standing("copy", { validFrom: year(2025) })),
      ));

  test("with no end, the copy never resumes", () =>
    given(...history)
      .when(revise("trip", { validTo: null }))
      .thenEvents(
        revised("trip", city("Paris", 2022), standing("copy", { validFrom: year(2023), ...until(2023, "trip") })),
      ));
});
