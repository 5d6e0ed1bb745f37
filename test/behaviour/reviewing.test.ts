import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { collect, failure, storeOn, ways } from "../support/stores.ts";

describe.each(ways)("what a reviewer needs to see ($name)", ({ create }) => {
  async function chat() {
    const store = await storeOn(create());
    const messages = [{ role: "user", text: "I live in Paris. My locker is 1234. I knit." }];
    const [{ id: turn }] = (await store.ana.observe({ messages })).results;
    const fact = (text, quote, key) => store.ana.remember({ text, quote, key, derivedFrom: [turn] });
    const locker = await fact("Has locker 1234", "My locker is 1234.");
    await fact("Lives in Paris", "I live in Paris.", "city");
    return { ...store, turn, locker };
  }

  test("a dry run of forget or erase has the passages that would go, and writes nothing", async () => {
    const { ana, turn, locker } = await chat();
    const { preview, dryRun, ...planned } = await ana.forget(locker.id, { dryRun: true });
    const passage = { turn, text: "My locker is 1234." };
    expect(preview).toEqual({
      memories: [{ id: locker.id, kind: "semantic", text: "Has locker 1234" }],
      passages: [{ ...passage, erased: false }],
    });
    await expect(ana.forget(locker.id, { dryRun: true, expectedVersion: 9 })).rejects.toMatchObject(
      failure("conflict"),
    );
    expect(await collect(ana.events())).toHaveLength(3);
    const { revision, recordedAt, ...done } = await ana.forget(locker.id);
    expect(planned).toMatchObject(done);
    expect((await ana.erase(locker.id, { dryRun: true })).preview.passages).toEqual([{ ...passage, erased: true }]);
  });

  test("inspect marks what is outdated and forgotten in a turn, as of any point, and never what is erased", async () => {
    const { ana, turn, locker } = await chat();
    const oslo = await ana.remember({ key: "city", text: "Lives in Oslo" });
    await ana.forget(locker.id);
    const marks = async (id, asOf) => (await ana.inspect(id, { marks: true, asOf })).memories[0];
    expect(await marks(turn)).toMatchObject({
      outdatedBy: [oslo.id],
      outdatedPassages: [{ start: 0, end: 16 }],
      forgottenPassages: ["My locker is 1234."],
    });
    expect(Object.keys(await marks(turn, 3)).sort()).toEqual(["id", "memory", "remembered", "state"]);
    expect(JSON.stringify(await ana.inspect(turn))).not.toContain("1234.");
    const { shortened } = await ana.erase(locker.id);
    expect(JSON.stringify(await marks(shortened[0]))).not.toContain("locker");
  });

  test("a difference has the correction of a memory that then went", async () => {
    const { ana } = await storeOn(create());
    const { results, revision: from } = await ana.rememberMany([{ text: "5 mg" }, { text: "Rows" }]);
    await ana.revise(results[0].id, { text: "50 mg" });
    for (const { id } of results) await ana.forget(id);
    expect(await ana.diff({ from })).toMatchObject({
      removed: [{ text: "5 mg" }, { text: "Rows" }],
      corrected: [{ before: { text: "5 mg" }, after: { text: "50 mg" } }],
    });
  });

  test("what ended in the course of a day is listed, in the caller's zone", async () => {
    const { ana } = await storeOn(create());
    const ends = {
      midnight: "2024-05-02T00:00Z",
      noon: "2024-05-02T12:00Z",
      next: "2024-05-03T00:00Z",
      open: undefined,
    };
    await ana.rememberMany(Object.entries(ends).map(([text, validTo]) => ({ text, validFrom: "2024-01-01", validTo })));
    const ended = async (timeZone) =>
      (await ana.list({ endedOn: "2024-05-02", timeZone })).memories.map((it) => it.text);
    expect([await ended("UTC"), await ended("America/New_York")]).toEqual([["noon"], ["noon", "next"]]);
    await expect(ana.list({ endedOn: "2024-05-02", status: "all" })).rejects.toMatchObject(
      failure("invalid", "endedOn"),
    );
  });

  test("an export of all that is held has the person's queries and says what expired, and a shared space's has no query", async () => {
    const { memory, ana } = await storeOn(create());
    await ana.remember({ text: "A voucher", validFrom: "2019-01-01", expiresAt: "2020-01-01" });
    await memory.space("docs").remember({ text: "Refunds take a week" });
    await memory.context(["ana", "docs"], "Where is my *refund*?", { trace: true });
    const exported = (prefix, format) => text(memory.export({ prefix, format, status: "all" }));
    const json = await exported("ana", "json");
    expect(JSON.parse(json).queries).toMatchObject([{ space: "ana", query: "Where is my *refund*?" }]);
    expect(await exported("ana", "markdown")).toMatch(
      /A voucher .*, expired\).*# Traced queries\s+- Where is my \\\*refund/s,
    );
    expect(await exported("docs", "json")).not.toContain("queries");
    const copy = await storeOn(create());
    expect(await copy.memory.import(Buffer.from(json))).toMatchObject({ imported: 1, skipped: 0 });
  });

  test("the news names the spaces that grew, and says when to drop what was read", async () => {
    const { memory, ana } = await storeOn(create());
    const { id } = await ana.remember({ text: "Rows" });
    let { position: after, ...first } = await memory.news();
    expect(first).toEqual({ spaces: [], erased: false });
    async function since() {
      const { position, ...news } = await memory.news({ after });
      after = position;
      return news;
    }
    await memory.space("bo").remember({ text: "Knits" });
    expect(await since()).toEqual({
      spaces: [{ space: "bo", revision: 1, isNew: true, erased: false }],
      erased: false,
    });
    await ana.erase(id);
    expect(await since()).toEqual({
      spaces: [{ space: "ana", revision: 2, isNew: false, erased: true }],
      erased: true,
    });
    await ana.remember({ text: "Sails" });
    expect((await since()).erased).toBe(false);
    await memory.space("bo").eraseAll();
    expect((await since()).erased).toBe(true);
    expect(await since()).toEqual({ spaces: [], erased: false });
  });
});
