import { hash } from "node:crypto";
import { ORIGIN } from "@annalist/engine";
import { describe, expect, test } from "vitest";
import { withSimulated } from "../support/backends.ts";
import { collect, failure, storedEvents as readAll } from "../support/stores.ts";

function events(space, first, count, bytes = 8) {
  return Array.from({ length: count }, (_, index) => {
    const revision = first + index;
    const digest = hash("sha256", `${space} ${revision} ${bytes}`);
    const chain = { digest, previous: digest, hash: digest, commit: first + count - 1 };
    const clear = { format: 1, space, revision, recordedAt: "2026-01-01T00:00:00.000Z", ...chain };
    return { clear: { ...clear, type: "confirmed", id: "é😀", version: 1 }, sealed: Buffer.alloc(bytes, revision) };
  });
}

describe.each(withSimulated)("the $name event log", ({ create }) => {
  test("a space with no events is at the origin", async () => {
    const { log } = await create()();
    expect(await log.head("a")).toEqual(ORIGIN);
    expect(await log.read("a", 0, 10)).toEqual([]);
    expect((await collect(log.spaces())).flat()).toEqual([]);
  });

  test("another connection reads back exactly what was appended", async () => {
    const connect = create();
    const written = [...events("a", 1, 3), ...events("a", 4, 1, 0)];
    const { log } = await connect();
    expect(await log.append("a", 0, written.slice(0, 3))).toBe(true);
    expect(await log.append("a", 3, written.slice(3))).toBe(true);
    const other = (await connect()).log;
    expect(await readAll(other, "a")).toEqual(written);
    expect(await other.read("a", 1, 1)).toEqual([written[1]]);
    expect(await other.read("a", 4, 1)).toEqual([]);
    const { revision, hash, recordedAt } = written[3].clear;
    expect(await other.head("a")).toEqual({ revision, hash, recordedAt });
  });

  test("events of format 2 come back as they were, however their fields lie", async () => {
    const { log } = await create()();
    const recordedAt = "2026-01-01T00:00:00.000Z";
    const standing = { id: "m", version: 1, validFrom: recordedAt };
    const variants = [
      {},
      { names: "abc", derivedFrom: ["x"] },
      { type: "revised" },
      { standings: [{ ...standing, validFrom: "2020-01-01T00:00+02:00" }] },
      { standings: [standing, { ...standing, id: "old", version: 2 }] },
      { recordedAt: "2026-01-01T02:00+02:00" },
      { recordedAt: "1969-12-31T00:00:00.000Z" },
      { commit: 1 },
      { commit: 2 ** 20 },
      { space: "b" },
      { digest: "F".repeat(64) },
      { format: 3 },
    ];
    const written = events("a", 1, variants.length).map(({ clear: { version, ...clear }, sealed }, index) => ({
      clear: { ...clear, format: 2, type: "remembered", id: "m", standings: [standing], ...variants[index] },
      sealed,
    }));
    await log.append("a", 0, written);
    expect(await readAll(log, "a")).toStrictEqual(written.map(({ clear }) => ({ clear, sealed: expect.anything() })));
  });

  test("an event's fields keep the order in which a writer puts them, which is that of an archive", async () => {
    const { log } = await create()();
    const recordedAt = "2026-01-01T00:00:00.000Z";
    const fresh = { type: "remembered", id: "m", standings: [{ id: "m", version: 1, validFrom: recordedAt }] };
    const middles = [fresh, { names: "abc", ...fresh }, { ...fresh, derivedFrom: ["x"] }, { type: "used", id: "u" }];
    const written = events("a", 1, middles.length).map(({ clear: { revision, commit, hash }, sealed }, index) => {
      const proof = { digest: hash, previous: hash, hash };
      return { clear: { format: 2, space: "a", revision, commit, recordedAt, ...middles[index], ...proof }, sealed };
    });
    await log.append("a", 0, written);
    const inJson = ({ clear }) => JSON.stringify(clear);
    expect((await readAll(log, "a")).map(inJson)).toEqual(written.map(inJson));
  });

  test("an append at any revision but the head stores nothing", async () => {
    const { log } = await create()();
    await log.append("a", 0, events("a", 1, 2));
    for (const expected of [0, 1, 3]) {
      expect(await log.append("a", expected, events("a", expected + 1, 3, 9))).toBe(false);
    }
    expect(await readAll(log, "a")).toEqual(events("a", 1, 2));
  });

  test("of appends that race for one revision, one wins", async () => {
    const connect = create();
    const logs = await Promise.all([1, 2, 3, 4].map(async () => (await connect()).log));
    const won = await Promise.all(logs.map((log, index) => log.append("a", 0, events("a", 1, 2, index + 1))));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await readAll(logs[0], "a")).toEqual(events("a", 1, 2, won.indexOf(true) + 1));
  });

  test("names that a backend might take for one another are different spaces", async () => {
    const { log } = await create()();
    const names = ["a", "A", "a-b", "a_b", "a:b", "%", "*", "$all", "a.b", "北京", ":a"];
    for (const name of names) await log.append(name, 0, events(name, 1, 1));
    for (const name of names) expect(await readAll(log, name)).toEqual(events(name, 1, 1));
    const listed = (await collect(log.spaces())).flat();
    expect(listed.toSorted()).toEqual(names.sort());
  });

  test("a follower gets every space's events in order, from the start or after a position, until it is stopped", async () => {
    const connect = create();
    const [{ log }, other] = [await connect(), await connect()];
    async function follow(after, count, meanwhile = async () => {}) {
      const stop = new AbortController();
      const seen = { events: [], position: after };
      const writing = meanwhile();
      for await (const { events, position } of other.log.follow(after, stop.signal)) {
        seen.position = position;
        if (seen.events.push(...events) >= count) stop.abort();
      }
      await writing;
      return seen;
    }
    const clear = (...lists) => lists.flat().map(({ clear }) => clear);
    const [a, b, later, last] = [events("a", 1, 230), events("b", 1, 1), events("a", 231, 1), events("b", 2, 1)];
    await log.append("a", 0, a);
    const middle = await log.position();
    await log.append("b", 0, b);
    const all = await follow(undefined, 232, () => log.append("a", 230, later));
    expect(all.events).toEqual(clear(a, b, later));
    expect((await follow(middle, 2)).events).toEqual(clear(b, later));
    expect((await follow(all.position, 1, () => log.append("b", 1, last))).events).toEqual(clear(last));
  });

  test("entries say where each event lies, from the start or after any of them", async () => {
    const { log } = await create()();
    const entries = async (after) => (await collect(log.entries(after))).flat();
    expect(await entries()).toEqual([]);
    await log.append("a", 0, events("a", 1, 600));
    await log.append("b", 0, events("b", 1, 1));
    await log.append("a", 600, events("a", 601, 1));
    const all = await entries();
    const inOrder = Array.from({ length: 600 }, (_, index) => `a${index + 1}`);
    expect(all.map(({ space, revision }) => space + revision)).toEqual([...inOrder, "b1", "a601"]);
    for (const index of [0, 599, 601]) expect(await entries(all[index].position)).toEqual(all.slice(index + 1));
    for (const foreign of ["x", "999999999999", "999999999999/999999999999"]) {
      await expect(entries(foreign)).rejects.toMatchObject(failure("invalid", "position"));
    }
  });

  test("large events can all be read, however the log pages them", async () => {
    const { log } = await create()();
    for (let revision = 1; revision <= 12; revision++) {
      await log.append("a", revision - 1, events("a", revision, 1, 900_000));
    }
    expect((await readAll(log, "a")).map(({ sealed }) => sealed.length)).toEqual(Array(12).fill(900_000));
  });
});
