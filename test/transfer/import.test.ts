import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { failure, listed, openEmbedded, storeOn, ways } from "../support/stores.ts";
import { chatgpt, edge, laterTurn, mem0, PRODUCTS } from "./products.ts";
import { ANA, bytesOf, folderOf, imported, zipOf } from "./sources.ts";

test.each(PRODUCTS)("%s is recognised, gives its memories, and gives none again", async (format, content, expected) => {
  const { memory, ana } = await openEmbedded();
  const json = JSON.stringify(content, null, 1);
  const rehearsed = await memory.import(bytesOf(json), { ...ANA, dryRun: true });
  expect((await memory.spaces()).spaces).toEqual([]);
  expect(await memory.import(bytesOf(json), ANA)).toEqual({ ...rehearsed, formats: [format], dryRun: false });
  const { memories, snapshot } = await ana.list();
  expect(memories).toMatchObject(expected.map((it) => (typeof it === "string" ? { text: it } : it)));
  expect(memories[0].source.reference).toMatch(new RegExp(`^${format}:`));
  await ana.forget(memories[0].id);
  const asSaved = Buffer.from(`\ufeff${json.replaceAll("\n", "\r\n")}`, "utf16le");
  expect([(await memory.import(asSaved, ANA)).imported, (await ana.verify()).revision]).toEqual([
    0,
    snapshot.revision + 1,
  ]);
});

describe.each(ways)("importing ($name)", ({ create }) => {
  test("an export's ZIP gives its conversations and counts the rest, and a later one adds only what is new", async () => {
    const { memory, ana } = await storeOn(create());
    const beside = {
      "user.json": { email: "a@example.com" },
      "message_feedback.json": [{ id: "f", content: "{}" }],
      "file-1.png": "x",
      "file-2.md": "- An upload",
      "file-3.jsonl": { role: "user", content: "An upload" },
    };
    const report = await memory.import(await zipOf({ "conversations-000.json": [chatgpt()], ...beside }), ANA);
    expect(report).toMatchObject({
      formats: ["chatgpt"],
      imported: 5,
      skipped: 9,
      warnings: [expect.stringContaining("deleted later")],
    });
    expect(report.reasons).toContainEqual({
      why: "a message on an abandoned branch",
      count: 1,
      first: "conversations-000.json, record 1",
    });
    const later = await zipOf({ "conversations.json": [{ ...chatgpt("c1", [laterTurn]), title: "Renamed" }] });
    expect(await memory.import(gzipSync(later), { ...ANA, dryRun: true })).toMatchObject({ imported: 1, dryRun: true });
    await memory.import(later, ANA);
    expect((await listed(ana)).slice(-2)).toEqual(["Thanks", "And brushes?"]);
  });

  test("several users each get a space, secrets are redacted, and what changed at the source supersedes its old self", async () => {
    const { memory } = await storeOn(create());
    const rows = [
      mem0(1, "Skis", { user_id: "al" }),
      mem0(2, `Uses ghp_${"a1".repeat(18)}`, { user_id: "b:o" }),
      mem0(3, "Is nobody's"),
    ];
    expect(await memory.import(bytesOf(rows), ANA)).toMatchObject({
      spaces: 3,
      imported: 3,
      redacted: ["github token"],
    });
    await memory.import(bytesOf([mem0(1, "Skates", { user_id: "al" }), rows[1]]), ANA);
    expect((await memory.import(bytesOf(rows), ANA)).imported).toBe(0);
    const spaces = ["ana:al", "ana:b%3Ao", "ana"].map((name) => listed(memory.space(name)));
    expect(await Promise.all(spaces)).toEqual([["Skates"], ["Uses [REDACTED]"], ["Is nobody's"]]);

    for (const more of [{}, { invalid_at: "2022-01-01T00:00:00Z" }]) {
      await memory.import(bytesOf([edge(more)]), { space: "van" });
    }
    expect([await listed(memory.space("van")), await listed(memory.space("van"), { validAt: "2021-01-01" })]).toEqual([
      [],
      ["Owns a van"],
    ]);
  });
});

test.each([
  'text,date,importance,tags\n"Likes tea, a lot",2025-04-03,0.5,"a,b"\nRows,2025-04-13,,',
  "\ufeffNotes\r\nExported by hand\r\n\r\n TEXT ;Created At;Importance;Tags;\r\n;;;;\r\nLikes tea, a lot;03.04.2025;0,5;a, b;\r\n\r\nRows;13.4.25;;;\r\n",
  "Memory\tValid From\tImportance\tTags\rLikes tea, a lot\t03/04/2025\t50%\ta|b\rRows\t13/04/2025\r",
  'sep=,\ntext,date,importance,tags\n"Likes tea, a lot",4/3/2025 12:00:00 AM,.5,"[""a"",""b""]"\nRows,4/13/2025',
  'text,date,importance,tags\n"Likes tea, a lot","April 3, 2025",0.5,a;b\nRows,13-Apr-2025',
  '```csv\ntext,date,importance,tags\n"Likes tea, a lot",２０２５-04-03.,０.５,a;b\nRows,2025/04/13T00:00:00.000Z\n```',
  'text,date,importance,tags\n"Likes tea, a lot",45750,0.5,a;b\nRows,20250413',
  '{"text":"Likes tea, a lot","date":1743638400,"importance":0.5,"tags":["a","b"]}\n\n{"text":"Rows","date":"2025/04/13","tags":null}',
])("%j reads as the clean table does", async (content) => {
  expect(
    (await imported(content)).map(({ text, validFrom, importance, tags, metadata }) => ({
      text,
      validFrom,
      importance,
      tags,
      metadata,
    })),
  ).toEqual([
    { text: "Likes tea, a lot", validFrom: "2025-04-03T00:00:00.000Z", importance: 0.5, tags: ["a", "b"] },
    { text: "Rows", validFrom: "2025-04-13T00:00:00.000Z" },
  ]);
});

test.each([
  [
    "text,date\nCafé,03/04/2025",
    /row 2: "03\/04\/2025" is ambiguous.*--date-order/,
    { dateOrder: "mdy" },
    "2025-03-04T00:00:00.000Z",
  ],
  [
    "text,date\nCafé,2025-07-01 09:30",
    /no time zone.*--time-zone/,
    { timeZone: "Europe/Paris" },
    "2025-07-01T09:30:00.000+02:00",
  ],
  [
    Buffer.from("text,date\nCafé,2025-07-01", "latin1"),
    /--encoding/,
    { encoding: "windows-1252" },
    "2025-07-01T00:00:00.000Z",
  ],
])(
  "%s is ambiguous, and the message names the option that settles it",
  async (content, message, options, validFrom) => {
    await expect(imported(content)).rejects.toMatchObject(failure("invalid", message));
    expect(await imported(content, options)).toMatchObject([{ text: "Café", validFrom }]);
  },
);

test("rows that cannot be memories are counted with why and where, and a long text is split and not lost", async () => {
  const { memory, ana } = await openEmbedded();
  const rows = [
    "text,date,importance",
    "a,soon",
    "b,2025-02-30",
    "c,,7",
    ",2025-01-01",
    "d,e,f,g",
    "x".repeat(150_000),
    "Hi",
    "Hi",
  ];
  const { reasons } = await memory.import(bytesOf(rows.join("\n")), ANA);
  expect(reasons.map(({ why, count, first }) => [why.split(/[:;]/)[0], count, first])).toEqual([
    ["validFrom", 2, "row 2"],
    ["text", 1, "row 5"],
    ["a row with more cells than the header", 1, "row 6"],
    ["it is there already", 1, ""],
  ]);
  expect((await listed(ana)).join("")).toBe(`c${"x".repeat(150_000)}Hi`);
});

test("what is damaged, unknown or too large is refused by name, and the store is unchanged", async () => {
  const { memory } = await openEmbedded();
  const whole = JSON.stringify([chatgpt("a"), chatgpt("b")]);
  const zip = await zipOf({ "conversations.json": whole, "z.json": " ".repeat(3_000_000) });
  for (const [source, options, code, cause] of [
    [whole.slice(0, -40), ANA, "corrupt", "cut off"],
    [`${whole}\n{oops}`, ANA, "invalid", "line 2"],
    [gzipSync(whole).subarray(0, -9), ANA, "corrupt", "gzip"],
    [zip.subarray(0, -30), ANA, "corrupt", "ZIP"],
    [zip, { ...ANA, maxExpandedMb: 2 }, "too_large", "--max-expanded-mb"],
    [gzipSync(`${whole}${" ".repeat(3_000_000)}`), { ...ANA, maxExpandedMb: 2 }, "too_large", "limit of 2 MB"],
    ['text\nfine\n"never closed', ANA, "corrupt", "CSV"],
    [{ annalist: "snapshot", version: 2, memories: [{ text: "x" }] }, ANA, "invalid", "version 2"],
    [{ full_name: "Al", skills: ["knots"] }, ANA, "invalid", "getAll"],
    [Buffer.of(0, 1, 2), ANA, "invalid", "not recognised"],
    [whole, {}, "invalid", "name the space"],
  ]) {
    await expect(memory.import(bytesOf(source), options), cause).rejects.toMatchObject(failure(code, cause));
  }
  expect((await memory.spaces()).spaces).toEqual([]);
});

test.each([
  ["# Memory\n\n- Likes tea\n\nNote, she hates milk", ["Likes tea", "Note, she hates milk"]],
  ["- Likes tea\n\nNotes:\n\n**Never on Friday**", ["Likes tea", "Notes:", "**Never on Friday**"]],
  ["text\nLikes tea\nNote, she hates milk", ["Likes tea", "Note, she hates milk"]],
  ["Memory,export\ntext,date\nLikes tea,", ["Likes tea"]],
  [[{ text: "Likes tea", items: ["cup"] }], ["Likes tea"]],
  [{ episodes: ["e"], ...edge() }, ["Owns a van"]],
  [{ facts: [edge()], episodes: [{ source_description: "", content: "Al: Hi" }] }, ["Hi", "Owns a van"]],
  [[{ name: "Bo", entityType: "", observations: ["Purrs", null, ""] }], ["Bo", "Bo: Purrs"]],
  [[edge({ invalid_at: "2024-13-45T00:00:00Z" }), "Rows"], ["Rows"]],
])("%j loses nothing to a wrong guess at its shape", async (content, texts) => {
  expect((await imported(content)).map(({ text }) => text)).toEqual(texts);
});

test.each([
  [["al", "bo"].map((user) => ({ role: "user", content: user, user }))],
  [["al", "bo"].map((user_id) => ({ user_id, memories: [user_id] }))],
  [["al", "bo"].map((user_id) => JSON.stringify({ user_id, memories: [{ text: user_id }] })).join("\n")],
])("the users of %j are kept apart", async (content) => {
  const { memory } = await openEmbedded();
  await memory.import(bytesOf(content), ANA);
  expect([await listed(memory.space("ana:al")), await listed(memory.space("ana:bo"))]).toEqual([["al"], ["bo"]]);
});

test("conversations with no id are known again wherever they are in the file, though they open alike", async () => {
  const { memory, ana } = await openEmbedded();
  const lines = (...all) =>
    bytesOf(
      all.map((said) => JSON.stringify({ messages: said.map((content) => ({ role: "user", content })) })).join("\n"),
    );
  await memory.import(lines(["Hi", "a"], ["Hi", "b"]), ANA);
  expect((await memory.import(lines(["New"], ["Hi", "a"], ["Hi", "b", "c"]), ANA)).imported).toBe(2);
  expect((await ana.sessions()).sessions.map(({ turns }) => turns).sort()).toEqual([1, 2, 3]);
});

test.each([
  ["notes.md", "- Tea\0", "NUL character"],
  ["rows.json", '// exported today\n[{ "text": "Tea" }]', "line 1: is not JSON"],
])("%s is refused with its own fault, and not as an unknown format", async (name, content, cause) => {
  const { memory } = await openEmbedded();
  await expect(memory.import(join(folderOf({ [name]: content }), name), ANA)).rejects.toMatchObject(
    failure("invalid", cause),
  );
});
