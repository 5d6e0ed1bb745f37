import { ORIGIN } from "@annalist/engine";
import { expect, test } from "vitest";

export const link = (revision) => ({ revision, hash: String(revision).padStart(64, "0") });

/**
 * What every read model promises. `open()` makes a store and gives a function that connects to its model,
 * `adding(id, revision)` is a change that adds a memory, and `idsIn(model, space)` reads the memories back.
 */
export function readModelContract(open, adding, idsIn) {
  test("the checkpoint starts at the origin and moves by compare-and-set", async () => {
    const connect = await open();
    const [model, copy] = [await connect(), await connect()];
    expect(await model.checkpoint("a")).toEqual({ revision: 0, hash: ORIGIN.hash });
    expect(await model.apply("a", 0, link(1), [adding("x", 1)])).toBe(true);
    expect(await copy.apply("a", 0, link(1), [adding("x", 1)])).toBe(false);
    expect(await copy.apply("a", 1, link(2), [])).toBe(true);
    expect(await model.checkpoint("a")).toEqual(link(2));
    expect(await idsIn(copy, "a")).toEqual(["x"]);
    expect(await idsIn(copy, "b")).toEqual([]);
  });

  test("a rebuild is unseen until it swaps in, and leaves other spaces alone", async () => {
    const connect = await open();
    const [model, reader] = [await connect(), await connect()];
    for (const space of ["a", "b"]) await model.apply(space, 0, link(1), [adding("x", 1)]);
    await model.rebuild("a", async (draft) => {
      await draft.apply("a", 0, link(1), [adding("y", 1)]);
      expect(await idsIn(reader, "a")).toEqual(["x"]);
    });
    expect([await idsIn(reader, "a"), await idsIn(reader, "b")]).toEqual([["y"], ["x"]]);
  });

  test("a rebuild does not swap in behind what readers have seen", async () => {
    const model = await (await open())();
    await model.apply("a", 0, link(1), [adding("x", 1)]);
    await model.rebuild("a", async (draft) => {
      const { revision } = await draft.checkpoint("a");
      await draft.apply("a", revision, link(revision + 1), [adding(["x", "y"][revision], revision + 1)]);
      if (revision === 0) await model.apply("a", 1, link(2), [adding("y", 2)]);
    });
    expect(await model.checkpoint("a")).toEqual(link(2));
    expect(await idsIn(model, "a")).toEqual(["x", "y"]);
  });

  test("a rebuild that fails changes nothing, and the next starts afresh", async () => {
    const model = await (await open())();
    await model.apply("a", 0, link(1), [adding("x", 1)]);
    const crash = async (draft) => {
      await draft.apply("a", 0, link(1), [adding("y", 1)]);
      throw new Error("crash");
    };
    await expect(model.rebuild("a", crash)).rejects.toThrow("crash");
    expect(await idsIn(model, "a")).toEqual(["x"]);
    await model.rebuild("a", (draft) => draft.apply("a", 0, link(1), [adding("z", 1)]));
    expect(await idsIn(model, "a")).toEqual(["z"]);
  });
}
