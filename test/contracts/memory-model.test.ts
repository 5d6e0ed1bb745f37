import { iso, isVisible, spanOf } from "@annalist/core";
import { describe, expect, test } from "vitest";
import { withSimulated } from "../support/backends.ts";
import { link, readModelContract } from "./read-model.ts";

function version(id, created, revision, { from = 0, to, standing, ...content } = {}) {
  const row = {
    created,
    revision,
    recordedAt: iso(revision),
    standing: { id, version: 1, validFrom: iso(from), validTo: to === undefined ? undefined : iso(to), ...standing },
    content: { sealed: Buffer.from([revision]), labels: [], early: false, ...content },
  };
  return { type: "version", row };
}

const names = (rows) => rows.map(({ standing, revision }) => `${standing.id}@${revision}`);

describe.each(withSimulated)("the $name memories model", ({ create }) => {
  const filled = async (changes) => {
    const { memories } = await create()();
    await memories.apply("a", 0, link(999), changes);
    return memories;
  };

  readModelContract(
    () => {
      const connect = create();
      return async () => (await connect()).memories;
    },
    (id, revision) => version(id, revision, revision),
    async (model, space) => (await model.find(space, { revision: 999 })).map(({ standing }) => standing.id),
  );

  test("it finds the version that was current at a revision, in order of creation", async () => {
    const changes = [
      version("z", 1, 1, { labels: ["old"] }),
      version("b", 2, 2, { labels: ["new"] }),
      version("z", 1, 3, { labels: ["new"] }),
    ];
    const model = await filled(changes);
    const find = async (query) => names(await model.find("a", { revision: 3, ...query }));
    expect(await model.find("a", { revision: 1 })).toEqual([changes[0].row]);
    expect(await model.spaces()).toEqual(["a"]);
    expect(await find({})).toEqual(["z@3", "b@2"]);
    expect(await find({ ids: ["b", "z", "absent"], revision: 2 })).toEqual(["z@1", "b@2"]);
    expect(await find({ ids: [] })).toEqual([]);
    expect(await find({ labels: ["new"] })).toEqual(["z@3", "b@2"]);
    expect(await find({ labels: ["old"] })).toEqual([]);
    expect(await find({ labels: ["old"], revision: 2 })).toEqual(["z@1"]);
    expect([await find({ limit: 1 }), await find({ after: 1 })]).toEqual([["z@3"], ["b@2"]]);
    expect([await find({ order: "newest" }), await find({ order: "newest", after: 2 })]).toEqual([
      ["b@2", "z@3"],
      ["z@3"],
    ]);
    const except = (revision) => find({ except: { revision, moment: { at: 1e6 } } });
    expect([await except(0), await except(2), await except(3)]).toEqual([["z@3", "b@2"], ["z@3"], []]);
    const unchanged = { revision: 2, moment: { at: -1e6 } };
    expect([await find({ except: unchanged }), await find({ except: { revision: 2 } })]).toEqual([
      ["z@3", "b@2"],
      ["z@3"],
    ]);
    expect([await model.count("a", { revision: 1 }), await model.count("a", { revision: 3 })]).toEqual([1, 2]);
    expect(names(await model.versions("a", { id: "z" }, 3))).toEqual(["z@1", "z@3"]);
    expect(names(await model.versions("a", { id: "z" }, 2))).toEqual(["z@1"]);
  });

  test("it says whether any row of a space may have one of some labels", async () => {
    const model = await filled([version("w", 1, 1, { labels: ["p", "q"] })]);
    await model.apply("b", 0, link(1), [version("x", 1, 1, { labels: ["r"] })]);
    const asked = [["q"], ["absent", "p"], ["absent"], ["r"]].map((labels) => model.mayHave("a", labels, 1));
    expect(await Promise.all(asked)).toEqual([true, true, false, false]);
  });

  test("it finds each row once among several labels, the newest first or by priority", async () => {
    const model = await filled([
      version("w", 1, 1, { labels: ["p", "q"], priority: 1.5, size: 20 }),
      version("x", 2, 2, { labels: ["q"] }),
      version("y", 3, 3, { labels: ["r"], priority: 0, size: 10 }),
      version("z", 4, 4, { priority: 1.5, size: 20 }),
    ]);
    const find = async (query) => names(await model.find("a", { revision: 4, ...query }));
    expect([await find({ labels: ["q", "p"] }), await find({ labels: [] })]).toEqual([["w@1", "x@2"], []]);
    expect(await find({ labels: ["q", "r"], order: "newest", limit: 2 })).toEqual(["y@3", "x@2"]);
    expect(await find({ order: "priority" })).toEqual(["z@4", "w@1", "y@3"]);
    expect(await find({ order: "priority", afterPriority: 1.5, after: 4, limit: 1 })).toEqual(["w@1"]);
    expect(await find({ order: "priority", afterPriority: 1.5, after: 1 })).toEqual(["y@3"]);
    expect([await find({ order: "priority", maxSize: 10 }), await find({ order: "priority", maxSize: 9 })]).toEqual([
      ["y@3"],
      [],
    ]);
    expect(await model.count("a", { revision: 3, order: "priority" })).toBe(2);
  });

  test("a moment selects exactly what isVisible does", async () => {
    const standings = [{}, { forgotten: true }, { expiresAt: iso(20) }];
    const shapes = [undefined, 10, 20].flatMap((to) =>
      standings.flatMap((standing) => [true, false].map((early) => ({ from: 10, to, standing, early }))),
    );
    const changes = shapes.map((shape, index) => version(`m${index}`, index + 1, index + 1, shape));
    const model = await filled(changes);
    for (const at of [9, 10, 19, 20]) {
      for (const validAt of [undefined, -5, 9, 10, 19, 20]) {
        const moment = { at, validAt };
        const visible = changes
          .map(({ row }) => row)
          .filter((row) => isVisible(spanOf(row.standing), row.content.early, moment));
        expect(names(await model.find("a", { revision: 999, moment }))).toEqual(names(visible));
      }
    }
  });

  test("holders are the last to start by a time and the next ones, passing over empty intervals", async () => {
    const slot = "city";
    const model = await filled([
      version("late", 1, 1, { slot, from: 30 }),
      version("first", 2, 2, { slot, from: 10, to: 20, standing: { forgotten: true } }),
      version("tied", 3, 3, { slot, from: 20, to: 30 }),
      version("tied", 3, 4, { slot, from: 20, to: 20 }),
      version("winner", 4, 4, { slot, from: 20, to: 30 }),
      version("other", 5, 5, { slot: "job", from: 15 }),
    ]);
    const holders = async (revision, at, later) => names(await model.holders("a", slot, { revision, at, later }));
    expect(await holders(5, 15, 1)).toEqual(["first@2", "winner@4"]);
    expect(await holders(5, 20, 0)).toEqual(["winner@4"]);
    expect(await holders(3, 20, 0)).toEqual(["tied@3"]);
    expect(await holders(5, 0, 9)).toEqual(["first@2", "winner@4", "late@1"]);
    expect(names(await model.versions("a", { slot }, 3))).toEqual(["late@1", "first@2", "tied@3"]);
  });

  test("of two projections at once, the one that read a memory before its erasure does not bring it back", async () => {
    const connect = create();
    const [slow, fast] = [(await connect()).memories, (await connect()).memories];
    const purge = (revision) => ({ type: "purge", ids: ["x"], revision });
    const gaps = [1, 3].map((revision) => ({ type: "gap", id: "x", revision }));
    const rest = [version("y", 2, 4), purge(5)];
    for (const [space, padding] of [
      ["a", 0],
      ["b", 300],
    ]) {
      // The padding makes the slow one finish last, where nothing makes the two take turns.
      const others = Array.from({ length: padding }, () => ({ type: "gap", id: "z", revision: 1 }));
      const [slowWon] = await Promise.all([
        slow.apply(space, 0, link(3), [...others, version("x", 1, 1), version("y", 2, 2), version("x", 1, 3)]),
        fast.apply(space, 0, link(5), [purge(1), gaps[0], version("y", 2, 2), gaps[1], ...rest]),
      ]);
      if (slowWon) await fast.apply(space, 3, link(5), rest);
      expect(names(await fast.find(space, { revision: 5 }))).toEqual(["y@4"]);
      expect(await fast.versions(space, { id: "x" }, 5)).toEqual([]);
    }
  });

  test("a purge takes every version and label, and leaves marks and later memories", async () => {
    const labels = ["l"];
    const marks = [2, 5].map((revision) => ({ type: "mark", label: "m", revision }));
    const model = await filled([
      version("x", 1, 1, { labels }),
      version("x", 1, 2, { labels }),
      version("y", 3, 3, { labels }),
      ...marks,
      { type: "purge", ids: ["x"], revision: 6 },
    ]);
    expect(await model.versions("a", { id: "x" }, 999)).toEqual([]);
    expect(names(await model.find("a", { revision: 3, labels: ["l"] }))).toEqual(["y@3"]);
    await model.apply("a", 999, link(1001), [{ type: "purge", ids: "all", revision: 1000 }, version("z", 1001, 1001)]);
    expect(names(await model.find("a", { revision: 1001 }))).toEqual(["z@1001"]);
    expect(await model.find("a", { revision: 3 })).toEqual([]);
    expect([await model.marks("a", "m", 4), await model.marks("a", "m", 5), await model.marks("b", "m", 5)]).toEqual([
      [2],
      [2, 5],
      [],
    ]);
  });
});
