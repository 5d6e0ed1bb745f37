import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { collect, failure, idOf, listed, stillClock, storeOn } from "../support/stores.ts";

describe.each(backends)("on the $name backend", ({ create }) => {
  describe("law 1: acknowledged means durable", () => {
    test("when a write returns, another connection finds it in the log", async () => {
      const connect = create();
      const [{ ana }, other] = [await storeOn(connect), await connect()];
      const { revision } = await ana.rememberMany([{ text: "one" }, { text: "two" }]);
      expect([revision, (await other.log.head(await idOf(other, "ana"))).revision]).toEqual([2, 2]);
    });

    test("a write that the log refuses is not acknowledged, and the next one works", async () => {
      let broken = true;
      const faults = ({ log }) => ({
        log: { ...log, append: (...given) => (broken ? Promise.reject(new Error("disk")) : log.append(...given)) },
      });
      const { ana } = await storeOn(create(), { faults });
      await expect(ana.remember({ text: "lost" })).rejects.toThrow("disk");
      broken = false;
      await ana.remember({ text: "kept" });
      expect(await listed(ana)).toEqual(["kept"]);
    });

    test("a batch is all or nothing, and its failure does not touch the writes beside it", async () => {
      const { ana } = await storeOn(create());
      const [before, batch, after] = await Promise.allSettled([
        ana.remember({ text: "before" }),
        ana.rememberMany([
          { key: "k", text: "half" },
          { text: "bad", supersedes: ["unknown"] },
        ]),
        ana.remember({ key: "k", text: "after" }),
      ]);
      expect(batch).toMatchObject({ reason: failure("not_found", "supersedes") });
      expect([before, after]).toMatchObject([
        { value: { revision: 1 } },
        { value: { revision: 2, outcome: "created" } },
      ]);
      expect(await listed(ana)).toEqual(["before", "after"]);
    });

    test("no model call stands between a caller and the log", async () => {
      const embedder = { id: "stuck", dimensions: 2, embed: () => new Promise(() => {}) };
      const { memory, ana } = await storeOn(create(), { embedder, waitMs: 1 });
      await ana.remember({ text: "one" });
      await ana.recall("one");
      expect(await ana.remember({ text: "two" })).toMatchObject({ revision: 2 });
      const waiting = memory.catchUp();
      await memory.close();
      expect((await waiting).spaces).toMatchObject([{ embeddings: { lag: 2 } }]);
    });

    test("closing finishes the writes it has accepted, and refuses more", async () => {
      const connect = create();
      const { memory, ana } = await storeOn(connect);
      const writes = ["a", "b", "c"].map((text) => ana.remember({ text }));
      await memory.close();
      expect(await Promise.all(writes)).toHaveLength(3);
      await expect(ana.remember({ text: "late" })).rejects.toMatchObject(failure("unavailable", "closed"));
      expect(await listed((await storeOn(connect)).ana)).toEqual(["a", "b", "c"]);
    });
  });

  describe("law 2: events record decisions", () => {
    test("an event holds its id, its times and the interval it leaves to each memory", async () => {
      const { ana } = await storeOn(create(), { clock: stillClock("2026-03-01T00:00:00Z") });
      const paris = await ana.remember({ key: "city", text: "Paris", validFrom: "2020-01-01T00:00+01:00" });
      const { id, recordedAt } = await ana.remember({ key: "city", text: "Berlin" }, { actor: "bot", reason: "moved" });
      expect(recordedAt).toBe("2026-03-01T00:00:00.000Z");
      expect(await collect(ana.events({ after: 1 }))).toMatchObject([
        {
          type: "remembered",
          actor: "bot",
          recordedAt,
          standings: [
            { id, version: 1, validFrom: recordedAt },
            { id: paris.id, version: 2, validFrom: "2020-01-01T00:00+01:00", validTo: recordedAt, supersededBy: id },
          ],
          payload: { content: { key: "city", text: "Berlin" }, reason: "moved" },
        },
      ]);
    });

    test("replay reads no clock", async () => {
      const connect = create();
      const { ana } = await storeOn(connect);
      await ana.rememberMany([
        { key: "city", text: "Paris" },
        { key: "city", text: "Berlin", expiresAt: "2999-01-01" },
      ]);
      const before = await ana.list({ asOf: 2 });
      const clockless = await storeOn(connect, { clock: () => expect.unreachable() });
      await clockless.memory.rebuild();
      expect(await clockless.ana.list({ asOf: 2 })).toEqual(before);
    });
  });

  describe("law 6: no lost update, no double write", () => {
    test("of two writers who revise the same version, one wins", async () => {
      const connect = create();
      const [first, second] = [await storeOn(connect), await storeOn(connect)];
      const { id } = await first.ana.remember({ text: "draft" });
      const results = await Promise.allSettled(
        [first, second].map(({ ana }, n) => ana.revise(id, { text: `by ${n}` }, { expectedVersion: 1 })),
      );
      expect(results.filter(({ status }) => status === "rejected")).toMatchObject([
        { reason: failure("conflict", "version 2, not 1") },
      ]);
      expect(await first.ana.get(id)).toMatchObject({
        version: 2,
        text: `by ${results.findIndex(({ value }) => value)}`,
      });
    });

    test("a change of tags and a correction of the text both hold, even with no lock between the writers", async () => {
      const connect = create();
      const faults = () => ({ lock: undefined });
      const [first, second] = [await storeOn(connect, { faults }), await storeOn(connect, { faults })];
      for (let round = 0; round < 5; round++) {
        const { id } = await first.ana.remember({ text: `wrong ${round}` });
        await Promise.all([first.ana.revise(id, { tags: ["t"] }), second.ana.revise(id, { text: "right" })]);
        expect(await first.ana.get(id)).toMatchObject({ version: 3, tags: ["t"], text: "right" });
      }
    });

    test("a writer that loses the race decides again on what the winner wrote", async () => {
      const connect = create();
      const winner = await storeOn(connect, { faults: () => ({ lock: undefined }) });
      let overtaken: Promise<unknown>;
      const append =
        (log) =>
        async (...given) => {
          overtaken ??= winner.ana.remember({ key: "city", text: "Paris" });
          await overtaken;
          return log.append(...given);
        };
      const { ana } = await storeOn(connect, { faults: ({ log }) => ({ log: { ...log, append: append(log) } }) });
      expect(await ana.remember({ key: "city", text: "Berlin" })).toMatchObject({ revision: 2, outcome: "superseded" });
    });

    test("expectedRevision and expectedVersion refuse a stale writer", async () => {
      const { ana } = await storeOn(create());
      const { id } = await ana.remember({ text: "one" }, { expectedRevision: 0 });
      await expect(ana.remember({ text: "two" }, { expectedRevision: 0 })).rejects.toMatchObject(
        failure("conflict", "revision 1"),
      );
      await ana.remember({ text: "two", supersedes: [id] }, { expectedVersion: 1 });
      const stale = { expectedVersion: 1 };
      for (const write of [
        ana.remember({ text: "three", supersedes: [id] }, stale),
        ana.forget(id, stale),
        ana.erase(id, stale),
      ]) {
        await expect(write).rejects.toMatchObject(failure("conflict"));
      }
      await expect(ana.remember({ key: "k", text: "x" }, stale)).rejects.toMatchObject(
        failure("invalid", "expectedVersion"),
      );
    });

    test("a repeated idempotency key returns the first result, before any expectation is checked", async () => {
      const { memory, ana } = await storeOn(create());
      const { id } = await ana.remember({ text: "one" });
      const writes = [
        (options) => ana.rememberMany([{ text: "one" }, { text: "two" }, { text: "two" }], options),
        (options) => ana.observe({ session: "s", messages: [{ text: "hi" }] }, options),
        (options) => ana.revise(id, { text: "uno" }, { ...options, expectedVersion: 1 }),
        (options) => ana.forget(id, options),
        (options) => ana.reinstate(id, options),
        (options) => ana.erase(id, options),
      ].map((write, index) => () => write({ idempotencyKey: `key ${index}` }));
      const firsts = [];
      for (const write of writes) {
        const [first, second] = await Promise.all([write(), write()]);
        expect(second).toEqual(first);
        firsts.push(first);
      }
      await ana.remember({ text: "after it all" });
      await memory.rebuild();
      for (const [index, write] of writes.entries()) expect(await write()).toEqual(firsts[index]);
      expect(await listed(ana)).toEqual(["two", "hi", "after it all"]);
    });

    test("the same key with another request is refused, but only in its own space", async () => {
      const { memory, ana } = await storeOn(create());
      const options = { idempotencyKey: "msg-42" };
      const { id } = await ana.remember({ text: "one" }, options);
      for (const write of [
        ana.remember({ text: "two" }, options),
        ana.rememberMany([{ text: "one" }, { text: "two" }], options),
        ana.forget(id, options),
      ]) {
        await expect(write).rejects.toMatchObject(failure("conflict", "msg-42"));
      }
      expect(await memory.space("bo").remember({ text: "two" }, options)).toMatchObject({ outcome: "created" });
    });

    test("an unchanged write appends a receipt only if it has a key, so that its retry cannot undo a newer write", async () => {
      const { ana } = await storeOn(create());
      const paris = { key: "city", text: "Paris" };
      const { id } = await ana.remember(paris);
      expect(await ana.remember(paris)).toMatchObject({ id, outcome: "unchanged", revision: 1 });
      const receipt = await ana.remember(paris, { idempotencyKey: "k" });
      expect(receipt).toMatchObject({ id, outcome: "unchanged", revision: 2 });
      await ana.remember({ key: "city", text: "Berlin" });
      expect(await ana.remember(paris, { idempotencyKey: "k" })).toEqual(receipt);
      expect(await listed(ana)).toEqual(["Berlin"]);
    });
  });

  test("law 6: in a run of writes, each is decided on what another process has written just before it", async () => {
    const connect = create();
    const [{ ana }, other] = [await storeOn(connect), await storeOn(connect)];
    let written = 0;
    /** The run is long enough for its process to stop asking where the log ends. */
    async function after(theirs, ours) {
      for (let count = 0; count < 4; count++) await ana.remember({ text: `Note ${written++}` });
      return ours(await other.ana.remember(theirs, { idempotencyKey: theirs.text }));
    }
    const outcomes = [
      await after({ key: "city", text: "Paris" }, () => ana.remember({ key: "city", text: "Oslo" })),
      await after({ text: "Tea" }, () => ana.remember({ text: "Tea" })),
      await after({ text: "Rain" }, () => ana.remember({ text: "Rain" }, { idempotencyKey: "Rain" })),
      await after({ text: "Snow" }, ({ revision }) => ana.remember({ text: "Sun" }, { expectedRevision: revision })),
      await after({ text: "Fog" }, ({ id }) => ana.forget(id)),
    ].map(({ outcome }) => outcome);
    expect(outcomes).toEqual(["superseded", "unchanged", "created", "created", "forgotten"]);
    expect((await listed(ana, { limit: 100 })).filter((text) => text === "Rain")).toHaveLength(1);
    await expect(
      after({ text: "Hail" }, ({ revision }) => ana.remember({ text: "Late" }, { expectedRevision: revision - 1 })),
    ).rejects.toMatchObject(failure("conflict"));
  });
});
