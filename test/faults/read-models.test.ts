import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { archiveOf, listed, openEmbedded, storeOn } from "../support/stores.ts";
import { DAMAGE, storeToDamage } from "./damage.ts";
import { embedder } from "./embedder.js";
import { answersOf, copyOf, modelIn, sql } from "./folders.ts";
import { draw, report, share, sized, TIMEOUT } from "./size.ts";

/** No reader can miss these. A file that is gone looks like a new one, and a bad page may be one that nothing reads. */
const PLAIN = ["cut short", "overwritten at its start"];

const EDIT = "UPDATE versions SET clear = replace(clear, '1', '2')";

test.for([
  ["memories", ".db"],
  ["search", ".db"],
  ["memories", ".db-wal"],
  ["search", ".db-wal"],
])("however the file %s%s is damaged, replay gives the same answers", TIMEOUT, async ([model, ending]) => {
  const { answers, closed, crashed } = await storeToDamage();
  const original = ending === ".db" ? closed : crashed;
  const file = readdirSync(join(original, "read-models")).find((it) => it.startsWith(model) && it.endsWith(ending));
  const moments = draw(share, sized(1, 15));
  for (const [how, damage] of Object.entries(DAMAGE)) {
    for (const moment of moments) {
      const [dir, warnings] = [copyOf(original), []];
      damage(join(dir, "read-models", file), moment);
      const { memory, ana } = await openEmbedded({ dir, embedder, onWarning: (message) => warnings.push(message) });
      expect(await answersOf(memory), `${how} at ${moment}`).toEqual(answers);
      if (ending === ".db" && PLAIN.includes(how)) expect(warnings, how).toEqual([expect.stringContaining(file)]);
      expect(await ana.remember({ key: "city", text: "Oslo" })).toMatchObject({ outcome: "superseded" });
      await memory.close();
      rmSync(dir, { recursive: true });
    }
    report(`read models: ${file} ${how}, ${moments.length} times`);
  }
});

test("deleting the read models changes no answer, and neither does a cache too small for one space", async () => {
  const { answers, closed: dir } = await storeToDamage();
  rmSync(join(dir, "read-models"), { recursive: true });
  const { memory } = await openEmbedded({ dir, embedder, cacheMb: 0.001 });
  expect((await memory.status()).spaces).toMatchObject([{ revision: 63, memories: { lag: 63 }, search: { lag: 63 } }]);
  expect(await answersOf(memory)).toEqual(answers);
});

test("damage that one call meets does not let those beside it decide on an empty model", async () => {
  const { closed: dir } = await storeToDamage();
  const warnings = [];
  const { ana } = await openEmbedded({ dir, embedder, onWarning: (message) => warnings.push(message) });
  const { ana: elsewhere } = await openEmbedded({ dir, embedder, onWarning() {} });
  for (let round = 0; round < 8; round++) {
    sql(dir, modelIn(dir), `${EDIT} WHERE created = 1`);
    async function read() {
      for (let turn = 0; turn < 10 * round; turn++) await null;
      return listed(ana, { limit: 1 });
    }
    const [written, first] = await Promise.all([
      ana.remember({ key: "city", text: `Town ${round}` }),
      nextTurn().then(read),
    ]);
    expect([written.outcome, first]).toEqual(["superseded", ["note 0"]]);
    expect(await elsewhere.get({ key: "city" })).toMatchObject({ text: `Town ${round}` });
  }
  expect(warnings).toHaveLength(8);
  expect(await listed(elsewhere, { limit: 1 })).toEqual(["note 0"]);
});

test.each([
  ["a list", "UPDATE generations SET hash = 'f' || hash", ({ ana }) => ana.list({ asOf: 63 })],
  ["verify", "UPDATE generations SET hash = 'f' || hash", ({ memory }) => memory.verify()],
  ["an export", "DROP TABLE generations", ({ memory }) => archiveOf(memory)],
  ["an import", "DROP TABLE labels", ({ memory }) => memory.import(Buffer.from('[{"text":"x"}]'), { space: "ana" })],
  ["a rollback", EDIT, async ({ ana }) => [(await ana.rollback({ to: 2 })).revision, await listed(ana)]],
  ["a rebuild", "DROP TABLE marks", ({ memory }) => memory.rebuild()],
])("%s that is first to meet the damage replaces it", async (_, statement, call) => {
  const { closed } = await storeToDamage();
  const [dir, warnings] = [copyOf(closed), []];
  sql(dir, modelIn(dir), statement);
  const recovered = await call(await openEmbedded({ dir, embedder, onWarning: (message) => warnings.push(message) }));
  expect(recovered).toEqual(await call(await openEmbedded({ dir: closed, embedder })));
  expect(warnings).toHaveLength(1);
});

test("an erased memory is still told from an unknown one once a damaged file has been replaced", async () => {
  const { memory, ana, dir } = await openEmbedded({ onWarning() {} });
  const { results } = await ana.rememberMany([{ text: "Stays 1" }, { text: "Goes" }]);
  await ana.erase(results[1].id);
  sql(dir, modelIn(dir), EDIT);
  expect(await listed(ana)).toEqual(["Stays 1"]);
  const { memories } = await ana.inspect([results[1].id, "other"]);
  expect(memories.map(({ state }) => state)).toEqual(["erased", "unknown"]);
  expect((await memory.space("empty").inspect(["other"])).memories).toMatchObject([{ state: "unknown" }]);
});

test("an erasure reaches the file with which another process has replaced a damaged one", async () => {
  const { closed: dir } = await storeToDamage();
  const [one, other] = [await openEmbedded({ dir, onWarning() {} }), await openEmbedded({ dir, onWarning() {} })];
  const { id } = await one.ana.remember({ text: "The locker is 4711" });
  sql(dir, modelIn(dir), `${EDIT} WHERE created = 1`);
  await other.ana.list();
  const rows = () => sql(dir, modelIn(dir), `SELECT id FROM versions WHERE id = '${id}'`);
  expect(rows()).toHaveLength(1);
  await one.ana.erase(id);
  expect(rows()).toEqual([]);
});

test("a large commit of which a crash left a part projected is seen whole by those who go on from there", async () => {
  const connect = backends[0].create();
  const faults = ({ memories }) => ({
    memories: {
      ...memories,
      apply: (space, from, ...rest) =>
        from > 0 ? Promise.reject(new Error("crash")) : memories.apply(space, from, ...rest),
    },
  });
  const crashed = await storeOn(connect, { faults });
  await crashed.ana.rememberMany(
    Array.from({ length: 300 }, (_, index) => ({ key: `k${index % 2}`, text: `${index}` })),
  );
  await expect(crashed.ana.list()).rejects.toThrow("crash");

  const [one, other] = [await storeOn(connect), await storeOn(connect)];
  expect((await one.memory.status()).spaces).toMatchObject([{ memories: { lag: 50 } }]);
  const seen = await Promise.all([listed(one.ana), listed(other.ana, { asOf: 250 })]);
  expect(seen.map((texts) => texts.toSorted())).toEqual([
    ["298", "299"],
    ["298", "299"],
  ]);
});
