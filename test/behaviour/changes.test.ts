import { describe, expect, test } from "vitest";
import {
  archiveOf,
  by,
  collect,
  DAY,
  failure,
  listed,
  recalled,
  stillClock,
  storeOn,
  ways,
} from "../support/stores.ts";

describe.each(ways)("changing memories ($name)", ({ create }) => {
  test("texts that are merely alike are two memories, and so are equal turns", async () => {
    const { ana } = await storeOn(create());
    await ana.rememberMany([{ text: "Build 41 failed on lint" }, { text: "Build 42 failed on lint" }]);
    await ana.observe({ session: "s", messages: [{ text: "ok" }, { text: "ok" }] });
    expect(await listed(ana)).toEqual(["Build 41 failed on lint", "Build 42 failed on lint", "ok", "ok"]);
  });

  test("a repeat is unchanged, unless it brings details that would be lost", async () => {
    const { ana } = await storeOn(create());
    const outcome = async (details) => (await ana.remember({ text: "Has a beagle", ...details })).outcome;
    expect(await outcome({ tags: ["pet"] })).toBe("created");
    expect(await outcome({ session: "later", source: { reference: "a call" } })).toBe("unchanged");
    expect([await outcome({ tags: ["pet"] }), await outcome({})]).toEqual(["unchanged", "unchanged"]);
    expect([await outcome({ tags: ["dog"] }), await outcome({ expiresAt: "2999-01-01" })]).toEqual([
      "created",
      "created",
    ]);
  });

  test("what an untrusted source said does not stand in for the same from a trusted one", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ text: "Is an admin", source: { trust: "untrusted" } });
    expect(await ana.remember({ text: "Is an admin" })).toMatchObject({ outcome: "created" });
  });

  test("a key has one holder for every reader, and history has them all", async () => {
    const connect = create();
    const [{ ana }, reader] = [await storeOn(connect), await storeOn(connect)];
    const acme = await ana.remember({ key: "employer", text: "Works at Acme" });
    for (const name of ["Globex", "Initech"]) {
      const writing = ana.remember(
        { key: "employer", text: `Works at ${name}` },
        { actor: "hr", reason: `joined ${name}` },
      );
      for (let look = 0; look < 5; look++) {
        expect(await listed(reader.ana)).toHaveLength(1);
        await new Promise(setImmediate);
      }
      expect(await writing).toMatchObject({ outcome: "superseded", version: 1 });
    }
    expect(await recalled(ana, "employer")).toEqual(["Works at Initech"]);
    expect((await ana.history({ key: "employer" })).changes).toMatchObject([
      { revision: 1, type: "remembered", memory: { text: "Works at Acme" } },
      {
        revision: 2,
        actor: by("hr"),
        reason: "joined Globex",
        supersedes: [acme.id],
        memory: { text: "Works at Globex" },
      },
      { revision: 3, memory: { text: "Works at Initech" } },
    ]);
    expect((await ana.history(acme.id)).changes[1]).toMatchObject({ type: "superseded", reason: "joined Globex" });
    expect(await ana.get(acme.id)).toMatchObject({ status: "superseded", version: 2 });
  });

  test("a backfill slots in before the current holder", async () => {
    const { ana } = await storeOn(create());
    const oslo = await ana.remember({ key: "city", text: "Oslo", validFrom: "2024-01-01" });
    const rome = await ana.remember({ key: "city", text: "Rome", validFrom: "2020-01-01" });
    expect(await ana.get({ key: "city" })).toMatchObject({ text: "Oslo", version: 1 });
    expect(await ana.get({ key: "city" }, { validAt: "2022-01-01" })).toMatchObject({
      text: "Rome",
      validTo: "2024-01-01T00:00:00.000Z",
    });
    expect(await ana.get({ key: "city" }, { validAt: "2022-01-01", asOf: oslo.revision })).toBeUndefined();
    await expect(ana.revise(rome.id, { validTo: "2025-01-01" })).rejects.toMatchObject(failure("conflict", oslo.id));
  });

  test("a batch that empties a later holder still stops at the one after it", async () => {
    const { ana } = await storeOn(create());
    const { results } = await ana.rememberMany(
      ["2022", "2024"].map((year) => ({ key: "k", text: year, validFrom: `${year}-01-01` })),
    );
    await ana.rememberMany([
      { text: "other", validFrom: "2019-01-01", supersedes: [results[0].id] },
      { key: "k", text: "2020", validFrom: "2020-01-01" },
    ]);
    expect(await listed(ana)).toEqual(["2024", "other"]);
  });

  test.each([
    ["remember on its key", (ana) => ana.remember({ key: "k", text: "new" }), ["new", "old", "old"]],
    ["revise", (ana, id) => ana.revise(id, { text: "new" }), ["new", "new", "old"]],
    ["forget", (ana, id) => ana.forget(id), [undefined, undefined, "old"]],
    ["expiry", (ana, id) => ana.revise(id, { expiresAt: "2026-01-03" }), [undefined, undefined, "old"]],
    ["erase", (ana, id) => ana.erase(id), [undefined, undefined, undefined]],
  ])("%s decides what shows now, at an earlier validAt and at an earlier asOf", async (_, change, expected) => {
    const clock = stillClock();
    const { ana } = await storeOn(create(), { clock });
    const { id } = await ana.remember({ key: "k", text: "old" });
    clock.now += DAY;
    await change(ana, id);
    clock.now += DAY;
    const reads = [{}, { validAt: "2026-01-01" }, { asOf: 1 }].map((when) => ana.get({ key: "k" }, when));
    expect((await Promise.all(reads)).map((memory) => memory?.text)).toEqual(expected);
  });

  test("nothing resumes by itself, and reinstating cannot give a key two holders", async () => {
    const { ana } = await storeOn(create());
    const city = (text, year) => ana.remember({ key: "city", text, validFrom: `${year}-01-01` });
    await city("Paris", 2020);
    const berlin = await city("Berlin", 2022);
    await ana.forget(berlin.id);
    expect(await listed(ana)).toEqual([]);
    await city("Oslo", 2024);
    expect(await ana.reinstate(berlin.id)).toMatchObject({ outcome: "reinstated", version: 4 });
    expect([await listed(ana), await listed(ana, { validAt: "2023-01-01" })]).toEqual([["Oslo"], ["Berlin"]]);
  });

  test("text is made from a value or a relation, and follows it until someone writes their own", async () => {
    const { ana } = await storeOn(create());
    const { results } = await ana.rememberMany([
      { key: "step", value: { n: 1 }, kind: "state", importance: 0.5 },
      { relation: { subject: "Alice", predicate: "works_on", object: "Mercury" } },
    ]);
    const { id } = results[0];
    await ana.revise(id, { value: null, importance: null });
    expect(await ana.get(id)).toEqual(expect.not.objectContaining({ importance: expect.anything() }));
    expect(await listed(ana)).toEqual(["step: null", "Alice works on Mercury"]);
    await ana.revise(id, { text: "The step" });
    await ana.revise(id, { value: 3 });
    expect(await ana.get(id)).toMatchObject({ text: "The step", value: 3 });
    expect(await recalled(ana, "step")).toEqual([]);
  });

  test("a turn keeps its offset, through export too, and only an explicit validAt hides it", async () => {
    const { memory, ana } = await storeOn(create(), { clock: stillClock() });
    const at = "2026-06-01T21:00-05:00";
    await ana.observe({ session: "s", messages: [{ role: "user", speaker: "Ana", text: "I ran today", at }] });
    expect((await ana.list()).memories).toMatchObject([
      { kind: "episodic", session: "s", role: "user", validFrom: at },
    ]);
    expect([
      await listed(ana, { validAt: "2026-06-02T01:59Z" }),
      await listed(ana, { validAt: "2026-06-02T02:00Z" }),
    ]).toEqual([[], ["I ran today"]]);
    expect(await archiveOf(memory)).toContain(at);
  });

  test("a follower gets each event once, from another connection too, until it is stopped", async () => {
    const connect = create();
    const [{ ana }, follower] = [await storeOn(connect), await storeOn(connect)];
    await ana.rememberMany([{ text: "one" }, { text: "two" }]);
    const stop = new AbortController();
    const revisions = [];
    for await (const { revision } of follower.ana.events({ after: 1, follow: true, signal: stop.signal })) {
      if (revisions.push(revision) < 3) await ana.remember({ text: `after ${revision}` });
      else stop.abort();
    }
    expect(revisions).toEqual([2, 3, 4]);
    const endless = collect(follower.ana.events({ after: 4, follow: true }));
    await follower.memory.close();
    expect(await endless).toEqual([]);
  });
});
