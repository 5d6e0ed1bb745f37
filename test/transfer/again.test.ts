import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { listed, openEmbedded, storeOn, ways } from "../support/stores.ts";
import { chatgpt, mem0 } from "./products.ts";
import { ANA, bytesOf, folderOf, rehearsed } from "./sources.ts";

/** A store, and a folder in which to save files and import them. */
async function open(files = {}) {
  const { memory, ana } = await openEmbedded();
  const dir = folderOf(files);
  function save(name, content) {
    writeFileSync(join(dir, name), bytesOf(content));
    return rehearsed(memory, join(dir, name));
  }
  const idOf = async (words) => (await ana.list()).memories.find(({ text }) => text.includes(words)).id;
  return { memory, ana, dir, save, idOf, texts: async () => (await listed(ana)).sort() };
}

describe.each(ways)("a source that is imported again under its name ($name)", ({ create }) => {
  test("replaces what was edited, forgets what is gone, and does both the other way round", async () => {
    const { memory, ana } = await storeOn(create());
    const save = (note) => rehearsed(memory, bytesOf(note), { ...ANA, name: "Ida.md" });
    const first = "- Lives in Oulu\n- Has a cat\n- Rows";
    await save(first);
    expect(await save("- Lives in Turku\n- Rows")).toEqual({ imported: 1, replaced: 1, forgotten: 1 });
    expect((await listed(ana)).sort()).toEqual(["Ida: Lives in Turku", "Ida: Rows"]);
    expect(await save(first)).toEqual({ imported: 1, replaced: 1, restored: 1 });
    expect((await listed(ana)).sort()).toEqual(["Ida: Has a cat", "Ida: Lives in Oulu", "Ida: Rows"]);
    const { revision } = await ana.verify();
    expect([await save(first), (await ana.verify()).revision]).toEqual([{}, revision]);
  });
});

test.each([
  ["2024-03-04.md", (city) => `Lives in ${city}`],
  ["notes.md", (city) => city],
  ["rows.csv", (city) => `text,date\nLives in ${city},2024-03-04`],
  ["keys.csv", (city) => `key,value\ncity,${city}`],
  ["mem0.json", (city) => [mem0(1, city)]],
])("%s has one current memory, however often it changes back", async (name, content) => {
  const { save, texts } = await open();
  for (const city of ["Oulu", "Turku", "Oulu", "Turku", "Oulu"]) {
    await save(name, content(city));
    expect(await save(name, content(city))).toEqual({});
    expect(await texts()).toEqual([expect.stringContaining(city)]);
  }
});

test.each([
  ["keys.csv", "key,value\ncity,Oulu\ncity,Turku"],
  ["dated.csv", "key,value,date\ncity,Turku,2024-01-01\ncity,Oulu,2020-01-01"],
  ["log.json", [mem0(1, "Oulu"), mem0(1, "Turku"), mem0(2, "Skis"), mem0(2, "Skis", { event: "DELETE" })]],
])("%s, which holds a history, is not lived through again", async (name, content) => {
  const { memory, dir, texts } = await open({ [name]: content });
  await memory.import(join(dir, name), ANA);
  expect([await rehearsed(memory, join(dir, name)), await texts()]).toEqual([{}, [expect.stringContaining("Turku")]]);
});

test("an older export under another name changes nothing back", async () => {
  const { save, texts } = await open();
  await save("january.json", [mem0(1, "Oulu")]);
  await save("february.json", [mem0(1, "Turku")]);
  expect([await save("january.json", [mem0(1, "Oulu")]), await texts()]).toEqual([{}, ["Turku"]]);
});

test.each(["", "Ida Berg.md"])(
  "a renamed note keeps its memories, and what was done to them here (%j)",
  async (name) => {
    const { memory, ana, dir, idOf, texts } = await open({
      "Ida.md": "- Rows\n- Skis\n- Smokes\n- Is in debt\n- Sails",
    });
    await memory.import(join(dir, name && "Ida.md"), ANA);
    const id = await idOf("Rows");
    await ana.revise(await idOf("Skis"), { text: "Skates" });
    await ana.forget(await idOf("Smokes"));
    await ana.erase(await idOf("debt"));
    rmSync(join(dir, "Ida.md"));
    writeFileSync(join(dir, "Ida Berg.md"), "- Rows\n- Skis\n- Smokes\n- Is in debt");
    expect(await rehearsed(memory, join(dir, name))).toEqual({ renamed: 1, forgotten: 1, kept: 2 });
    expect(await rehearsed(memory, join(dir, name))).toEqual({ kept: 2 });
    expect([await texts(), await idOf("Rows")]).toEqual([["Ida Berg: Rows", "Skates"], id]);
  },
);

test("a folder is followed when it moves, and when it loses a note", async () => {
  const { memory, dir, texts } = await open({ "a/Ida.md": "- Rows\n- Skis", "a/Jon.md": "- Sails" });
  await memory.import(join(dir, "a"), ANA);
  renameSync(join(dir, "a"), join(dir, "b"));
  writeFileSync(join(dir, "b/Ida.md"), "- Rows");
  expect(await rehearsed(memory, join(dir, "b"))).toEqual({ forgotten: 1 });
  rmSync(join(dir, "b/Jon.md"));
  expect([await rehearsed(memory, join(dir, "b")), await texts()]).toEqual([{ forgotten: 1 }, ["Ida: Rows"]]);
});

test("what was corrected or reinstated here stays, whatever the source does", async () => {
  const { ana, save, idOf, texts } = await open();
  await save("mem0.json", [mem0(1, "Skis"), mem0(2, "Rows"), mem0(3, "Sails")]);
  await ana.revise(await idOf("Skis"), { text: "Skis badly" });
  await ana.revise(await idOf("Rows"), { text: "Rows daily" });
  const sails = await idOf("Sails");
  expect(await save("mem0.json", [mem0(1, "Skates")])).toEqual({ forgotten: 1, kept: 2 });
  await ana.reinstate(sails);
  await save("mem0.json", [mem0(1, "Skates")]);
  expect(await texts()).toEqual(["Rows daily", "Sails", "Skis badly"]);
});

test("only its own source has a memory forgotten", async () => {
  const { memory, ana, save, texts } = await open();
  await ana.remember({ text: "Is Ana" });
  await save("a.csv", "text\nSkis\nRows");
  await save("b.csv", "text\nRows\nSails");
  const namesake = join(folderOf({ "a.csv": "text\nSkis\nCooks" }), "a.csv");
  expect(await rehearsed(memory, namesake)).toEqual({ imported: 1 });
  expect(await rehearsed(memory, bytesOf("text\nSails"))).toEqual({});
  expect(await save("a.csv", "text\nSkis")).toEqual({});
  expect(await texts()).toEqual(["Cooks", "Is Ana", "Rows", "Sails", "Skis"]);
  expect(await save("b.csv", "text\nSails")).toEqual({ forgotten: 1 });
});

test("one page of a list, or another owner's rows, take nothing from what the same file held", async () => {
  const { save } = await open();
  await save("page.json", { next: "2", results: [mem0(1, "Skis")] });
  expect(await save("page.json", { next: null, previous: "1", results: [mem0(2, "Rows")] })).toEqual({ imported: 1 });
  await save("dump.csv", "text,user\nSkis,al");
  expect(await save("dump.csv", "text,user\nRows,bo")).toEqual({ imported: 1 });
});

test("an owner who is gone from a file loses its memories", async () => {
  const { memory, save } = await open();
  await save("dump.csv", "text,user\nSkis,al\nRows,bo");
  expect(await save("dump.csv", "text,user\nRows,bo")).toEqual({ forgotten: 1 });
  expect([await listed(memory.space("ana:al")), await listed(memory.space("ana:bo"))]).toEqual([[], ["Rows"]]);
});

test("a chat loses a message that was deleted, and keeps those from before and after its export", async () => {
  const { save, texts } = await open();
  const chat = (...days) => days.map((day) => `${day}/03/2024, 09:15 - Bo: Day ${day}`).join("\n");
  await save("chat.txt", chat(13, 14, 15, 16));
  expect(await save("chat.txt", chat(14, 16, 17))).toEqual({ imported: 1, forgotten: 1 });
  expect(await save("chat.txt", chat(13, 14))).toEqual({});
  const another = "13/01/2020, 09:15 - Cy: Another chat\n13/01/2025, 09:15 - Cy: Bye";
  expect([await save("chat.txt", another), await save("chat.txt", another)]).toEqual([{ imported: 2 }, {}]);
  expect(await texts()).toEqual(["Another chat", "Bye", "Day 13", "Day 14", "Day 16", "Day 17"]);
});

const rows = (name, count) => Array.from({ length: count }, (_, n) => `${name} number ${n}`);
const table = (...texts) => ["text", ...texts].join("\n");
const EARLY = rows("Order", 20);

test.each([
  ["another table", "a.csv", table(...EARLY), table(...rows("Order", 70).slice(20))],
  ["a small part of the table", "a.csv", table(...EARLY), table(...EARLY.slice(12))],
  ["a later stretch of a log", "a.csv", table(...EARLY), table(...rows("Order", 70).slice(18))],
  ["the table, cut off", "a.csv", table(...EARLY), table(...EARLY.slice(0, 13), "Order num")],
  ["an empty list", "a.json", ["Skis"], []],
  ["a row that cannot be read", "a.csv", "text,date\nSkis,\nRows,", "text,date\nSkis,\nRows,soon"],
  ["another note", "a.md", EARLY.join("\n\n"), "Buy milk"],
])("a file that is now %s forgets nothing until it is told to", async (_, name, first, second) => {
  const { memory, dir, save, texts } = await open();
  await save(name, first);
  const held = await texts();
  for (const _ of [1, 2]) await save(name, second);
  expect(await texts()).toEqual(expect.arrayContaining(held));
  const again = (options) => memory.import(join(dir, name), { ...ANA, ...options });
  expect((await again()).warnings).toEqual([expect.stringMatching(/lacks \d+ of its memories in ana.*--missing/)]);
  expect((await again({ missing: "keep" })).warnings).toEqual([]);

  await again({ missing: "forget" });
  const fresh = await open();
  await fresh.save(name, second);
  expect(await texts()).toEqual(await fresh.texts());
});

test("large edits are followed: a note that is pruned or has a new heading, and a table with a new column", async () => {
  const { save } = await open();
  const note = (heading, lines) => [`# ${heading}`, ...lines].join("\n\n");
  await save("a.md", note("Old", EARLY));
  expect(await save("a.md", note("New", EARLY))).toEqual({ imported: 20, replaced: 20 });
  expect(await save("a.md", note("New", EARLY.slice(0, 2)))).toEqual({ forgotten: 18 });
  await save("a.csv", table(...EARLY));
  const priced = ["text,price", ...EARLY.map((it) => `${it},1`)];
  expect(await save("a.csv", priced.join("\n"))).toEqual({ imported: 20, replaced: 20 });
  expect(await save("a.csv", priced.toSpliced(3, 8).join("\n"))).toEqual({ forgotten: 8 });
});

test("each person's dump may pass through one file, again and again", async () => {
  const { memory, save } = await open();
  for (const user_id of ["al", "bob", "al", "bob"]) {
    const { forgotten } = await save("dump.json", [mem0(user_id.length, "Skis", { user_id })]);
    expect(forgotten).toBeUndefined();
  }
  expect(await save("dump.json", [mem0(9, "Rows", { user_id: "bob" })])).toEqual({ imported: 1, forgotten: 1 });
  expect(await listed(memory.space("ana:al"))).toEqual(["Skis"]);
});

test("a folder that is filled anew, or has lost most of its notes, forgets nothing", async () => {
  for (const left of [0, 2]) {
    const { memory, dir } = await open(Object.fromEntries(EARLY.map((text, n) => [`${n}.md`, text])));
    await memory.import(dir, ANA);
    for (let n = left; n < EARLY.length; n++) rmSync(join(dir, `${n}.md`));
    for (const [n, text] of rows("Bill", 30).entries()) writeFileSync(join(dir, `b${n}.md`), text);
    expect([await rehearsed(memory, dir), await rehearsed(memory, dir)]).toEqual([{ imported: 30 }, {}]);
  }
});

test("a note is not taken for one that was deleted because they share a line", async () => {
  const { dir, save } = await open();
  await save("Ida.md", "- Likes tea\n- Is diabetic");
  rmSync(join(dir, "Ida.md"));
  expect(await save("Jon.md", "- Likes tea\n- Rows")).toEqual({ imported: 2 });
});

test.each([
  ["its title changes too", "# Ida Aho\n\n- Skis\n- Rows", false],
  ["it moves to another folder", "# Ida\n\n- Skis\n- Rows", true],
])("a renamed note is not doubled when %s", async (_, note, isMoved) => {
  const { memory, dir, save, texts } = await open();
  await save("Ida.md", "# Ida\n\n- Skis\n- Rows");
  rmSync(join(dir, "Ida.md"));
  const path = join(isMoved ? folderOf({}) : dir, "Ida Aho.md");
  writeFileSync(path, note);
  await rehearsed(memory, path);
  expect(await texts()).toEqual([expect.stringMatching(/^Ida Aho.*Rows/), expect.stringMatching(/^Ida Aho.*Skis/)]);
});

test.each([
  ["MEMORY.md", "- Is ill\n- Is poor\n- Is sad", "## Now\n\n- Is ill\n- Is poor\n- Is sad"],
  ["t.csv", "id,text\n1,Is ill\n2,Is poor\n3,Is sad", "id,text\n2,Is ill\n3,Is poor\n4,Is sad"],
])("what was forgotten, erased or corrected stays so when all around it in %s changes", async (name, first, second) => {
  const { ana, save, idOf, texts } = await open();
  await save(name, first);
  await ana.forget(await idOf("ill"));
  await ana.erase(await idOf("poor"));
  await ana.revise(await idOf("sad"), { text: "Is glad" });
  expect([await save(name, second), await texts()]).toEqual([{ kept: 2 }, ["Is glad"]]);
});

test("a chat's last message is forgotten once the export shows that it was deleted", async () => {
  const { save, texts } = await open();
  const chat = (last) => `13/03/2024, 09:15 - Al: Hi\n13/03/2024, 09:16 - Bo: ${last}`;
  await save("chat.txt", chat("I am ill"));
  expect([await save("chat.txt", chat("This message was deleted")), await texts()]).toEqual([{ forgotten: 1 }, ["Hi"]]);
});

test("a dry run counts an item that the source has in two states as the real run does", async () => {
  const { save } = await open();
  const states = [
    mem0(1, "Skis"),
    mem0(2, "Rows"),
    mem0(1, "Sails"),
    mem0(2, "Rows"),
    mem0(1, "Sails", { deleted: true }),
  ];
  expect(await save("log.json", states)).toEqual({ imported: 3, replaced: 1, forgotten: 1 });
});

test("a chat that is now marked not to be remembered is forgotten, with the facts that were drawn from it", async () => {
  const { memory, ana, idOf, texts } = await open();
  await memory.import(bytesOf([chatgpt()]), ANA);
  await ana.remember({ text: "Wants sticks", derivedFrom: [await idOf("Which sticks?")] });
  const marked = bytesOf([{ ...chatgpt(), is_do_not_remember: true }]);
  expect([await rehearsed(memory, marked), await texts()]).toEqual([{ forgotten: 4 }, ["I teach drums"]]);
  expect(await rehearsed(memory, bytesOf([chatgpt()]))).toEqual({});
  expect(await rehearsed(memory, marked, { ...ANA, includeWithheld: true })).toEqual({ restored: 4 });
  expect(await texts()).toContain("Wants sticks");
});

/** A ChatGPT conversation of one day. Each message is a user's, or else one to the memory tool. */
function conversation(day, ...messages) {
  const nodes = messages.map(([recipient, text], n) => {
    const author = { role: recipient === "bio" ? "assistant" : "user" };
    const content = { content_type: "text", parts: [text] };
    const message = { id: `m${n}`, author, recipient, content, create_time: 1_740_000_000 + day * 86_400 + n };
    return [`m${n}`, { parent: `m${n - 1}`, message }];
  });
  return { id: `c${day}`, current_node: nodes.at(-1)[0], mapping: Object.fromEntries(nodes) };
}

test.each([
  ["bio", "Forget that the user is planning to resign."],
  ["bio", "The user no longer wants me to remember that they are planning to resign."],
  ["all", "Please forget that I am planning to resign."],
])("a request to %s in a later chat takes a saved memory, in one export or in two", async (...request) => {
  const saving = conversation(1, ["bio", "The user is planning to resign."], ["bio", "The user is planning a trip."]);
  const asking = conversation(2, request);
  for (const exports of [[[asking, saving]], [[saving], [asking]]]) {
    const { memory, texts } = await open();
    for (const it of [...exports, ...exports]) await memory.import(bytesOf(it), ANA);
    expect(await texts()).toEqual(["The user is planning a trip."]);
  }
});

test("an order to forget takes the turns that led to the memory and to the order, in one export or in two", async () => {
  const saving = conversation(
    1,
    ["all", "I like tea"],
    ["all", "Friday is when I hand in my notice"],
    ["bio", "The user is planning to resign."],
    ["all", "I like rye"],
  );
  const asking = conversation(
    2,
    ["all", "Scrap the notice thing"],
    ["bio", "Forget that the user is planning to resign."],
  );
  for (const [exports, counts] of [
    [[[asking, saving]], [2, 0]],
    [
      [[saving], [asking]],
      [0, 3, 0, 0],
    ],
  ]) {
    const { memory, texts } = await open();
    const forgotten = [];
    for (const it of [...exports, ...exports]) forgotten.push((await rehearsed(memory, bytesOf(it))).forgotten ?? 0);
    expect(forgotten).toEqual(counts);
    expect(await texts()).toEqual(["I like rye", "I like tea"]);
  }
});

test("an order to forget is understood in the chat's language", async () => {
  const { memory, texts } = await open();
  const chat = conversation(
    1,
    ["bio", "El usuario planea renunciar."],
    ["bio", "Olvidar que el usuario planea renunciar."],
  );
  await memory.import(bytesOf(chat), ANA);
  expect(await texts()).toEqual([]);
});

test("a memory that was saved again after an order to forget it stays", async () => {
  const { memory, texts } = await open();
  const chat = conversation(1, ["bio", "Forget that the user is vegan."], ["bio", "The user is vegan."]);
  await memory.import(bytesOf(chat), ANA);
  expect(await texts()).toEqual(["The user is vegan."]);
});
