import { randomBytes } from "node:crypto";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { embedder } from "../faults/embedder.js";
import { copyOf, expectSound, keyFinder, modelIn, sql } from "../faults/folders.ts";
import { backends, temporaryFolder } from "../support/backends.ts";
import { shell } from "../support/shell.ts";
import { archiveOf, failure, listed, openEmbedded, recalled, storeOn } from "../support/stores.ts";

/** A repaired space that has lost the memories whose texts start with "lost", and a copy of the keys from before. */
async function repaired(write, options = {}) {
  const first = await openEmbedded({ embedder, ...options });
  const { dir } = first;
  const ids = {};
  await write(async (text, more) => {
    ids[text] = (await first.ana.remember({ text, ...more })).id;
    return ids[text];
  });
  await first.memory.close();
  const before = copyOf(dir);
  const lost = Object.keys(ids).filter((text) => text.startsWith("lost"));
  sql(dir, "keys.db", `DELETE FROM keys WHERE id IN ('${lost.map((text) => ids[text]).join("','")}')`);
  const open = () => openEmbedded({ dir, embedder, ...options });
  const store = await open();
  await store.ana.repair();
  expect(await listed(store.ana)).toEqual(Object.keys(ids).filter((text) => !lost.includes(text)));
  const oldKeys = join(before, "keys.db");
  async function putBack() {
    await store.memory.close();
    const newKeys = join(copyOf(dir), "keys.db");
    copyFileSync(oldKeys, join(dir, "keys.db"));
    return newKeys;
  }
  return { ...store, ids, before, oldKeys, putBack, open };
}

const two = async (remember) => [await remember("kept tea"), await remember("lost zebra")];

async function expectWhole(store, texts) {
  expect(await listed(store.ana)).toEqual(texts);
  await store.memory.catchUp();
  const copy = await openEmbedded({ embedder });
  await copy.memory.import(store.memory.export());
  await copy.memory.catchUp();
  expect(await listed(copy.ana)).toEqual(texts);
  expect(await recalled(copy.ana, "lost zebra")).toEqual(await recalled(store.ana, "lost zebra"));
  expect(await store.ana.verify()).toMatchObject({ ok: true, withheld: 0 });
  await expectSound(store);
}

test.each([
  ["at the next read", () => {}],
  ["when one read model was deleted too", (dir) => rmSync(join(dir, modelIn(dir)))],
])("memories come back with a restored keys.db, %s", async (_, meanwhile) => {
  const { putBack, open, dir } = await repaired(two);
  await putBack();
  meanwhile(dir);
  const store = await open();
  expect(await recalled(store.ana, "zebra")).toContain("lost zebra");
  await expectWhole(store, ["kept tea", "lost zebra"]);
});

test("an older keys.db gives its keys to a store that has had writes since, where the later holder of a key wins", async () => {
  const store = await repaired(async (remember) => remember("lost zebra", { key: "pet", validFrom: "2020-01-01" }));
  const { memory, ana, oldKeys } = store;
  await ana.remember({ key: "pet", text: "cat" });
  expect([await memory.restoreKeys(oldKeys), await memory.restoreKeys(oldKeys)]).toEqual([
    { restored: 1 },
    { restored: 0 },
  ]);
  expect(await listed(ana, { validAt: "2021-01-01" })).toEqual(["lost zebra"]);
  await expectWhole(store, ["cat"]);
});

test("an older keys.db in place of the newer one can be repaired, and then completed from that", async () => {
  const { ana, putBack, open } = await repaired(two);
  await ana.remember({ text: "later" });
  const newKeys = await putBack();
  const store = await open();
  expect((await store.ana.repair()).lost).toMatchObject([{ revision: 4 }]);
  expect(await listed(store.ana)).toEqual(["kept tea", "lost zebra"]);
  await store.memory.restoreKeys(newKeys);
  await expectWhole(store, ["kept tea", "lost zebra", "later"]);
});

const city = (text, from, to, more) => (ana) =>
  ana.remember({ key: "city", text, validFrom: `${from}-01-01`, validTo: to && `${to}-01-01`, ...more });
const untrusted = { source: { trust: "untrusted" } };
const paris = city("Paris", 2010, undefined, { pinned: true });
const say = (text) => (ana) => ana.observe({ session: "s", messages: [{ id: "1", role: "user", text }] });
const note = (text) => (_, memory) =>
  memory.import(Buffer.from(JSON.stringify([{ id: "a-note-with-a-long-id", text }])), { space: "ana" });
const last = (act) => async (ana) => act(ana, (await ana.list()).memories.at(-1).id);

test.each([
  ["an untrusted value", [paris], [city("Evil", 2012, undefined, untrusted)], ["Paris"]],
  [
    "an untrusted value and a trusted one",
    [paris],
    [city("Evil", 2012, 2016, untrusted), city("Rome", 2014)],
    ["Rome"],
  ],
  ["a value that has ended", [paris], [city("Hotel", 2012, 2014)], ["Paris"]],
  ["two that have ended", [paris], [city("Hotel", 2012, 2014), city("Spa", 2016, 2018)], ["Paris"]],
  ["one that ended and one that lasts", [paris], [city("Hotel", 2012, 2014), city("Rome", 2016)], ["Rome"]],
  ["one that will expire", [paris], [city("Hotel", 2012, undefined, { expiresAt: "2090-01-01" })], ["Hotel"]],
  [
    "a value that was ended later",
    [paris],
    [city("Rome", 2012), last((ana, id) => ana.revise(id, { validTo: "2014-01-01" }))],
    [],
  ],
  ["the same message", [say("Hi")], [say("Hi")], ["Hi"]],
  ["an edit of the message", [say("Hi")], [say("Hello")], ["Hello"]],
  ["a message that was forgotten", [say("Hi"), last((ana, id) => ana.forget(id))], [say("Hi")], []],
  ["the same import", [note("Tea")], [note("Tea")], ["Tea"]],
  ["a newer import", [note("Tea")], [note("Coffee")], ["Coffee"]],
])("a memory that comes back after %s is as if it had not been lost", async (_, before, meanwhile, current) => {
  const run = async ({ ana, memory }, writes) => {
    for (const write of writes) await write(ana, memory).catch((error) => expect(error.code).toBe("refused"));
  };
  const years = [2011, 2013, 2015, 2017, 2019, 2091];
  const timeline = ({ ana }) =>
    Promise.all([listed(ana), ...years.map((year) => listed(ana, { validAt: `${year}-01-01` }))]);
  const first = await openEmbedded();
  await run(first, before);
  await first.memory.close();
  const whole = copyOf(first.dir);
  sql(first.dir, "keys.db", "DELETE FROM keys");
  const store = await openEmbedded({ dir: first.dir });
  await store.ana.repair();
  await run(store, meanwhile);
  await store.memory.restoreKeys(join(whole, "keys.db"));
  expect(await listed(store.ana)).toEqual(current);

  const control = await openEmbedded({ dir: whole });
  await run(control, meanwhile);
  expect(await timeline(store)).toEqual(await timeline(control));
  const { revision } = await store.ana.repair({ dryRun: true });
  await store.ana.repair();
  expect(await store.ana.repair({ dryRun: true })).toMatchObject({ revision });
});

const ERASURES = [
  ["by its id", (ana, ids) => ana.erase(ids["lost turn"]), ["source", "lost fact", "lost merger"]],
  ["as a source", (ana, ids) => ana.erase(ids.derived, { sources: true }), ["source", "lost fact", "lost merger"]],
  ["with its source", (ana, ids) => ana.erase(ids.source), ["lost turn", "derived"]],
  ["with the whole space", (ana) => ana.eraseAll(), []],
];

test.each(ERASURES.flatMap((row) => ["merged", "put back"].map((how) => [how, ...row])))(
  "with the keys %s, a lost memory that was erased %s stays erased",
  async (how, _, erase, left) => {
    const found = await repaired(async (remember) => {
      const fact = await remember("lost fact", { derivedFrom: [await remember("source")] });
      await remember("lost merger", { derivedFrom: [fact] });
      await remember("derived", { derivedFrom: [await remember("lost turn", { kind: "episodic" })] });
    });
    const { pseudonym = "ana" } = await erase(found.ana, found.ids);
    let store = found;
    if (how === "merged") await store.memory.restoreKeys(found.oldKeys);
    else {
      await found.putBack();
      store = await found.open();
      await store.memory.space(pseudonym).repair();
    }
    const held = keyFinder(found.before)(store.dir);
    expect(Object.keys(found.ids).filter((text) => held.has(found.ids[text]))).toEqual(left);
    await expectWhole(store, left);
  },
);

test("a backup from before the loss keeps the memory, unless its source is erased afterwards", async () => {
  const { memory, ana, ids, before } = await repaired(async (remember) =>
    remember("lost zebra", { derivedFrom: [await remember("source")] }),
  );
  const folder = temporaryFolder();
  await (await openEmbedded({ dir: before })).memory.backup(folder);
  await memory.backup(folder);
  const copy = await openEmbedded({ embedder });
  await copy.memory.import(folder);
  expect(await listed(copy.ana)).toEqual(["source", "lost zebra"]);
  await ana.erase(ids.source);
  await memory.backup(folder);
  await copy.memory.import(folder);
  expect([await recalled(copy.ana, "zebra"), (await archiveOf(copy.memory)).includes("zebra")]).toEqual([[], false]);
});

test("a backup folder that lacks what has come back says so", async () => {
  const { memory, oldKeys, before } = await repaired(two);
  const [earlier, during, later] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  await (await openEmbedded({ dir: copyOf(before) })).memory.backup(earlier);
  for (const folder of [earlier, during]) await memory.backup(folder);
  await memory.restoreKeys(oldKeys);
  await expect(memory.backup(during)).rejects.toMatchObject(failure("conflict", "lacks memories of ana"));
  await memory.backup(later);
  expect([await memory.backup(earlier), await memory.backup(later)]).toMatchObject([{ events: 1 }, { events: 0 }]);
});

test("a projection of the user's own keeps what has come back", async () => {
  const { memory, oldKeys } = await repaired(two);
  await memory.restoreKeys(oldKeys);
  const erased = [];
  await memory.project({ checkpoint() {}, apply() {}, erase: ({ ids }) => void erased.push(...ids) });
  expect(erased).toEqual([]);
});

test("keys from before a rotation need the old master key", async () => {
  const [oldMasterKey, masterKey] = [1, 2].map(() => randomBytes(32).toString("base64"));
  const { memory, dir, oldKeys } = await repaired(two, { masterKey: oldMasterKey });
  await memory.close();
  const both = await openEmbedded({ dir, masterKey, oldMasterKey });
  const one = await openEmbedded({ dir, masterKey });
  await expect(one.memory.restoreKeys(oldKeys)).rejects.toMatchObject(failure("invalid", "master key"));
  await both.memory.restoreKeys(oldKeys);
  expect(await listed(one.ana)).toEqual(["kept tea", "lost zebra"]);
});

test("the command line refuses a file that holds no keys, and takes none that do not fit", async () => {
  const { dir, before, oldKeys } = await repaired(two);
  const { run, out, cwd } = shell({ ANNALIST_DIR: dir });
  writeFileSync(join(cwd, "text"), "not a database, though long enough to be taken for one");
  for (const [file, code] of [
    ["absent", 3],
    ["text", 2],
    [join(before, "log.db"), 2],
    [join(dir, "keys.db"), 2],
  ]) {
    expect(await run("restore-keys", file)).toMatchObject({ code, stderr: expect.stringContaining(file) });
  }
  const other = copyOf(before);
  sql(other, "keys.db", "UPDATE keys SET key = randomblob(32)");
  expect(await out("restore-keys", join(other, "keys.db"))).toBe("restored 0 keys\n");
  expect(await out("restore-keys", oldKeys)).toBe("restored 1 key\n");
  expect(await out("list", "ana")).toContain("zebra");
});

test.each(backends)("keys come back from a file into the $name store", async ({ create }) => {
  const connect = create();
  const first = await storeOn(connect, { embedder });
  const { id } = await first.ana.remember({ key: "pet", text: "zebra" });
  await first.memory.catchUp();
  const file = await openEmbedded();
  await file.memory.close();
  const { id: stream } = await first.storage.directory.named("ana");
  const key = Buffer.from((await first.storage.keys.get(stream, [id])).get(id)).toString("hex");
  sql(file.dir, "keys.db", `INSERT INTO keys VALUES ('${stream}', '${id}', x'${key}')`);

  const get = (keys) => async (space, ids) =>
    new Map([...(await keys.get(space, ids))].filter(([it, key]) => it !== id || key === "erased"));
  await (
    await storeOn(connect, { embedder, faults: ({ keys }) => ({ keys: { ...keys, get: get(keys) } }) })
  ).ana.repair();
  expect(await recalled(first.ana, "zebra")).toEqual([]);
  expect(await first.memory.restoreKeys(join(file.dir, "keys.db"))).toEqual({ restored: 1 });
  await first.memory.catchUp();
  expect(await recalled(first.ana, "zebra")).toEqual(["zebra"]);
});
