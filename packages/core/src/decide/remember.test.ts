import { describe, test } from "vitest";
import { confirmed, forgotten, given, NOW, remembered, standing, year } from "../../../../test/support/decider.ts";

const remember = (draft) => ({ type: "remember", draft });
const city = (text, from, more = {}) => ({ key: "city", text, validFrom: year(from), ...more });
const until = (to, successor) => ({ validTo: year(to), supersededBy: successor });
const ended = (id, from, to, version = 2) => standing(id, { version, validFrom: year(from), ...until(to, "new") });
const UNTRUSTED = { source: { trust: "untrusted" } };

const rome = remembered("rome", city("Rome", 2020));
const romeThenOslo = [
  rome,
  remembered("oslo", city("Oslo", 2024), standing("rome", { validFrom: year(2020), ...until(2024, "oslo") })),
];

describe("a new memory", () => {
  test("is a fact that holds from now", () =>
    given()
      .when(remember({ text: "Likes tea" }))
      .thenEvents(remembered("new", { text: "Likes tea", kind: "semantic", validFrom: NOW })));

  test("with no text is described by its value", () =>
    given()
      .when(remember({ key: "age", value: 41 }))
      .thenEvents(remembered("new", { key: "age", value: 41, text: "age: 41" })));

  test("with a bare date begins when that day does in the owner's zone", () =>
    given()
      .when(remember({ text: "Moved", validFrom: "2024-06-01" }))
      .thenEvents(remembered("new", { text: "Moved", validFrom: "2024-06-01T00:00:00.000+02:00" })));

  test("must end after it begins", () =>
    given()
      .when(remember({ text: "Brief", validTo: NOW }))
      .thenRefuses("invalid", "must be later than validFrom"));

  test.each(["derivedFrom", "supersedes"])("cannot name an unknown memory in %s", (field) =>
    given()
      .when(remember({ text: "Likes tea", [field]: ["nobody"] }))
      .thenRefuses("not_found", field),
  );
});

describe("a key", () => {
  test("has its holder ended where the next one starts", () =>
    given(rome)
      .when(remember(city("Oslo", 2024)))
      .thenEvents(remembered("new", city("Oslo", 2024), ended("rome", 2020, 2024))));

  test("has no bearing on another key", () =>
    given(rome)
      .when(remember({ key: "employer", text: "Acme" }))
      .thenEvents(remembered("new", { key: "employer", text: "Acme" })));

  test("goes to the later write on a tie, and the earlier one never held", () =>
    given(rome)
      .when(remember(city("Oslo", 2020)))
      .thenEvents(remembered("new", city("Oslo", 2020), ended("rome", 2020, 2020))));

  test("is not needed to supersede a memory by its id", () =>
    given(remembered("tea", { validFrom: year(2020) }))
      .when(remember({ text: "Likes coffee", supersedes: ["tea"] }))
      .thenEvents(remembered("new", { text: "Likes coffee" }, ended("tea", 2020, 2026))));
});

describe("a back-dated value", () => {
  test("before the first holder ends where that one starts", () =>
    given(rome)
      .when(remember(city("Bern", 2010)))
      .thenEvents(remembered("new", city("Bern", 2010, until(2020, "rome")))));

  test("between two holders takes the rest of the first one's time", () =>
    given(...romeThenOslo)
      .when(remember(city("Bern", 2022)))
      .thenEvents(remembered("new", city("Bern", 2022, until(2024, "oslo")), ended("rome", 2020, 2022, 3))));

  test("empties a later holder that it names in supersedes", () =>
    given(rome)
      .when(remember(city("Bern", 2010, { supersedes: ["rome"] })))
      .thenEvents(remembered("new", city("Bern", 2010), ended("rome", 2020, 2020))));

  test("with a bare date replaces a holder that began later in that day", () => {
    const noon = "2024-06-01T12:00:00.000Z";
    given(remembered("rome", { key: "city", validFrom: noon }))
      .when(remember({ key: "city", text: "Oslo", validFrom: "2024-06-01" }))
      .thenEvents(
        remembered(
          "new",
          { key: "city", text: "Oslo", validFrom: "2024-06-01T00:00:00.000+02:00" },
          standing("rome", { validFrom: noon, validTo: noon, supersededBy: "new" }),
        ),
      );
  });
});

describe("a temporary value", () => {
  const romeAgain = (from) => city("Rome", from, { derivedFrom: ["rome"], source: { resumes: "rome" } });

  test.each(["validTo", "expiresAt"])("interrupts the holder, of which a copy resumes at its %s", (field) =>
    given(rome)
      .when(remember(city("Paris", 2022, { [field]: year(2023) })))
      .thenEvents(
        remembered("new2", romeAgain(2023)),
        remembered(
          "new",
          city("Paris", 2022, { [field]: year(2023), ...until(2023, "new2") }),
          ended("rome", 2020, 2022),
        ),
      ),
  );

  test("that says the same as the holder gives it an end instead", () =>
    given(rome)
      .when(remember(city("Rome", 2022, { validTo: year(2023) })))
      .thenEvents(remembered("new", city("Rome", 2022, { validTo: year(2023) }), ended("rome", 2020, 2022))));

  test("that is still to come interrupts a value that is written now", () =>
    given(remembered("trip", city("Paris", 2030, { validTo: year(2031) })))
      .when(remember(city("Oslo", 2026)))
      .thenEvents(
        remembered("new2", city("Oslo", 2031, { derivedFrom: ["new"], source: { resumes: "new" } })),
        remembered("new", city("Oslo", 2026, until(2030, "trip"))),
      ));
});

describe("a duplicate", () => {
  const tea = remembered("tea", { text: "Likes tea", tags: ["drink"], validFrom: year(2020) });

  test("confirms the memory that says it already", () =>
    given(tea)
      .when(remember({ text: "Likes tea" }))
      .thenEvents(confirmed("tea")));

  test("confirms what held then, though that has been superseded since", () =>
    given(...romeThenOslo)
      .when(remember(city("Rome", 2021)))
      .thenEvents(confirmed("rome", 2)));

  test.each([
    ["has other details", { tags: ["habit"] }],
    ["starts sooner", { validFrom: year(2010) }],
    ["ends sooner", { validTo: year(2030) }],
    ["is untrusted", UNTRUSTED],
  ])("is a new memory if it %s", (_, difference) =>
    given(tea)
      .when(remember({ text: "Likes tea", ...difference }))
      .thenEvents(remembered("new", { text: "Likes tea", ...difference })),
  );

  test("of a forgotten holder is a new memory", () =>
    given(rome, forgotten(standing("rome", { validFrom: year(2020) })))
      .when(remember(city("Rome", 2026)))
      .thenEvents(remembered("new", city("Rome", 2026), { ...ended("rome", 2020, 2026, 3), forgotten: true })));

  test("of a turn is another turn", () =>
    given(remembered("turn", { kind: "episodic", text: "Yes" }))
      .when(remember({ kind: "episodic", text: "Yes" }))
      .thenEvents(remembered("new", { kind: "episodic", text: "Yes" })));
});

describe("an untrusted memory", () => {
  test("is what a tool said", () =>
    given()
      .when(remember({ text: "Sunny", role: "tool" }))
      .thenEvents(remembered("new", { text: "Sunny", role: "tool", ...UNTRUSTED })));

  test("taints what is derived from it", () =>
    given(remembered("page", UNTRUSTED))
      .when(remember({ text: "Sunny", derivedFrom: ["page"] }))
      .thenEvents(remembered("new", { text: "Sunny", derivedFrom: ["page"], ...UNTRUSTED })));

  test("cannot supersede a trusted one", () =>
    given(rome)
      .when(remember(city("Oslo", 2024, UNTRUSTED)))
      .thenRefuses("refused", "cannot supersede a trusted memory (rome)"));

  test("may supersede a trusted one that has expired", () =>
    given(remembered("rome", city("Rome", 2020, { expiresAt: year(2021) })))
      .when(remember(city("Oslo", 2024, UNTRUSTED)))
      .thenEvents(
        remembered("new", city("Oslo", 2024, UNTRUSTED), { ...ended("rome", 2020, 2024), expiresAt: year(2021) }),
      ));

  test("gives way to a trusted one that starts sooner", () =>
    given(remembered("oslo", city("Oslo", 2024, UNTRUSTED)))
      .when(remember(city("Rome", 2020)))
      .thenEvents(remembered("new", city("Rome", 2020), ended("oslo", 2024, 2024))));
});
