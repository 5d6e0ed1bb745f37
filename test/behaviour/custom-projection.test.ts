import { join } from "node:path";
import { DatabaseSync, enhance } from "@photostructure/sqlite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { factsTable } from "../../examples/facts-table.ts";
import { temporaryFolder } from "../support/backends.ts";
import { bytesIn, failure, listed, storeOn, ways } from "../support/stores.ts";

function openTable() {
  const dir = temporaryFolder();
  const db = enhance(new DatabaseSync(join(dir, "facts.db")));
  onTestFinished(() => db.close());
  const projection = factsTable(db);
  const factsIn = (space) =>
    db.prepare("SELECT text FROM current_facts WHERE space = ? ORDER BY text").pluck().all(space);
  return { projection, factsIn, dir };
}

describe.each(ways)("a projection of one's own, on the $name", ({ create }) => {
  test("the example's table has the facts that a list has, after every kind of change", async () => {
    const { memory, ana } = await storeOn(create());
    const { projection, factsIn } = openTable();
    const tea = await ana.remember({ text: "Likes tea" });
    const changes = [
      () => ana.remember({ key: "city", text: "Oslo", validFrom: "2024-01-01" }),
      () => ana.remember({ key: "city", text: "Rome", validFrom: "2020-01-01" }),
      () => ana.remember({ key: "city", text: "Bern", validFrom: "2025-01-01T00:00+02:00" }),
      () => ana.remember({ key: "city", text: "Mars", validFrom: "2999-01-01" }),
      () => ana.remember({ text: "Has a cold", expiresAt: "2020-01-01" }),
      () => ana.observe({ session: "s", messages: [{ text: "Hello" }] }),
      () => ana.revise(tea.id, { text: "Likes green tea" }),
      () => ana.forget(tea.id),
      () => ana.reinstate(tea.id),
      () => ana.revise(tea.id, { kind: "procedural" }),
      () => ana.rollback({ to: 2 }),
    ];
    for (const change of changes) {
      await change();
      await memory.project(projection);
      expect(factsIn("ana")).toEqual((await listed(ana, { kind: "semantic" })).sort());
    }
    expect(factsIn("ana")).toEqual(["Likes tea", "Oslo"]);
  });

  test("erasures reach it, with what was derived, and leave no byte in its file", async () => {
    const { memory, ana } = await storeOn(create());
    const { projection, factsIn, dir } = openTable();
    const { id } = await ana.remember({ text: "Owns a zebra" });
    await ana.rememberMany([{ text: "Feeds a zebra", derivedFrom: [id] }, { text: "Likes tea" }]);
    await memory.space("bo").remember({ text: "Rides a zebra" });
    await memory.project(projection);
    expect(bytesIn(dir).includes("zebra")).toBe(true);

    await ana.erase(id);
    await memory.space("bo").eraseAll();
    await memory.space("bo").remember({ text: "Walks" });
    await memory.project(projection);
    expect([factsIn("ana"), factsIn("bo"), bytesIn(dir).includes("zebra")]).toEqual([["Likes tea"], ["Walks"], false]);
  });

  test("an erasure leaves no byte of a memory that had already left the table", async () => {
    const { memory, ana } = await storeOn(create());
    const { projection, dir } = openTable();
    const { id } = await ana.remember({ text: "Owns a zebra" });
    await ana.remember({ text: "Likes tea" });
    await memory.project(projection);
    await ana.revise(id, { kind: "procedural" });
    await memory.project(projection);
    await ana.erase(id);
    await memory.project(projection);
    expect(bytesIn(dir).includes("zebra")).toBe(false);
  });

  test("it gets whole commits in order, and after a failure resumes with the commit that failed", async () => {
    const { memory } = await storeOn(create());
    await memory.space("acme:ana").rememberMany([{ text: "a" }, { text: "b" }]);
    await memory.space("other").remember({ text: "x" });
    await memory.space("acme:bo").rememberMany([{ text: "c" }, { text: "d" }, { text: "e" }]);
    const commits = [];
    let broken = true;
    const projection = {
      checkpoint: async () => commits.at(-1)?.position,
      async apply(commit) {
        if (broken && commits.length === 1) throw new Error("the table is locked");
        commits.push(commit);
      },
      erase() {},
    };
    await expect(memory.project(projection, { prefix: "acme" })).rejects.toThrow("the table is locked");
    broken = false;
    await memory.project(projection, { prefix: "acme" });
    expect(commits.map(({ space, events }) => [space, ...events.map(({ payload }) => payload.content.text)])).toEqual([
      ["acme:ana", "a", "b"],
      ["acme:bo", "c", "d", "e"],
    ]);
  });

  test("it follows until its signal", async () => {
    const { memory, ana } = await storeOn(create());
    const { projection, factsIn } = openTable();
    const stop = new AbortController();
    const running = memory.project(projection, { follow: true, signal: stop.signal });
    await ana.remember({ text: "Likes tea" });
    await vi.waitFor(() => expect(factsIn("ana")).toEqual(["Likes tea"]), 20_000);
    stop.abort();
    await running;
  });

  test("one with no erase handler is refused before it is given anything", async () => {
    const { memory, ana } = await storeOn(create());
    await ana.remember({ text: "Likes tea" });
    await expect(memory.project({ checkpoint() {}, apply: () => expect.unreachable() })).rejects.toMatchObject(
      failure("invalid", "projection.erase"),
    );
  });
});
