import { describe, expect, test } from "vitest";
import { failure, storeOn, ways } from "../support/stores.ts";

/** Every page of a read. `meanwhile` runs between them. */
async function pagesOf(read, meanwhile = async () => {}) {
  const pages = [await read(undefined)];
  while (pages.at(-1).cursor) {
    await meanwhile();
    pages.push(await read(pages.at(-1).cursor));
  }
  return pages;
}

describe.each(ways)("$name", ({ create }) => {
  test.each(["oldest", "newest"])(
    "a history's pages, %s first, are the whole as it was at the first",
    async (order) => {
      const { ana } = await storeOn(create());
      for (let i = 0; i < 53; i++) await ana.remember({ key: "city", text: `Lives in city ${i}` });
      const { changes } = await ana.history({ key: "city" });
      expect(changes).toHaveLength(53);
      let moves = 0;
      const pages = await pagesOf(
        (cursor) => ana.history({ key: "city" }, { limit: 25, order, cursor }),
        () => ana.remember({ key: "city", text: `Moved again ${moves++}` }),
      );
      expect(pages.map((page) => page.changes.length)).toEqual([25, 25, 3]);
      expect(pages.flatMap((page) => page.changes)).toEqual(order === "oldest" ? changes : changes.toReversed());
    },
  );

  test("a diff's pages have each difference once", async () => {
    const { ana } = await storeOn(create());
    const { results, revision: from } = await ana.rememberMany([..."abcde"].map((text) => ({ text })));
    await ana.revise(results[0].id, { text: "A" });
    await ana.forget(results[2].id);
    await ana.revise(results[3].id, { text: "D" });
    await ana.rememberMany([..."fgh"].map((text) => ({ text })));
    const pages = await pagesOf((cursor) => ana.diff({ from, limit: 2, cursor }));
    const all = (part) => pages.flatMap((page) => page[part]).map((it) => (it.after ?? it).text);
    expect(pages).toHaveLength(3);
    expect([all("added").sort(), all("removed"), all("changed").sort()]).toEqual([[..."fgh"], ["c"], [..."AD"]]);
  });

  test("usage comes in pages", async () => {
    const { ana } = await storeOn(create());
    const { id } = await ana.remember({ text: "Likes tea" });
    for (let i = 0; i < 3; i++) {
      await ana.recall("tea", { trace: true });
      await ana.markUsed([id]);
    }
    const whole = await ana.usage(id);
    const pages = await pagesOf((cursor) => ana.usage(id, { limit: 4, cursor }));
    expect(pages.map(({ retrieved, used }) => retrieved.length + used.length)).toEqual([4, 2]);
    for (const part of ["retrieved", "used"]) expect(pages.flatMap((page) => page[part])).toEqual(whole[part]);
  });

  test.each(["spaces", "status"])("%s comes in pages, within a prefix", async (operation) => {
    const { memory } = await storeOn(create());
    const inside = ["acme", "acme:a", "acme:a:x", "acme:b", "acme:c"];
    for (const space of ["ab", "acme-2", "zed", ...inside]) await memory.space(space).remember({ text: "Hi" });
    const pages = await pagesOf((cursor) => memory[operation]({ prefix: "acme", limit: 2, cursor }));
    expect(pages.map(({ spaces }) => spaces.map(({ space }) => space))).toEqual(
      [0, 2, 4].map((i) => inside.slice(i, i + 2)),
    );
  });

  test("a cursor serves only the read that gave it", async () => {
    const { ana } = await storeOn(create());
    for (const text of ["Oslo", "Rome"]) await ana.remember({ key: "city", text });
    const { cursor } = await ana.history({ key: "city" }, { limit: 1 });
    await expect(ana.history({ key: "job" }, { cursor })).rejects.toMatchObject(failure("invalid", "cursor"));
    await expect(ana.diff({ from: 1, cursor })).rejects.toMatchObject(failure("invalid", "cursor"));
  });
});
