import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { verifyArchive } from "annalist";
import apacheAvro from "avro-js";
import { marked } from "marked";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, finished, startNode } from "../support/processes.ts";
import {
  archiveOf,
  collect,
  failure,
  listed,
  openEmbedded,
  storeOn,
  trigramEmbedder,
  ways,
} from "../support/stores.ts";

const AWKWARD = [
  "=SUM(A1)",
  "'=quoted",
  " @indented",
  "-5",
  "\ttab",
  'a,b;"c"\r\nd\ne ',
  "<b>*x*</b> [l](u)\n# h\n- i",
  "😀 北京",
];
const FULL = {
  text: "Full",
  kind: "procedural",
  key: "k",
  value: { a: [1, null] },
  tags: ["x,y"],
  metadata: { n: 1 },
  importance: 0.25,
  pinned: true,
  validFrom: "2020-01-01T09:00+02:00",
  source: { reference: "r", trust: "untrusted" },
};
const TURNS = [
  { role: "user", speaker: "Ana B", text: "Hi" },
  { role: "assistant", text: "Hello" },
  { role: "user", speaker: "Ana B", text: "Hi" },
];

async function fill(ana) {
  await ana.rememberMany([
    ...AWKWARD.map((text) => ({ text })),
    FULL,
    { key: "n", value: "7" },
    { relation: { subject: "a", predicate: "b", object: "c" } },
  ]);
  await ana.observe({ session: "s", messages: TURNS });
  return (await ana.list()).memories;
}
const content = ({ id, space, version, revision, recordedAt, source, ...rest }) => ({ ...rest, trust: source?.trust });

/** Readers that share no code with the writers. Each gives the rows. */
const READERS = {
  json: (bytes) => JSON.parse(bytes).memories,
  csv: (bytes) => Papa.parse(bytes.toString(), { header: true, skipEmptyLines: true }).data,
  avro: (bytes) => collect(Readable.from([bytes]).pipe(new apacheAvro.streams.BlockDecoder())),
};

describe.each(ways)("exporting ($name)", ({ create }) => {
  test("each snapshot is read by another reader, and comes back unchanged", async () => {
    const { memory, ana } = await storeOn(create());
    const memories = await fill(ana);
    for (const [format, read] of Object.entries(READERS)) {
      const bytes = await buffer(memory.export({ space: "ana", format }));
      const rows = await read(bytes);
      expect(rows.map(({ id }) => id)).toEqual(memories.map(({ id }) => id));
      if (format === "csv") {
        expect(rows.flatMap(Object.values).filter((cell) => /^\s*[=+\-@]|^\t/.test(cell))).toEqual([]);
      } else expect(rows.map(({ text }) => text)).toEqual(memories.map(({ text }) => text));

      const copy = await openEmbedded();
      expect((await copy.memory.import(bytes)).formats).toEqual(["annalist-snapshot"]);
      expect((await copy.ana.list()).memories.map(content)).toEqual(memories.map(content));
      expect((await memory.import(bytes)).imported).toBe(0);
      await expect(copy.memory.import(bytes.subarray(0, -25))).rejects.toMatchObject(failure("corrupt"));
    }
  });

  test("all that is held has a turn's forgotten passages, which no import brings back", async () => {
    const { memory, ana } = await storeOn(create());
    const passage = "I take warfarin every morning.";
    for (const text of [`I'm vegetarian. ${passage}`, "Please forget that I take warfarin."]) {
      await ana.observe({ messages: [{ role: "user", text }] });
    }
    for (const [format, read] of Object.entries(READERS)) {
      const bytes = await buffer(memory.export({ format, status: "all" }));
      expect(JSON.stringify((await read(bytes))[0].forgottenPassages)).toContain(passage);
      const copy = await openEmbedded();
      await copy.memory.import(bytes);
      expect(await listed(copy.ana)).toEqual(["I'm vegetarian. […]"]);
      expect(await archiveOf(copy.memory)).not.toContain("warfarin");
    }
    const markdown = (options) => archiveOf(memory, { space: "ana", format: "markdown", ...options });
    expect(await markdown({ status: "all" })).toContain(`active)*\n  - ${passage} *(forgotten)*\n`);
    expect(await markdown({ status: "all", asOf: 1 })).not.toContain("forgotten");
    for (const status of [undefined, "active"]) expect(await markdown({ status })).not.toContain("warfarin");
  });

  test("it filters, goes back in time, compresses and encrypts, and import undoes the last two", async () => {
    const { memory, ana } = await storeOn(create(), { embedder: trigramEmbedder() });
    await fill(ana);
    await ana.remember({ key: "k", text: "Newer", kind: "procedural" });
    const snapshot = async (options) =>
      JSON.parse(gunzipSync(await buffer(memory.export({ space: "ana", format: "json", gzip: true, ...options }))));
    expect((await snapshot({ kind: ["procedural"], asOf: 11 })).memories).toMatchObject([{ text: "Full" }]);
    const [vector] = await trigramEmbedder().embed(["Hello"]);
    expect(await snapshot({ session: "s", vectors: true })).toMatchObject({
      model: "trigrams",
      memories: [{}, { vector: [...vector] }, {}],
    });

    const identity = await generateIdentity();
    const locked = await buffer(memory.export({ gzip: true, recipients: [await identityToRecipient(identity)] }));
    expect(locked.toString("latin1", 0, 21)).toBe("age-encryption.org/v1");
    const copy = await storeOn(create());
    await expect(copy.memory.import(locked)).rejects.toMatchObject(failure("invalid", "encrypted"));
    await expect(copy.memory.import(locked.subarray(0, -5), { identities: [identity] })).rejects.toMatchObject(
      failure("corrupt", "age"),
    );
    await copy.memory.import(locked, { identities: [await generateIdentity(), identity] });
    expect(await archiveOf(copy.memory)).toBe(await archiveOf(memory));
    expect((await verifyArchive(locked, { identities: [identity] })).ok).toBe(true);
  });
});

test("an export counts its spaces or sessions, and verifying a file its bytes", async () => {
  const reports = [];
  const onProgress = (progress) => reports.push(progress);
  const told = (name) =>
    reports.splice(0).flatMap(({ task, done, total }) => (task === name ? `${done}/${total}` : []));
  const { memory, ana } = await openEmbedded({ onProgress });
  for (const session of ["s", "t"]) await ana.observe({ session, messages: TURNS });
  await memory.space("bo").remember({ text: "tea" });
  for (const format of ["archive", "json"]) {
    await archiveOf(memory, { format });
    expect(told("Exporting spaces")).toEqual(["1/2", "2/2"]);
  }
  await archiveOf(memory, { space: "ana", format: "openai" });
  expect(told("Exporting sessions")).toEqual(["1/2", "2/2"]);

  const [file, bytes] = [join(temporaryFolder(), "all.jsonl"), await buffer(memory.export())];
  writeFileSync(file, bytes);
  await verifyArchive(file, { onProgress });
  expect(told("Verifying all.jsonl")).toEqual([`${bytes.length}/${bytes.length}`]);
  await expect(verifyArchive(`${file}.absent`, { onProgress })).rejects.toMatchObject(failure("not_found"));
});

test("in Markdown a memory is one item of plain text", async () => {
  const { memory, ana } = await openEmbedded();
  const memories = await fill(ana);
  const html = marked.parse(await archiveOf(memory, { format: "markdown" }));
  expect(html.match(/<li>/g)).toHaveLength(memories.length);
  expect(html).toContain("<li>&lt;b&gt;*x*&lt;/b&gt; [l](u)<br># h<br>- i <em>");
  expect(html).toContain("<h2>Session s</h2>");
});

test.each([
  [
    "openai",
    [{ role: "user", name: "Ana_B", content: "Hi" }, { role: "assistant", content: "Hello" }, {}, { content: "Later" }],
  ],
  ["langchain", [{ type: "human", data: { content: "Hi" } }, { type: "ai" }, {}, {}]],
  [
    "llamaindex",
    { class_name: "SimpleChatStore", store: { s: [{ role: "user", blocks: [{ text: "Hi" }] }, {}, {}], t: [{}] } },
  ],
])("a chat history is exported as %s messages, which import again", async (format, expected) => {
  const { memory, ana } = await openEmbedded();
  await fill(ana);
  await ana.observe({ session: "t", messages: [{ text: "Later" }] });
  const json = await archiveOf(memory, { space: "ana", format });
  expect(JSON.parse(json)).toMatchObject(expected);
  await memory.import(Buffer.from(json), { space: "copy" });
  expect(await listed(memory.space("copy"))).toEqual(["Hi", "Hello", "Hi", "Later"]);
});

test.each([
  [{ format: "csv", since: "2020-01-01" }, "since: does not apply"],
  [{ kind: "semantic" }, "kind: does not apply"],
  [{ format: "openai" }, "exactly one space"],
  [{ format: "json", vectors: true }, "no embedder"],
  [{ recipients: ["age1nonsense"] }, "recipients.0"],
  [{ passphrase: "p", recipients: ["r"] }, "with a passphrase"],
])("%j is refused", async (options, cause) => {
  const { memory } = await openEmbedded();
  await expect((async () => archiveOf(memory, options))()).rejects.toMatchObject(failure("invalid", cause));
});

test("a backup writes increments, whose folder restores everything, or nothing if one is missing or cut off", async () => {
  const [{ memory, ana }, dir] = [await openEmbedded(), join(temporaryFolder(), "backups")];
  const { id } = await ana.remember({ text: "zebra" });
  expect(await memory.backup(dir)).toEqual({ file: join(dir, "00000001.jsonl.gz"), events: 1 });
  expect(await memory.backup(dir)).toEqual({ events: 0 });
  await Promise.all([ana.erase(id), memory.space("bo").remember({ text: "tea" })]);
  const second = await memory.backup(dir);
  await ana.remember({ text: "coffee" });
  const third = await memory.backup(dir, { gzip: false });
  expect([second.events, third.events]).toEqual([2, 1]);

  await expect(verifyArchive(dir)).rejects.toMatchObject(failure("invalid", /is a folder.*import it.*--dry-run/));

  const [restored, empty] = [await openEmbedded(), await openEmbedded()];
  await restored.memory.import(dir);
  expect(await archiveOf(restored.memory)).toBe(await archiveOf(memory));
  await expect(empty.ana.remember({ text: "other" }).then(() => empty.memory.backup(dir))).rejects.toMatchObject(
    failure("conflict", "another history"),
  );

  const fresh = await openEmbedded();
  const kept = readFileSync(second.file);
  rmSync(second.file);
  await expect(fresh.memory.import(dir)).rejects.toMatchObject(
    failure("conflict", /^00000003.jsonl: ana: .*events between/),
  );
  await expect(memory.backup(dir)).rejects.toMatchObject(failure("conflict", "lost 00000002"));
  writeFileSync(second.file, kept);
  truncateSync(third.file, 300);
  await expect(fresh.memory.import(dir)).rejects.toMatchObject(failure("corrupt", "00000003.jsonl"));
  truncateSync(third.file, 0);
  await expect(fresh.memory.import(dir)).rejects.toMatchObject(failure("corrupt", "has lost 00000003.jsonl"));
  expect((await fresh.memory.spaces()).spaces).toEqual([]);
});

test("the command line encrypts by passphrase, and a wrong one changes nothing and leaves no file", async () => {
  const cwd = temporaryFolder();
  await (await openEmbedded({ dir: join(cwd, ".annalist") })).ana.remember({ text: "tea" });
  const run = (ANNALIST_PASSPHRASE, ...args) =>
    finished(startNode([CLI, ...args], { cwd, env: { ANNALIST_PASSPHRASE } }));
  expect(await run("", "export", "--out", "a.csv.gz.age")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANNALIST_PASSPHRASE"),
  });
  expect(readdirSync(cwd)).toEqual([".annalist"]);
  await run("pass phrase é", "export", "--out", "a.csv.gz.age");
  expect(await run("wrong", "import", "a.csv.gz.age", "--dir", "copy")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("passphrase or the identity is wrong"),
  });
  expect((await run("pass phrase é", "import", "a.csv.gz.age", "--dir", "copy")).stdout).toBe(
    "imported 1 memory in 1 space (annalist-snapshot)\n",
  );
});
