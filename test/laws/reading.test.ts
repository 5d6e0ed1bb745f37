import { AnnalistError } from "annalist";
import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { archiveOf, DAY, failure, listed, recalled, stillClock, storeOn, trigramEmbedder } from "../support/stores.ts";

const notes = (count, text = "note") => Array.from({ length: count }, (_, index) => ({ text: `${text} ${index}` }));

describe.each(backends)("on the $name backend", ({ create }) => {
  describe("law 3: read models are disposable", () => {
    test("a rebuild ends although the space is written to and read whenever the draft embeds", async () => {
      const connect = create();
      const model = trigramEmbedder();
      const busy = await storeOn(connect, {
        embedder: { ...model, embed: () => Promise.reject(new Error("not here")) },
      });
      await busy.ana.remember({ text: "first" });
      let calls = 0;
      const faults = ({ search }) => {
        const writing =
          (draft) =>
          async (...given) => {
            const batch = await draft.unembedded(...given);
            if (batch.length === 0 && ++calls < 9)
              await busy.ana.remember({ text: `note ${calls}` }).then(() => busy.memory.catchUp());
            return batch;
          };
        return {
          search: {
            ...search,
            rebuild: (space, fill) => search.rebuild(space, (draft) => fill({ ...draft, unembedded: writing(draft) })),
          },
        };
      };
      const { memory, ana } = await storeOn(connect, { embedder: model, faults });
      await memory.rebuild();
      expect([calls, await recalled(ana, "note 1", { limit: 1 })]).toEqual([1, ["note 1"]]);
    });

    test("a projection that crashes before or after any write, beside a second copy, loses and doubles nothing", async () => {
      const connect = create();
      let calls = 0;
      const crashing = (model) => ({
        ...model,
        async apply(...given) {
          if (++calls % 3 === 0) throw new Error("crash");
          const moved = await model.apply(...given);
          if (calls % 3 === 1) throw new Error("crash");
          return moved;
        },
      });
      const { memory, ana } = await storeOn(connect);
      const flaky = await storeOn(connect, {
        faults: ({ memories, search }) => ({ memories: crashing(memories), search: crashing(search) }),
      });
      for (let round = 0; round < 12; round++) {
        await ana.remember({ key: "count", text: `count ${round}` });
        await Promise.allSettled(round % 2 ? [flaky.memory.catchUp()] : [flaky.memory.catchUp(), memory.catchUp()]);
      }
      expect(calls).toBeGreaterThan(5);
      const answers = () =>
        Promise.all([ana.history({ key: "count" }, { asOf: 12 }), ana.recall("count", { asOf: 7 })]);
      const before = await answers();
      expect([before[0].changes.length, before[1].hits.length]).toEqual([12, 1]);
      await memory.rebuild();
      expect(await answers()).toEqual(before);
    });

    test("reads and writes stay whole during a rebuild", async () => {
      const connect = create();
      const [{ ana }, other] = [await storeOn(connect), await storeOn(connect)];
      for (const text of ["a", "b"]) await ana.rememberMany(notes(700, text));
      const rebuilding = other.memory.rebuild();
      for (let round = 0; round < 10; round++) {
        await ana.remember({ key: "round", text: `round ${round}` });
        expect(await recalled(ana, "round")).toEqual([`round ${round}`]);
        expect(await listed(ana, { limit: 1 })).toEqual(["a 0"]);
      }
      await rebuilding;
      expect((await other.memory.catchUp()).spaces).toMatchObject([
        { revision: 1410, memories: { lag: 0 }, search: { lag: 0 } },
      ]);
    });
  });

  describe("law 4: the past is fixed", () => {
    test("later writes, here or in another space, change no memory, order or score", async () => {
      const clock = stillClock();
      const { memory, ana } = await storeOn(create(), { clock, embedder: trigramEmbedder() });
      await ana.rememberMany([
        { text: "green tea", expiresAt: "2026-01-03" },
        { key: "drink", text: "black tea with milk" },
        ...notes(300, "tea"),
      ]);
      const then = await ana.recall("green tea with milk");
      clock.now += 5 * DAY;
      await ana.rememberMany([{ key: "drink", text: "coffee" }, ...notes(300, "green milk")]);
      await ana.forget(then.hits[2].memory.id);
      await memory.space("bo").rememberMany(notes(50, "green tea"));
      for (const asOf of [then.snapshot, 302, "302", "2026-01-01T00:00Z", new Date(then.snapshot.at)]) {
        expect(await ana.recall("green tea with milk", { asOf })).toEqual(then);
      }
    });

    test("a revision inside a commit means its end, and one past the head is refused", async () => {
      const { ana } = await storeOn(create());
      await ana.rememberMany(notes(3));
      expect(await ana.list({ asOf: 1 })).toMatchObject({ memories: { length: 3 }, snapshot: { revision: 3 } });
      expect(await listed(ana, { asOf: 0 })).toEqual([]);
      await expect(ana.list({ asOf: 4 })).rejects.toMatchObject(failure("invalid", "past the head"));
    });

    test("the snapshot of a read of several spaces repeats it, though writes share its millisecond", async () => {
      const { memory, ana } = await storeOn(create(), { clock: stillClock() });
      await ana.remember({ text: "refund asked" });
      await memory.space("docs").rememberMany([{ text: "refund policy" }, { text: "other" }]);
      const then = await memory.recall(["ana", "docs"], "refund policy");
      expect(then.hits.map(({ memory }) => memory.space)).toEqual(["docs", "ana"]);
      await memory.space("docs").remember({ text: "new refund policy" });
      expect(await memory.recall(["ana", "docs"], "refund policy", { asOf: then.snapshot })).toEqual(then);
      await expect(memory.recall(["ana", "docs"], "refund", { asOf: 1 })).rejects.toMatchObject(
        failure("invalid", "one space"),
      );
    });

    test("a writer whose clock is behind appends in order, and recorded time never goes back", async () => {
      const connect = create();
      const ahead = await storeOn(connect, { clock: stillClock("2026-01-01T00:00:05Z") });
      const behind = await storeOn(connect, { clock: stillClock("2026-01-01T00:00:00Z") });
      const first = await ahead.ana.remember({ key: "k", text: "first" });
      expect(await behind.ana.remember({ key: "k", text: "second" })).toMatchObject({
        revision: 2,
        recordedAt: first.recordedAt,
      });
      expect([await listed(ahead.ana), await listed(behind.ana)]).toEqual([["second"], ["second"]]);
    });
  });

  describe("law 5: you read your writes", () => {
    const failingOn = (fails) => {
      const { embed, ...model } = trigramEmbedder();
      return {
        ...model,
        embed: (texts) => (texts.some(fails) ? Promise.reject(new Error("cannot embed")) : embed(texts)),
      };
    };

    test("a read from any connection sees a write at once, embedding included", async () => {
      const connect = create();
      const wiring = { embedder: trigramEmbedder() };
      const [writer, reader] = [await storeOn(connect, wiring), await storeOn(connect, wiring)];
      for (const [text, misspelt] of [
        ["marmalade", "marmaladd"],
        ["xylophone", "xylophonn"],
      ]) {
        await writer.ana.remember({ text });
        expect(await reader.ana.recall(misspelt, { limit: 1 })).toMatchObject({
          hits: [{ memory: { text } }],
          degraded: [],
        });
      }
    });

    test("a text that fails to embed is found by keyword, blocks no other, shows as lag, and is embedded later", async () => {
      let broken = true;
      const { memory, ana } = await storeOn(create(), {
        embedder: failingOn((text) => broken && text === "bravo team"),
      });
      await ana.rememberMany([{ text: "alpha team" }, { text: "bravo team" }, { text: "charlie team" }, ...notes(70)]);
      const { hits, degraded } = await ana.recall("team", { limit: 3 });
      expect(hits.map(({ memory }) => memory.text).sort()).toEqual(["alpha team", "bravo team", "charlie team"]);
      expect(degraded).toEqual([{ lacks: "embeddings", message: expect.stringContaining(": 1.") }]);
      expect((await memory.status()).spaces).toMatchObject([{ embeddings: { lag: 1 } }]);
      broken = false;
      await expect
        .poll(() => memory.status(), { timeout: 30_000 })
        .toMatchObject({ spaces: [{ embeddings: { lag: 0 } }] });
      expect(await ana.recall("bravoo", { limit: 1 })).toMatchObject({
        hits: [{ memory: { text: "bravo team" } }],
        degraded: [],
      });
    });

    test("a long run of texts that always fail does not block one behind them", async () => {
      const { memory, ana } = await storeOn(create(), { embedder: failingOn((text) => text.startsWith("poison")) });
      await ana.rememberMany([...notes(100, "poison"), { text: "good" }]);
      expect((await memory.catchUp()).spaces).toMatchObject([{ embeddings: { lag: 100 } }]);
    });

    test.each([
      ["is down", () => Promise.reject(new AnnalistError("unavailable", "no route")), "no route"],
      ["hangs", () => new Promise(() => {}), "took more than"],
      ["returns the wrong length", async (texts) => texts.map(() => new Float32Array(3)), "2 finite numbers"],
      ["returns NaN", async (texts) => texts.map(() => Float32Array.of(1, Number.NaN)), "2 finite numbers"],
    ])("when the embedder %s, recall uses keywords and says so", async (_, embed, message) => {
      const { memory, ana } = await storeOn(create(), {
        embedder: { id: "broken", dimensions: 2, embed },
        waitMs: 1000,
      });
      await ana.remember({ text: "tea" });
      // A backend may take a while over its first use, which is not the wait under test.
      await memory.status();
      expect(await ana.recall("tea")).toMatchObject({
        hits: { length: 1 },
        degraded: [{ lacks: "embeddings", message: expect.stringContaining(message) }],
      });
    });

    test("an index that cannot catch up in time is named in the answer, and serves nothing forgotten", async () => {
      let gate = Promise.resolve();
      let open = () => {};
      const faults = ({ search }) => ({
        search: { ...search, apply: (...given) => gate.then(() => search.apply(...given)) },
      });
      const { memory, ana } = await storeOn(create(), { faults, waitMs: 50 });
      const { results } = await ana.rememberMany(notes(2, "tea"));
      await memory.catchUp();
      gate = new Promise((resolve) => {
        open = resolve;
      });
      await ana.forget(results[0].id);
      const [answer, status] = [await ana.recall("tea"), await memory.status()];
      open();
      expect(answer).toMatchObject({ hits: [{ memory: { text: "tea 1" } }], degraded: [{ lacks: "index" }] });
      expect(status.spaces).toMatchObject([{ revision: 3, memories: { lag: 0 }, search: { checkpoint: 2, lag: 1 } }]);
    });

    test("a conversation is read while the index is down, and says that it lacks its marks", async () => {
      const down = () => Promise.reject(new AnnalistError("unavailable", "it is down"));
      const { ana } = await storeOn(create(), { faults: ({ search }) => ({ search: { ...search, open: down } }) });
      await ana.observe({ session: "s", messages: [{ role: "user", text: "I live in Paris." }] });
      expect(await ana.conversation("s")).toMatchObject({ turns: { length: 1 }, degraded: [{ lacks: "index" }] });
    });

    test("an index that another embedder's rebuild drops in the middle of a recall is named in the answer", async () => {
      const connect = create();
      const other = await storeOn(connect);
      const { embed, ...model } = trigramEmbedder();
      const embedder = {
        ...model,
        embed: async (texts) => {
          if (texts[0] === "tea?") await other.memory.rebuild();
          return embed(texts);
        },
      };
      const { ana } = await storeOn(connect, { embedder });
      await other.ana.remember({ text: "tea" });
      expect(await ana.recall("tea?")).toMatchObject({ degraded: [{ lacks: "index" }] });
      expect(await ana.recall("tea")).toMatchObject({ hits: { length: 1 }, degraded: [] });
    });

    test.each([70, 48])("another model, of %i dimensions, gets an index of its own", async (dimensions) => {
      const connect = create();
      const first = await storeOn(connect, { embedder: trigramEmbedder() });
      await first.ana.rememberMany([{ text: "marmalade" }, { text: "xylophone" }]);
      await first.memory.catchUp();
      const embedder = trigramEmbedder("another", dimensions);
      const [second, fresh] = [await storeOn(connect, { embedder }), await storeOn(create(), { embedder })];
      await second.ana.remember({ text: "marmot" });
      await fresh.memory.import(second.memory.export());
      expect(await second.ana.recall("marmaladd", { asOf: 3 })).toEqual(
        await fresh.ana.recall("marmaladd", { asOf: 3 }),
      );
      expect((await recalled(second.ana, "marmaladd"))[0]).toBe("marmalade");
      expect((await recalled(first.ana, "marmott"))[0]).toBe("marmot");
    });
  });

  describe("law 7: spaces are sealed", () => {
    test("each read and erasure touches only the space it names", async () => {
      const { memory } = await storeOn(create());
      const names = ["acme", "acme-corp", "acme:user", "Acme", "jo_e", "jo-e", "%", "*", "__proto__"];
      for (const name of names) await memory.space(name).remember({ key: "k", text: `secret of ${name}` });
      expect((await memory.spaces({ prefix: "acme" })).spaces.map(({ space }) => space)).toEqual(["acme", "acme:user"]);
      expect(await memory.catchUp({ space: "acme" })).toMatchObject({ spaces: [{ space: "acme" }] });
      for (const name of names) {
        const space = memory.space(name);
        expect([await listed(space), await recalled(space, "secret")]).toEqual([
          [`secret of ${name}`],
          [`secret of ${name}`],
        ]);
        expect((await archiveOf(memory, { space: name })).match(/secret of/g)).toHaveLength(1);
        expect(await space.eraseAll()).toMatchObject({ erased: 1 });
      }
    });

    test("an id from another space is as unknown as one that never was", async () => {
      const { memory, ana } = await storeOn(create());
      const { id } = await memory.space("bo").remember({ text: "his" });
      const writes = [
        ana.revise(id, { text: "x" }),
        ana.forget(id),
        ana.erase(id),
        ana.remember({ text: "x", supersedes: [id] }),
        ana.remember({ text: "x", derivedFrom: [id] }),
      ];
      expect(await Promise.allSettled(writes)).toMatchObject(
        writes.map(() => ({ reason: failure("not_found", "this space has no memory") })),
      );
      expect([await ana.get(id), (await ana.history(id)).changes]).toEqual([undefined, []]);
    });

    test("metadata that names a space is inert", async () => {
      const { memory, ana } = await storeOn(create());
      const { id } = await ana.remember({ text: "hers" });
      await ana.revise(id, { metadata: { space: "bo", user_id: "bo", id: "x" } });
      expect(await ana.get(id)).toMatchObject({ id, space: "ana", metadata: { space: "bo" } });
      expect(await listed(memory.space("bo"))).toEqual([]);
    });
  });
});
