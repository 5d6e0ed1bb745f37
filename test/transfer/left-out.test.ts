import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { listed, openEmbedded, storeOn, ways } from "../support/stores.ts";
import { chatgpt, edge, mem0, PRODUCTS } from "./products.ts";
import { ANA, bytesOf, imported, zipOf } from "./sources.ts";

const SENTENCE = "the heron nests here";

/** The path to each list and object in a value. */
function* pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return;
  yield path;
  for (const [key, inner] of Object.entries(value)) yield* pathsIn(inner, [...path, key]);
}

function changedAt(value, [key, ...rest], change) {
  if (key === undefined) return change(value);
  const entries = Object.entries(value).flatMap(([name, it]) => {
    const changed = name === key ? changedAt(it, rest, change) : it;
    return changed === undefined ? [] : [[name, changed]];
  });
  return Array.isArray(value) ? entries.map(([, it]) => it) : Object.fromEntries(entries);
}

test.each(PRODUCTS)("a sentence anywhere in %s is kept, counted or refused", async (_, content) => {
  const { memory } = await openEmbedded();
  const file = typeof content === "string" ? JSON.parse(content) : content;
  let imports = 0;
  async function read(path, change) {
    const space = `space${imports++}`;
    const report = await memory.import(bytesOf(changedAt(file, path, change)), { space }).catch((error) => error);
    return { ...report, held: JSON.stringify(await memory.space(space).list({ status: "all" })) };
  }
  const clean = await read([], (it) => it);
  /** Whether it lies in something that gives no memory and is counted as a whole, such as a tool's call. */
  async function isCounted(path) {
    if (path.length === 0) return false;
    const without = await read(path, () => undefined);
    return (without.imported === clean.imported && without.skipped < clean.skipped) || isCounted(path.slice(0, -1));
  }

  for (const path of pathsIn(file)) {
    for (const added of [SENTENCE, { remark: SENTENCE }]) {
      const { code, skipped, held } = await read(path, (it) =>
        Array.isArray(it) ? [...it, added] : { ...it, remark: added },
      );
      const noticed = code === "invalid" || skipped > clean.skipped || held.includes(SENTENCE);
      expect(noticed || (await isCounted(path)), path.join(".")).toBe(true);
    }
  }
});

test.each([
  [
    [
      { text: "Gone", is_deleted: true },
      { text: "Kept", is_deleted: false },
    ],
  ],
  [
    [
      { text: "Gone", deleted_at: "2024-01-01" },
      { text: "Kept", deleted_at: "0001-01-01T00:00:00Z" },
    ],
  ],
  ["memory,State\nGone,Deleted\nKept,active"],
  [[mem0(1, "Gone", { event: "DELETE" }), mem0(2, "Kept", { event: "ADD" })]],
  [[edge({ fact: "Gone", deletedAt: 1_700_000_000 }), "Kept"]],
  [[{ deleted: true, messages: [{ role: "user", content: "Gone" }] }, "Kept"]],
  [[{ role: "user", content: "Gone", deleted: true }, "Kept"]],
])("what %j had deleted is counted, and is no memory", async (content) => {
  const { memory, ana } = await openEmbedded();
  const { reasons } = await memory.import(bytesOf(content), { ...ANA, includeWithheld: true });
  expect([reasons, await listed(ana)]).toMatchObject([[{ why: "the source had deleted it", count: 1 }], ["Kept"]]);
});

test.each([
  ["text,state\nKept,paused"],
  ["text,status\nKept,Removed"],
  [[{ id: 7, text: "Kept", event: "delete" }]],
  ["---\nstate: archived\n---\n- Kept"],
])("the state in %j is its subject's, and excludes nothing", async (content) => {
  expect((await imported(content)).map(({ text }) => text)).toEqual(["Kept"]);
});

test("a row that is a turn loses its markup too", async () => {
  const turns = await imported("role,text,user\nAssistant,<think>Hm</think>Yes,ida");
  expect(turns.map(({ text }) => text)).toEqual(["Yes"]);
});

describe.each(ways)("what a source keeps back ($name)", ({ create }) => {
  test("a conversation that is not to be remembered is counted, unless it is asked for", async () => {
    const { memory, ana } = await storeOn(create());
    const file = bytesOf([{ ...chatgpt(), is_do_not_remember: true }]);
    const { reasons } = await memory.import(file, ANA);
    expect(reasons).toContainEqual(
      expect.objectContaining({ why: expect.stringContaining("--include-withheld"), count: 5 }),
    );
    expect(await listed(ana)).toEqual([]);
    expect((await memory.import(file, { ...ANA, includeWithheld: true })).imported).toBe(5);
    await memory.import(file, ANA);
    expect(await listed(ana)).toHaveLength(5);
  });

  test("a row that was deleted since its import is forgotten, unless it has been corrected here", async () => {
    const { memory, ana } = await storeOn(create());
    const rows = (more) => bytesOf([mem0(1, "Skis", more), mem0(2, "Rows", more)]);
    await memory.import(rows(), ANA);
    await ana.revise((await ana.list()).memories[1].id, { text: "Rows daily" });
    const deleted = rows({ state: "deleted" });
    expect(await memory.import(deleted, { ...ANA, dryRun: true })).toMatchObject({ imported: 0, forgotten: 1 });
    expect(await memory.import(deleted, ANA)).toMatchObject({ imported: 0, forgotten: 1 });
    expect(await memory.import(deleted, ANA)).not.toHaveProperty("forgotten");
    await memory.import(rows(), ANA);
    expect(await listed(ana)).toEqual(["Rows daily"]);
  });
});

test("a log of changes to one id ends as its last line says", async () => {
  const log = [
    mem0(1, "Skis"),
    mem0(2, "Rows"),
    mem0(1, "Skates"),
    mem0(2, "Sails"),
    mem0(2, "Sails", { event: "DELETE" }),
  ];
  expect((await imported(log)).map(({ text }) => text)).toEqual(["Skates"]);
});

test("OpenMemory's two copies give each active memory once", async () => {
  const rows = ["active", "deleted", "paused"].map((state, n) => ({ id: mem0(n).id, content: `Is ${state}`, state }));
  const lines = gzipSync(rows.map((it) => JSON.stringify(it)).join("\n"));
  const zip = await zipOf({ "memories.json": { memories: rows }, "memories.jsonl.gz": lines });
  expect((await imported(zip)).map(({ text }) => text)).toEqual(["Is active"]);
});

const widget = (...fields) => `\ue200${fields.join("\ue202")}\ue201`;

test.each([
  ["assistant", `See ${widget("entity", '["city","Oulu",0]')}.${widget("cite", "turn0search1")}`, "See Oulu.", 0],
  ["assistant", `Read ${widget("url", "the guide", "https://example.com")}`, "Read the guide", 0],
  ["assistant", "<antThinking>Hm</antThinking>\n\n<antArtifact id='a'>A poem</antArtifact>", "A poem", 1],
  ["assistant", "<think>\nHm\n</think>\nYes", "Yes", 1],
  ["user", "<system-reminder>Be brief</system-reminder>\nHello", "Hello", 1],
  ["user", "<system-reminder>Be brief</system-reminder>", undefined, 1],
  ["user", "<system-alert>Plan mode</system-alert>Hello", "Hello", 1],
  ["assistant", 'Yes:chatgpt-content-reference{index="0"}', "Yes", 0],
  ["user", "Answer in <think>tags</think>", "Answer in <think>tags</think>", 0],
  ["assistant", "Write `<think>x</think>` first", "Write `<think>x</think>` first", 0],
])("the %s's %j is read as its words", async (role, content, text, skipped) => {
  const { memory, ana } = await openEmbedded();
  const report = await memory.import(bytesOf([{ role, content }]), ANA);
  expect([(await listed(ana))[0], report.skipped]).toEqual([text, skipped]);
});

test("JSON that was copied from a chat is read, and the words around its fence are counted", async () => {
  const { memory, ana } = await openEmbedded();
  const { reasons } = await memory.import(bytesOf('Here you are:\r\n```json\r\n[{"text":"Rows"}]\r\n```\r\n'), ANA);
  expect([reasons, await listed(ana)]).toMatchObject([[{ why: "a line outside the code fence", count: 1 }], ["Rows"]]);
});

test("owners who differ only in case are kept apart, with a warning", async () => {
  const { memory } = await openEmbedded();
  expect(await memory.import(bytesOf("text,user\nRows,Ida\nSkis,IDA"), ANA)).toMatchObject({
    spaces: 2,
    warnings: [expect.stringContaining('"Ida" and "IDA" differ only in case')],
  });
});

test("a time of creation that is not a date is counted, and its memory is kept", async () => {
  const { memory, ana } = await openEmbedded();
  const entity = { name: "Bo", entityType: "", observations: [{ text: "Purrs", timestamp: "soon" }] };
  const { reasons } = await memory.import(bytesOf(entity), ANA);
  expect([reasons, await listed(ana)]).toMatchObject([
    [{ why: "a time of creation that is not a date", count: 1 }],
    ["Bo", "Bo: Purrs"],
  ]);
});
