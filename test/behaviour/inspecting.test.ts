import { describe, expect, test } from "vitest";
import { collect, DAY, stillClock, storeOn, ways } from "../support/stores.ts";

const texts = (list) => list.map(({ text }) => text);

describe.each(ways)("what an auditor asks ($name)", ({ create }) => {
  async function open() {
    const clock = stillClock("2026-01-01T00:00:00Z");
    return { ...(await storeOn(create(), { clock })), clock };
  }

  test("inspect says what became of each memory, and who first remembered it", async () => {
    const { ana, clock } = await open();
    const { results } = await ana.rememberMany([
      { text: "superseded", key: "k" },
      { text: "forgotten" },
      { text: "expired", expiresAt: "2026-01-02" },
      { text: "ended", validTo: "2026-01-02" },
      { text: "future", validFrom: "2030-01-01" },
      { text: "erased" },
    ]);
    const ids = results.map(({ id }) => id);
    clock.now += 2 * DAY;
    const current = await ana.remember({ text: "current", key: "k" }, { reason: "it changed" });
    await ana.forget(ids[1]);
    await ana.erase(ids[5]);

    const states = async (options) =>
      (await ana.inspect([current.id, ...ids, "none"], options)).memories.map((it) => it.state).join(" ");
    expect(await states()).toBe("current superseded forgotten expired ended future erased unknown");
    expect(await states({ asOf: 6 })).toBe("unknown current current current current future erased unknown");
    expect(await states({ validAt: "2026-01-01T12:00Z" })).toBe(
      "future current forgotten expired current future erased unknown",
    );
    expect((await ana.inspect([ids[0], current.id])).memories).toMatchObject([
      {
        memory: { version: 2, recordedAt: "2026-01-03T00:00:00.000Z" },
        remembered: { recordedAt: "2026-01-01T00:00:00.000Z" },
      },
      { remembered: { revision: 7, reason: "it changed", supersedes: [ids[0]] } },
    ]);
  });

  test("a key's history gives the version before a correction, though it leaves that version's own change out", async () => {
    const { ana } = await open();
    const { id } = await ana.remember({ key: "city", text: "Pars", validFrom: "2020-01-01" });
    await ana.remember({ key: "city", text: "Oslo" });
    await ana.revise(id, { text: "Paris" });
    const { changes } = await ana.history({ key: "city" }, { before: true });
    expect(changes.map(({ before }) => before)).toMatchObject([
      undefined,
      undefined,
      { text: "Pars", version: 2, status: "superseded" },
    ]);
  });

  test("a difference can include what neither point shows, says why each is out of view, and pages", async () => {
    const { ana, clock } = await open();
    const { results, revision: from } = await ana.rememberMany([
      { key: "city", text: "Pars", validFrom: "2020-01-01" },
      { key: "city", text: "Oslo", validFrom: "2024-01-01" },
      { text: "Has a cold", expiresAt: "2026-01-02" },
      { text: "Rows" },
      { text: "Untouched", validFrom: "2030-01-01" },
    ]);
    clock.now += 2 * DAY;
    await ana.revise(results[0].id, { text: "Paris" });
    await ana.forget(results[3].id);
    const rome = await ana.remember({ key: "city", text: "Rome", validFrom: "2010-01-01" });

    const { removed, hidden, states } = await ana.diff({ from, status: "all" });
    expect(removed.map(({ id, text }) => [text, states[id]])).toEqual([
      ["Has a cold", "expired"],
      ["Rows", "forgotten"],
    ]);
    expect(hidden.map(({ before, after }) => [before?.text, after.text])).toEqual([
      ["Pars", "Paris"],
      [undefined, "Rome"],
    ]);
    expect(states[rome.id]).toBe("superseded");

    const paged = [];
    let cursor: string | undefined;
    do {
      const page = await ana.diff({ from, status: "all", limit: 1, cursor });
      paged.push(texts([...page.removed, ...page.hidden.map(({ after }) => after)]));
      cursor = page.cursor;
    } while (cursor);
    expect(paged).toEqual([["Rome"], ["Rows"], ["Has a cold"], ["Paris"]]);
  });

  test("a conversation has its forgotten and outdated turns, and the facts that came from each", async () => {
    const { ana, clock } = await open();
    const messages = ["I live in Paris", "My PIN is 1", "I moved to Oslo"].map((text) => ({ role: "user", text }));
    const turns = (await ana.observe({ session: "s", messages })).results.map(({ id }) => id);
    await ana.remember({ key: "city", text: "Paris", session: "s", derivedFrom: [turns[0]] });
    clock.now += DAY;
    const oslo = await ana.remember({ key: "city", text: "Oslo", derivedFrom: [turns[2]] });
    await ana.forget(turns[1]);

    const first = await ana.conversation("s", { limit: 2 });
    const second = await ana.conversation("s", { limit: 2, cursor: first.cursor });
    const read = ({ memory, state, outdatedBy, facts }) => [
      memory.text,
      state,
      outdatedBy,
      facts.map((it) => `${it.memory.text} ${it.state}`),
    ];
    expect([...first.turns, ...second.turns].map(read)).toEqual([
      ["I live in Paris", "current", [oslo.id], ["Paris superseded"]],
      ["My PIN is 1", "forgotten", undefined, []],
      ["I moved to Oslo", "current", undefined, ["Oslo current"]],
    ]);
    expect(second.cursor).toBeUndefined();
    expect((await ana.conversation("s", { asOf: 4 })).turns.map(read)[0]).toEqual([
      "I live in Paris",
      "current",
      [turns[2]],
      ["Paris current"],
    ]);
    const counts = [await ana.sessions(), await ana.sessions({ status: "all" })].map(
      ({ sessions }) => sessions[0].turns,
    );
    expect(counts).toEqual([2, 3]);
  });

  test("traces are found by time and by request id, a page at a time", async () => {
    const { memory, ana, clock } = await open();
    for (const day of ["a", "b", "c", "d"]) {
      await ana.recall(day, { trace: true, requestId: `req-${day}` });
      clock.now += DAY;
    }
    const queries = async (options) => {
      const { traces, cursor } = await memory.traces({ space: "ana", ...options });
      return [traces.map(({ query }) => query).join(""), ...(cursor ? await queries({ ...options, cursor }) : [])];
    };
    expect(await queries({ order: "newest", limit: 2 })).toEqual(["dc", "ba"]);
    expect(await queries({ from: "2026-01-02", to: "2026-01-04", limit: 1 })).toEqual(["b", "c"]);
    expect(await collect(memory.events({ requestId: "req-c" }))).toMatchObject([{ space: "ana", revision: 3 }]);
  });

  test("spaces are found by a part of their names, or by their last segments", async () => {
    const { memory } = await open();
    for (const name of ["a:Support:1", "a:support", "a:unsupport", "b", "support"])
      await memory.space(name).remember({ text: "x" });
    const names = async (options) => (await memory.spaces(options)).spaces.map(({ space }) => space).join(" ");
    expect(await names({ contains: "SUPPORT", prefix: "a" })).toBe("a:Support:1 a:support a:unsupport");
    expect(await names({ suffix: "support" })).toBe("a:support support");
  });
});
