import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { archiveOf, DAY, failure, listed, openEmbedded, stillClock, storeOn, ways } from "../support/stores.ts";

describe.each(ways)("rollback ($name)", ({ create }) => {
  test("it undoes a poisoned run with new events, and is itself undone the same way", async () => {
    const clock = stillClock();
    const { ana } = await storeOn(create(), { clock });
    const good = await ana.rememberMany([
      { key: "city", text: "Paris" },
      { text: "tea" },
      { text: "cats" },
      { text: "zebra" },
    ]);
    const [paris, tea, cats, zebra] = good.results.map(({ id }) => id);
    clock.now += DAY;
    const { id: atlantis } = await ana.remember({ key: "city", text: "Atlantis" });
    await ana.revise(tea, { text: "poison" });
    await ana.forget(cats);
    const { revision: bad } = await ana.erase(zebra);

    const plan = { forgotten: [atlantis], restored: [paris, tea, cats], erased: 1 };
    expect(await ana.rollback({ to: good.revision, dryRun: true })).toEqual({ ...plan, dryRun: true, revision: bad });
    await expect(ana.rollback({ to: good.revision, expectedRevision: bad - 1 })).rejects.toMatchObject(
      failure("conflict"),
    );
    expect(await ana.rollback({ to: good.revision, expectedRevision: bad })).toEqual({
      ...plan,
      dryRun: false,
      revision: bad + 4,
    });
    expect([await listed(ana), await listed(ana, { asOf: bad })]).toEqual([
      ["Paris", "tea", "cats"],
      ["poison", "Atlantis"],
    ]);
    expect(await ana.get({ key: "city" })).toMatchObject({ id: paris, status: "active" });
    expect((await ana.history(tea)).changes.at(-1)).toMatchObject({
      type: "revised",
      reason: "rollback to revision 4",
    });
    expect(await ana.rollback({ to: good.revision })).toMatchObject({ forgotten: [], restored: [], revision: bad + 4 });

    await ana.reinstate(atlantis);
    expect(await listed(ana)).toEqual(["Paris", "tea", "cats"]);
    await ana.rollback({ to: bad });
    expect(await listed(ana)).toEqual(["poison", "Atlantis"]);
  });
});

test("a rollback of several commits that is cut short is finished by the next", async () => {
  const connect = ways[0].create();
  const { ana } = await storeOn(connect);
  const write = (text) => ana.rememberMany(Array.from({ length: 700 }, (_, n) => ({ key: `k${n}`, text })));
  const { revision: to } = await write("good");
  await write("bad");
  let appends = 0;
  const faults = ({ log }) => ({
    log: { ...log, append: (...given) => (++appends > 1 ? Promise.reject(new Error("crash")) : log.append(...given)) },
  });
  await expect((await storeOn(connect, { faults })).ana.rollback({ to })).rejects.toThrow("crash");
  const midway = await listed(ana, { limit: 2_000 });
  expect([midway.length, new Set(midway).size]).toEqual([700, 2]);
  await ana.rollback({ to });
  expect(await listed(ana, { limit: 2_000 })).toEqual(Array(700).fill("good"));
});

test("after any commands and rollbacks, a rollback makes every moment read as it did", async () => {
  const day = (n) => new Date(Date.UTC(2025, 0, 1 + n));
  const [some, n] = [(it) => fc.option(it, { nil: undefined }), fc.nat(5)];
  const command = fc.record({
    type: fc.constantFrom("remember", "remember", "revise", "forget", "reinstate", "rollback"),
    target: fc.nat(30),
    key: some(fc.constantFrom("a", "b")),
    validFrom: some(n.map(day)),
    text: n.map(String),
  });
  const { memory } = await openEmbedded({ clock: stillClock() });
  let run = 0;
  const property = fc.asyncProperty(fc.array(command, { minLength: 8, maxLength: 16 }), async (commands) => {
    const space = memory.space(`s${run++}`);
    const ids = [(await space.remember({ key: "a", text: "first" })).id];
    const picture = (asOf) =>
      Promise.all(
        [undefined, ...[0, 2, 4].map(day)].map(async (validAt) =>
          (await space.list({ asOf, validAt })).memories.map(({ version: _, revision: __, ...rest }) => rest),
        ),
      );
    for (const { type, target, key, validFrom, text } of commands) {
      const id = ids[target % ids.length];
      if (type === "remember") ids.push((await space.remember({ key, validFrom, text })).id);
      else if (type === "revise") {
        await space.revise(id, { text, validFrom }).catch((error) => expect(error.code).toMatch(/conflict|invalid/));
      } else if (type !== "rollback") await space[type](id);
      else {
        const to = target % ((await space.verify()).revision + 1);
        await space.rollback({ to });
        expect(await picture()).toEqual(await picture(to));
      }
      for (const memories of await picture()) {
        const keys = memories.flatMap(({ key }) => key ?? []);
        expect(keys).toEqual([...new Set(keys)]);
      }
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
  const copy = await openEmbedded();
  await copy.memory.import(memory.export());
  expect(await archiveOf(copy.memory)).toBe(await archiveOf(memory));
});
