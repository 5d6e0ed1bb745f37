import { describe, expect, test } from "vitest";
import { withSimulated } from "../support/backends.ts";

describe.each(withSimulated)("the bookmarks of $name", ({ create }) => {
  test("of those who replace the same value at once, one succeeds", async () => {
    const connect = create();
    const all = [(await connect()).bookmarks, (await connect()).bookmarks];
    for (const round of ["a", "b"]) {
      const expected = await all[0].get("ana", "lease");
      const won = await Promise.all(all.map((it, index) => it.replace("ana", "lease", expected, `${round}${index}`)));
      expect([won.filter(Boolean).length, await all[1].get("ana", "lease")]).toEqual([1, round + won.indexOf(true)]);
    }
  });

  test("several are set at once, in one space", async () => {
    const { bookmarks } = await create()();
    await bookmarks.set("ana", "a", 1);
    await bookmarks.setAll("ana", Object.entries({ a: 2, b: [3] }));
    await bookmarks.setAll("ana", []);
    const got = await Promise.all([bookmarks.get("ana", "a"), bookmarks.get("ana", "b"), bookmarks.get("", "b")]);
    expect(got).toEqual([2, [3], undefined]);
  });

  test("clearing a space leaves the others' alone", async () => {
    const { bookmarks } = await create()();
    for (const space of ["", "ana"]) await bookmarks.set(space, "job", { open: [space] });
    await bookmarks.clear("ana");
    expect([await bookmarks.get("", "job"), await bookmarks.get("ana", "job")]).toEqual([{ open: [""] }, undefined]);
  });
});
