import { describe, expect, test } from "vitest";
import { failure, listed, recalled, storeOn, ways } from "../support/stores.ts";

describe.each(ways)("a filter lets through only what it names, $name", ({ create }) => {
  test.each([{ tags: ["public"] }, { metadata: { audience: "public" } }])(
    "%j holds for every section of a context",
    async (filter) => {
      const { memory, ana } = await storeOn(create());
      const rules = Array.from({ length: 150 }, (_, n) => ({ kind: "procedural", text: `Internal refund rule ${n}` }));
      await ana.remember({ text: "Opens at nine", ...filter });
      await ana.rememberMany(rules);
      await memory.space("team").remember({ pinned: true, text: "Internal margin" });
      await ana.observe({ session: "s1", messages: [{ text: "Internal aside" }, { text: "Welcome", ...filter }] });
      await ana.compress({ keep: 0 });
      const { memories } = await memory.context(["ana", "team"], "refund", {
        session: "s1",
        maxTokens: 200,
        ...filter,
      });
      expect(memories.map(({ text }) => text)).toEqual(["Opens at nine", "Welcome"]);
    },
  );

  test.each([
    { metadata: { customer: undefined } },
    { metadata: { customer: { in: undefined } } },
    { metadata: { total: { gte: undefined, lt: 5 } } },
    { metadata: { customer: { in: [undefined] } } },
    { tags: [undefined] },
  ])("a condition whose value is unset is refused: %o", async (filter) => {
    const { ana } = await storeOn(create());
    for (const read of [ana.list(filter), ana.recall("x", filter), ana.context("x", filter)].map((it) =>
      it.catch((error) => error),
    )) {
      expect(await read).toMatchObject(failure("invalid", Object.keys(filter)[0]));
    }
  });

  test("a list in the metadata matches if one of its items does", async () => {
    const { ana } = await storeOn(create());
    await ana.rememberMany([
      { text: "Ships west", metadata: { regions: ["eu", "us"], sizes: [1, 9] } },
      { text: "Ships east", metadata: { regions: ["jp"], sizes: [5] } },
    ]);
    for (const metadata of [{ regions: "eu" }, { regions: { in: ["us", "br"] } }, { sizes: { gt: 8 } }]) {
      expect([await listed(ana, { metadata }), await recalled(ana, "ships", { metadata })]).toEqual([
        ["Ships west"],
        ["Ships west"],
      ]);
    }
  });
});
