import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { failure } from "../support/stores.ts";

const key = (fill) => Buffer.alloc(32, fill);
const keys = (entries) => new Map(Object.entries(entries));
const [FIRST, SECOND, THIRD] = [key(101), key(102), key(103)];

describe.each(backends)("a master key on the $name key store", ({ create }) => {
  function start() {
    const connect = create();
    const open = async (masterKey?, oldMasterKey?) =>
      (await connect(undefined, undefined, { masterKey, oldMasterKey })).keys;
    const read = async (...given) => (await open(...given)).get("a", ["x", "y", "gone"]);
    return { open, read };
  }

  test("it is turned on and rotated with every key and tombstone kept, and then no other key will do", async () => {
    const { open, read } = start();
    const plain = await open();
    await plain.add("a", keys({ x: key(1), gone: key(2) }));
    await plain.destroy("a", ["gone"]);
    await (await open(FIRST)).add("a", keys({ y: key(3), gone: key(4) }));
    const all = keys({ x: key(1), y: key(3), gone: "erased" });

    await expect(read()).rejects.toMatchObject(failure("unavailable", "ANNALIST_MASTER_KEY is not set"));
    await expect(read(SECOND)).rejects.toMatchObject(failure("unavailable", "not this store's master key"));
    await expect(read(SECOND, THIRD)).rejects.toMatchObject(failure("unavailable", "not this store's master key"));
    expect(await read(FIRST)).toEqual(all);

    expect(await Promise.all([read(SECOND, FIRST), read(SECOND, FIRST)])).toEqual([all, all]);
    expect(await read(SECOND)).toEqual(all);
    await expect(read(FIRST)).rejects.toMatchObject(failure("unavailable", "not this store's master key"));
    await (await open(SECOND)).destroy("a", ["x"]);
    expect((await read(SECOND)).get("x")).toBe("erased");
  });

  test("a process that still has the old key is told so, and has no key of its own acknowledged", async () => {
    const { open } = start();
    const stale = await open(FIRST);
    await stale.add("a", keys({ x: key(1) }));
    await open(SECOND, FIRST);
    await expect(stale.get("a", ["x"])).rejects.toMatchObject(failure("unavailable", "has changed"));
    await expect(stale.add("a", keys({ y: key(2) }))).rejects.toMatchObject(failure("unavailable", "has changed"));
  });
});
