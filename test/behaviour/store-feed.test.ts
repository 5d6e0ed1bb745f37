import { describe, expect, test } from "vitest";
import { collect, failure, storeOn, ways } from "../support/stores.ts";

const said = ({ space, revision, payload }) => `${space} ${revision} ${payload?.content?.text}`;

describe.each(ways)("a feed of many spaces, on the $name", ({ create }) => {
  test("it has the spaces under a prefix in the order written, and resumes after any event", async () => {
    const { memory } = await storeOn(create());
    expect(await collect(memory.events())).toEqual([]);
    await memory.space("acme:ana").rememberMany([{ text: "one" }, { text: "two" }]);
    await memory.space("acme-corp").remember({ text: "elsewhere" });
    await memory.space("acme").remember({ text: "three" });
    await memory.space("acme:ana").remember({ text: "four" });

    const events = await collect(memory.events({ prefix: "acme" }));
    expect(events.map(said)).toEqual(["acme:ana 1 one", "acme:ana 2 two", "acme 1 three", "acme:ana 3 four"]);
    expect(await collect(memory.space("acme").events())).toEqual([{ ...events[2], position: undefined }]);
    for (const [index, { position }] of events.entries()) {
      expect(await collect(memory.events({ prefix: "acme", after: position }))).toEqual(events.slice(index + 1));
    }
    expect(await collect(memory.events())).toHaveLength(5);
  });

  test("a commit that is longer than a page comes whole and once", async () => {
    const { memory, ana } = await storeOn(create());
    await memory.space("bo").remember({ text: "first" });
    await ana.rememberMany(Array.from({ length: 520 }, (_, n) => ({ text: `note ${n}` })));
    const revisions = (await collect(memory.events({ prefix: "ana" }))).map(({ revision }) => revision);
    expect(revisions).toEqual(Array.from({ length: 520 }, (_, n) => n + 1));
  });

  test("a follower gets what this process and others write, in spaces that are new too, until its signal", async () => {
    const connect = create();
    const [here, elsewhere] = [await storeOn(connect), await storeOn(connect)];
    const stop = new AbortController();
    const feed = here.memory.events({ prefix: "acme", follow: true, signal: stop.signal })[Symbol.asyncIterator]();
    for (const [{ memory }, space] of [
      [here, "acme:ana"],
      [elsewhere, "acme:bo"],
      [elsewhere, "acme:cy"],
    ]) {
      const next = feed.next();
      await memory.space("other").remember({ text: space });
      await memory.space(space).remember({ text: "hello" });
      expect(said((await next).value)).toBe(`${space} 1 hello`);
    }
    const end = feed.next();
    stop.abort();
    expect(await end).toMatchObject({ done: true });
  });

  test("erased content is not in it", async () => {
    const { memory, ana } = await storeOn(create());
    await ana.erase((await ana.remember({ text: "zebra" })).id);
    expect(await collect(memory.events())).toMatchObject([{ payload: null }, { type: "erased" }]);
  });

  test.each([
    [{ after: "nonsense" }, "position"],
    [{ after: "1.e30" }, "position"],
    [{ after: 3 }, "after"],
    [{ prefix: "acme:" }, "prefix"],
    [{ asOf: 1 }, "asOf"],
  ])("%j is refused", async (options, message) => {
    const { memory, ana } = await storeOn(create());
    await ana.remember({ text: "one" });
    await expect(collect(memory.events(options))).rejects.toMatchObject(failure("invalid", message));
  });
});
