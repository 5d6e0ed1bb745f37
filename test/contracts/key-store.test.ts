import { describe, expect, test } from "vitest";
import { withSimulated } from "../support/backends.ts";

const key = (fill) => Buffer.alloc(32, fill);
const keys = (entries) => new Map(Object.entries(entries));

describe.each(withSimulated)("the $name key store", ({ create }) => {
  test("the first key for an id stays, and an absent id is left out", async () => {
    const connect = create();
    const [first, second] = [(await connect()).keys, (await connect()).keys];
    await first.add("a", keys({ x: key(1), zeros: key(0) }));
    await second.add("a", keys({ x: key(2), y: key(3) }));
    expect(await first.get("a", ["x", "y", "zeros", "absent"])).toEqual(keys({ x: key(1), y: key(3), zeros: key(0) }));
  });

  test("a tombstone is for good, whether or not there was a key", async () => {
    const store = (await create()()).keys;
    await store.add("a", keys({ x: key(1), kept: key(2) }));
    await store.destroy("a", ["x", "never", "x"]);
    await store.destroy("a", ["x"]);
    await store.add("a", keys({ x: key(3), never: key(4) }));
    expect(await store.get("a", ["x", "never", "kept"])).toEqual(keys({ x: "erased", never: "erased", kept: key(2) }));
  });

  test("all of a space's keys can be destroyed, and no other space's with them", async () => {
    const store = (await create()()).keys;
    for (const space of ["a", "a:b", "ab"]) await store.add(space, keys({ x: key(1), "é😀": key(2) }));
    await store.destroyAll("a");
    expect(await store.get("a", ["x", "é😀"])).toEqual(keys({ x: "erased", "é😀": "erased" }));
    for (const space of ["a:b", "ab"]) expect(await store.get(space, ["x"])).toEqual(keys({ x: key(1) }));
  });

  test("the same id in another space is another key", async () => {
    const store = (await create()()).keys;
    await store.add("a", keys({ x: key(1) }));
    await store.add("b", keys({ x: key(2) }));
    await store.destroy("a", ["x"]);
    expect(await store.get("b", ["x"])).toEqual(keys({ x: key(2) }));
    expect(await store.get("A", ["x"])).toEqual(keys({}));
  });
});
