import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listed, openEmbedded } from "../support/stores.ts";
import { ANA, folderOf } from "./sources.ts";

async function read(files, options = {}) {
  const { memory, ana } = await openEmbedded();
  const report = await memory.import(folderOf(files), { ...ANA, ...options });
  return { report, texts: await listed(ana), memories: (await ana.list()).memories };
}

test("a folder of Markdown gives a memory for each item, with its heading and its day, and no link is followed", async () => {
  const dir = folderOf({
    "MEMORY.md":
      "# Memory\n<!-- short -->\n## Habits\n- Wakes at six,\n  mostly\n  - Not on Sundays\n- [Tests](tests.md) — how\n\nRun:\n\n```sh\n# all\nmake\n```",
    "tests.md": "---\ntype: feedback\n---\nUse a real database.",
    "memory/2024-03-14-notes.md": "\ufeff* Fixed the gate\r\n1. Fed the hens\r\n",
    ".git/x.md": "- Hidden",
    "main.py": "# comment",
  });
  symlinkSync(join(folderOf({ "x.md": "- Outside" }), "x.md"), join(dir, "link.md"));
  const { memory, ana } = await openEmbedded();
  expect(await memory.import(dir, ANA)).toMatchObject({ imported: 5, skipped: 5 });
  expect((await ana.list()).memories).toMatchObject([
    { text: "Habits: Wakes at six, mostly\n- Not on Sundays", metadata: { headings: ["Memory", "Habits"] } },
    { text: "Habits:\nRun:\n```sh\n# all\nmake\n```" },
    { text: "Fixed the gate", validFrom: "2024-03-14T00:00:00.000Z" },
    { text: "Fed the hens" },
    { text: "tests: Use a real database.", metadata: { type: "feedback" } },
  ]);
});

test("a long heading or long front matter is kept once, and not in every memory under it", async () => {
  const long = "word ".repeat(300).trim();
  const { memory, ana } = await openEmbedded();
  await memory.import(folderOf({ "notes.md": `---\nabout: ${long}\n---\n${long}\n---\n- Tea\n- Rowing` }), ANA);
  expect((await ana.list()).memories.map(({ text, metadata }) => [text, metadata])).toEqual([
    [long, { about: long }],
    ["Tea", undefined],
    ["Rowing", undefined],
  ]);
});

test.each([
  [
    "# Crew\n## Ida\n### Fears\n- Heights\n## Jon\n### Fears\n- Heights",
    ["Crew > Ida > Fears: Heights", "Crew > Jon > Fears: Heights"],
  ],
  [
    "# Dog\nMust not eat:\n\n- Grapes\n- Onions\n\nLoves:\n- Carrots",
    ["Dog > Must not eat: Grapes", "Dog > Must not eat: Onions", "Dog > Loves: Carrots"],
  ],
  ["**Avoid:**\n- Stairs\n\nShe is ninety.", ["Avoid: Stairs", "She is ninety."]],
  ["She is ill. Never give her\n1. Nuts", ["She is ill. Never give her", "Never give her: Nuts"]],
  ["Keep these from her.\n- Nuts", ["Keep these from her.", "Keep these from her: Nuts"]],
  ["It rained.\n- Bought nuts", ["It rained.", "Bought nuts"]],
  ["禁止：\n- 花生", ["禁止: 花生"]],
  ["- Avoid:\n  - Nuts", ["Avoid:\n- Nuts"]],
  ["- Ida\n\t- Avoid\n\t\t- Nuts\n\t- Rows", ["Ida\n- Avoid\n  - Nuts\n- Rows"]],
  ["Never give, says Dr. Aho:\n- Nuts", ["Never give, says Dr. Aho: Nuts"]],
  ["Never give:\n\nCodeine\n\nShe rows.", ["Never give: Codeine", "She rows."]],
  ["Guests:\n\nPlace: Oulu", ["Guests:", "Place: Oulu"]],
  ["Never give:\n- Nuts\n\n---\n\n- Rows", ["Never give: Nuts", "Rows"]],
  ["Rows\n\n%%\n\n# Draft\n\nSkis\n\n%%\n\nSails", ["Rows", "Sails"]],
  ['See \ue200entity\ue202["city","Oulu"]\ue201.', ["See Oulu."]],
  [
    "- Met [[People/Ida|Ida]] at [[The Mill]] ^a1b2c3\n- ![[map.png]]\n- Quote `[[this]]` %%draft%%",
    ["Met Ida at The Mill", "Quote `[[this]]`"],
  ],
])("each fact of %j stands by itself", async (note, texts) => {
  expect((await read({ "notes.md": note })).texts).toEqual(texts);
});

test("a Logseq graph gives its words, without its settings, queries and earlier copies", async () => {
  const id = "65a1b2c3-0000-4000-8000-000000000000";
  const page = [
    "type:: [[Person]]\ntown:: Oulu\n",
    `- Rows ((${id}))\n  id:: ${id}\n  :LOGBOOK:\n  CLOCK: [2024-03-04 Mon 09:00]\n  :END:`,
    "- #+BEGIN_QUERY\n  {:title 1\n\n  :query 2}\n  #+END_QUERY",
    "- {{query (todo now)}}\n- ![image.png](../assets/image.png){:height 20, :width 30}",
    "- ## Never give\n- Codeine\n- ## Loves\n  collapsed:: true\n\t- {{cloze Tea}}\n- Skis\n- ## Is ninety",
  ];
  const { texts, report } = await read({
    "pages/crew___Ida %22Oar%22.md": page.join("\n"),
    "logseq/bak/pages/Ida/2024-01-01T10_00_00.000Z.Desktop.md": "- Smokes",
  });
  expect(texts.map((it) => it.replace('crew/Ida "Oar"', "Ida"))).toEqual([
    "Ida: type: Person\ntown: Oulu",
    "Ida: Rows",
    "Ida > Never give: Codeine",
    "Ida > Loves:\n- Tea",
    "Ida: Skis",
    "Ida: Is ninety",
  ]);
  expect(report.reasons).toMatchObject([
    { why: "an earlier copy of a Logseq page", count: 1 },
    { why: "an embedded file, a comment or a query", count: 5 },
  ]);
});

test("a template's placeholders are no properties", async () => {
  expect((await read({ "Trip.md": "---\ncreated: {{date}}\nkind: trip\n---\n" })).texts).toEqual(["Trip: kind: trip"]);
});

test("a fact names its note once, and its folder too if another note has that name", async () => {
  const { texts } = await read({
    "Ida Berg.md": "- Rows",
    "jon-aho.md": "# Jon Aho\n- Rows",
    "k/profile.md": "- Rows",
    "l/profile.md": "- Rows",
    "The Mill.md": "---\ntown: Oulu\nfloors: 3\n---\n",
  });
  expect(texts).toEqual([
    "Ida Berg: Rows",
    "Jon Aho: Rows",
    "k > profile: Rows",
    "l > profile: Rows",
    "The Mill: town: Oulu; floors: 3",
  ]);
});

test.each([
  ["notes.md", "## March 4, 2024\n- Rowed", "Rowed"],
  ["notes.md", "## Monday, 4th March 2024\n- Rowed", "Rowed"],
  ["notes.md", "## 04.03.2024\n- Rowed", "Rowed"],
  ["notes.md", "## 2024年3月4日\n- Rowed", "Rowed"],
  ["notes.md", "## 03/04/2024\n- Rowed\n## 03/25/2024\n- Slept", "Rowed"],
  ["notes.md", "## Regatta, 4 Mar 2024\n- Rowed", "Regatta, 4 Mar 2024: Rowed"],
  ["2020_01_01.md", "---\ncreated: 2024-03-04 09:30\n---\nRowed", "Rowed"],
  ["notes.md", "---\ndate: 2020-01-01\n---\n## 2024-03-04\nRowed", "Rowed"],
  ["2024_03_04.md", "- Rowed", "Rowed"],
])("the nearest date of %s, %j, dates its fact", async (name, note, text) => {
  expect((await read({ [name]: note })).memories[0]).toMatchObject({ text, validFrom: "2024-03-04T00:00:00.000Z" });
});

test("a date that is ambiguous or still to come stays in the text, and dates nothing", async () => {
  const files = { "notes.md": "## 03/04/2024\n- Rowed\n## 2999-01-01\n- Retire" };
  const { report, memories } = await read(files);
  expect(report.warnings).toEqual([expect.stringMatching(/"03\/04\/2024" is ambiguous.*--date-order/)]);
  expect(memories.map((it) => [it.text, it.validFrom === it.recordedAt])).toEqual([
    ["03/04/2024: Rowed", true],
    ["2999-01-01: Retire", true],
  ]);
  expect((await read(files, { dateOrder: "dmy" })).memories[0].validFrom).toBe("2024-04-03T00:00:00.000Z");
});
