import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { archiveOf, failure, listed, openEmbedded, recalled } from "../support/stores.ts";
import { DAMAGE, storeToDamage } from "./damage.ts";
import { embedder } from "./embedder.js";
import { copyOf, sql } from "./folders.ts";
import { draw, report, share, sized, TIMEOUT } from "./size.ts";

async function closedStore() {
  const { memory, ana, dir } = await openEmbedded();
  for (const text of ["one", "two", "three"]) await ana.remember({ text }, { actor: "bot" });
  await memory.close();
  return dir;
}

test.for(["log.db", "keys.db", "log.db-wal", "keys.db-wal"])(
  "however %s is damaged, that is reported and no answer is wrong",
  TIMEOUT,
  async (file) => {
    const { closed, crashed } = await storeToDamage();
    const answersIn = async (ana) => [await listed(ana, { limit: 1000 }), await recalled(ana, "note 7 Rome")];
    const answers = await answersIn((await openEmbedded({ dir: copyOf(closed), embedder })).ana);
    const moments = draw(share, sized(1, 15));
    const reported = (error) => void expect(error).toMatchObject(failure("corrupt"));
    for (const [how, damage] of Object.entries(DAMAGE)) {
      let harmless = 0;
      for (const moment of moments) {
        const dir = copyOf(file.endsWith("-wal") ? crashed : closed);
        damage(join(dir, file), moment);
        const { memory, ana } = (await openEmbedded({ dir, embedder, onWarning() {} }).catch(reported)) ?? {};
        if (!memory) continue;
        const ok = await memory.verify().then(({ ok }) => ok, reported);
        // A page may hold nothing that is still needed. Only then may the store verify.
        const found = await (ok ? answersIn(ana) : answersIn(ana).catch(reported));
        if (found) expect(found, `${how} at ${moment}`).toEqual(answers);
        if (ok) harmless++;
        await memory.close();
      }
      report(`${file} ${how}: ${moments.length - harmless} reported, ${harmless} harmless`);
    }
  },
);

test("a log that is no database is named, with what to do", async () => {
  const dir = await closedStore();
  DAMAGE["overwritten at its start"](join(dir, "log.db"), 0);
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("corrupt", /log\.db.*restore it from a backup/));
});

test.each(["log.db", "keys.db"])("a store that has lost %s is not given a new one", async (file) => {
  const dir = await closedStore();
  rmSync(join(dir, file));
  await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("corrupt", `${file} is missing`));
  expect(existsSync(join(dir, file))).toBe(false);
});

test("a log that has lost a whole space is not exported or backed up as if it never had it", async () => {
  const dir = await closedStore();
  sql(dir, "log.db", "DELETE FROM events");
  const { memory } = await openEmbedded({ dir });
  await expect(archiveOf(memory)).rejects.toMatchObject(failure("corrupt", "ana"));
  await expect(memory.backup(join(dir, "backup"))).rejects.toMatchObject(failure("corrupt", "ana"));
});

test.each([
  ["a missing key", "keys.db", "DELETE FROM keys WHERE rowid = 2"],
  ["a zeroed key", "keys.db", "UPDATE keys SET key = zeroblob(32) WHERE rowid = 2"],
  ["a key cut short", "keys.db", "UPDATE keys SET key = substr(key, 2) WHERE rowid = 2"],
  ["zeroed content", "log.db", "UPDATE events SET sealed = zeroblob(length(sealed)) WHERE revision = 2"],
  ["content cut short", "log.db", "UPDATE events SET sealed = substr(sealed, 1, 5) WHERE revision = 2"],
])(
  "%s is never taken for an erasure: verify names it, and export and replay stop at it",
  async (_, file, statement) => {
    const dir = await closedStore();
    sql(dir, file, statement);
    rmSync(join(dir, "read-models"), { recursive: true });
    const { memory, ana } = await openEmbedded({ dir });
    expect(await ana.verify()).toMatchObject({ ok: false, withheld: 0, problem: { revision: 2 } });
    for (const attempt of [
      () => archiveOf(memory),
      () => memory.rebuild(),
      () => ana.list(),
      () => ana.recall("two"),
    ]) {
      await expect(attempt()).rejects.toMatchObject(failure("corrupt"));
    }
  },
);

test.each([
  ["an edited row", "UPDATE events SET clear = json_set(clear, '$.actor', 'eve') WHERE revision = 2", 2],
  ["a row that is not JSON", "UPDATE events SET clear = '{' WHERE revision = 2", 2],
  ["a hash put in a row", "UPDATE events SET clear = json_set(clear, '$.hash', 'f') WHERE revision = 2", 2],
  ["a prototype put in a row", "UPDATE events SET clear = json_set(clear, '$.__proto__.a', 1) WHERE revision = 2", 2],
  ["a changed envelope", "UPDATE events SET envelope = zeroblob(length(envelope)) WHERE revision = 2", 2],
  ["an envelope cut short", "UPDATE events SET envelope = substr(envelope, 2) WHERE revision = 2", 2],
  ["a lost envelope", "UPDATE events SET envelope = NULL WHERE revision = 2", 2],
  ["a row that is only a number", "UPDATE events SET clear = '7' WHERE revision = 2", 2],
  ["a deleted row", "DELETE FROM events WHERE revision = 2", 2],
  ["an id that is not text", "UPDATE events SET clear = json_set(clear, '$.id', json('true')) WHERE revision = 2", 2],
  ["a whole space deleted", "DELETE FROM events", 1],
  ["a deleted last row", "DELETE FROM events WHERE revision = 3", 3],
])("verify names %s in the log's file", async (_, statement, revision) => {
  const dir = await closedStore();
  sql(dir, "log.db", statement);
  const { memory } = await openEmbedded({ dir });
  expect(await memory.verify()).toMatchObject({ ok: false, spaces: [{ problem: { revision } }] });
});

test.each([
  [2, ["one", "two", "four"]],
  [0, ["four"]],
])(
  "a log restored to revision %i, behind its read models, is reported, and a rebuild accepts it",
  async (revision, texts) => {
    const dir = await closedStore();
    sql(dir, "log.db", `DELETE FROM events WHERE revision > ${revision}`);
    const { memory, ana } = await openEmbedded({ dir });
    await expect(ana.remember({ text: "four" })).rejects.toMatchObject(failure("corrupt", "run rebuild"));
    await memory.rebuild();
    await ana.remember({ text: "four" });
    expect(await listed(ana)).toEqual(texts);
  },
);

test.each([0, 5])(
  "a running process stores again the turns that a restored log lacks, %i writes later",
  async (count) => {
    const { memory, ana, dir } = await openEmbedded();
    const messages = ["One", "Two", "Three", "Four"].map((text, index) => ({
      role: index % 2 ? "assistant" : "user",
      text,
    }));
    for (const length of [2, 4, 4]) await ana.observe({ session: "s", messages: messages.slice(0, length) });
    await memory.catchUp();
    sql(dir, "log.db", "DELETE FROM events WHERE revision > 2");
    await memory.rebuild();
    for (let index = 0; index < count; index++) await ana.remember({ text: `Note ${index}` });
    await ana.observe({ session: "s", messages });
    expect(await listed(ana, { session: "s" })).toEqual(["One", "Two", "Three", "Four"]);
  },
);
