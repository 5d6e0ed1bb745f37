import { describe, expect, test } from "vitest";
import { failure, listed, openEmbedded, storeOn, ways } from "../support/stores.ts";

const works = (object) => ({ relation: { subject: "Ana", predicate: "works_at", object } });

test.each([
  ["duplicate", "Has a beagle", "She has a beagle."],
  ["contradiction", "Lives in Paris", "Lives in Berlin"],
  ["contradiction", "Eats meat", "Doesn't eat meat"],
  ["contradiction", works("Acme"), works("Globex")],
  ["contradiction", "Build 41 failed on lint", "Build 42 failed on lint"],
  [undefined, "Prefers tea over coffee", "Prefers coffee over tea"],
  [undefined, "Takes the pill before meals", "Takes the pill after meals"],
  [undefined, "Likes tea", "Likes coffee"],
  [undefined, "Lives in Paris", "Was born in Paris"],
  [undefined, { key: "home", text: "Paris" }, { key: "office", text: "Paris" }],
  [undefined, { kind: "episodic", text: "Ran today" }, { kind: "episodic", text: "Ran today" }],
])("%s: %j and %j", async (type, ...given) => {
  const { ana } = await openEmbedded();
  const { revision } = await ana.rememberMany(given.map((it) => (typeof it === "string" ? { text: it } : it)));
  const { proposals } = await ana.consolidate();
  expect([proposals.map((it) => it.type), (await ana.verify()).revision]).toEqual([type ? [type] : [], revision]);
});

describe.each(ways)("merging ($name)", ({ create }) => {
  test("a proposal is applied whole, once, and only as it was read", async () => {
    const { ana } = await storeOn(create());
    await ana.rememberMany([
      { text: "Lives in Paris", key: "city", tags: ["a"] },
      { text: "She lives in Paris", tags: ["b"], source: { trust: "untrusted" } },
      { text: "Is 34 years old" },
      { text: "Is 35 years old" },
    ]);
    expect(await ana.consolidate({ limit: 1 })).toMatchObject({ proposals: { length: 1 }, truncated: true });
    expect((await ana.consolidate({ since: 4 })).proposals).toEqual([]);
    const [city, age] = (await ana.consolidate()).proposals;
    const ids = city.memories.map(({ id }) => id);
    await expect(ana.merge({ ...city, keep: ids[1] })).rejects.toMatchObject(failure("refused", "untrusted"));

    const merged = await ana.merge(city, { idempotencyKey: "once" });
    expect(await ana.merge(city, { idempotencyKey: "once" })).toEqual(merged);
    await expect(ana.merge(city)).rejects.toMatchObject(failure("conflict"));
    expect(await ana.get({ key: "city" })).toMatchObject({
      id: merged.id,
      tags: ["a", "b"],
      derivedFrom: ids,
      source: { trust: "trusted" },
    });

    await ana.revise(age.memories[0].id, { text: "Was 34 years old" });
    await expect(ana.merge(age)).rejects.toMatchObject(failure("conflict", "version 2"));
    expect(await listed(ana)).toEqual(["Was 34 years old", "Is 35 years old", "Lives in Paris"]);
    expect(await ana.erase(ids[1])).toMatchObject({ erased: 2 });
  });

  test("what is derived from an untrusted memory is untrusted, and supersedes nothing trusted", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ key: "city", text: "Paris" });
    const derivedFrom = [(await ana.remember({ text: "a web page", source: { trust: "untrusted" } })).id];
    const { id } = await ana.remember({ text: "a claim", derivedFrom });
    expect([(await ana.get(id)).source, (await ana.remember({ text: "a claim", derivedFrom })).id]).toEqual([
      { trust: "untrusted" },
      id,
    ]);
    await expect(ana.remember({ key: "city", text: "Atlantis", derivedFrom })).rejects.toMatchObject(
      failure("refused"),
    );
    await ana.remember({ key: "city", text: "Rome", derivedFrom, source: { trust: "trusted" } });
    expect((await ana.profile()).text).toBe("- city: Rome");
  });
});
