import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, finished, startNode, startScript } from "../support/processes.ts";
import { failure, openEmbedded } from "../support/stores.ts";

/** Runs a call in a process with a small heap, where `file` holds the text. Gives its result, or its error. */
async function inSmallHeap(name, text, call) {
  const file = join(temporaryFolder(), name);
  writeFileSync(file, text);
  const script = `const file = ${JSON.stringify(file)}; const { readFileSync } = await import("node:fs");
    console.log(JSON.stringify(await ${call}.catch(({ code, message }) => ({ code, message })))); await memory.close();`;
  const { stdout, code } = await finished(
    startScript(temporaryFolder(), script, { NODE_OPTIONS: "--max-old-space-size=256" }),
  );
  expect(code).toBe(0);
  return JSON.parse(stdout);
}
const IMPORT = `memory.import(file, { space: "ana", dryRun: true })`;
const tooLarge = (words) => ({ code: "too_large", message: expect.stringContaining(words) });

describe("Markdown", () => {
  const table = (rows) => `${"|a".repeat(50)}|\n${"|-".repeat(50)}|\n${`${"|".repeat(51)}\n`.repeat(rows)}`;

  test("a table of a million cells is imported in a small heap", async () => {
    expect(await inSmallHeap("a.md", table(20_000), IMPORT)).toMatchObject({ imported: 21 });
  });

  test("a document that is such a table is added in a small heap", async () => {
    const call = `ana.addDocument({ name: "a", text: readFileSync(file, "utf8") })`;
    expect((await inSmallHeap("a.md", table(19_000), call)).added.length).toBeGreaterThan(0);
  });

  test("large metadata is not copied into thousands of chunks", async () => {
    const text = Array.from({ length: 5_000 }, (_, index) => `# ${index}\na\n`).join("");
    const call = `ana.addDocument({ name: "a", text: readFileSync(file, "utf8"), metadata: { a: "a ".repeat(1e5) } })`;
    expect(await inSmallHeap("a.md", text, call)).toEqual(tooLarge("less metadata"));
  });

  test.each([
    [
      "rows that are padded to a great width",
      `${"|a".repeat(256)}|\n${"|-".repeat(256)}|\n${"a\n".repeat(250)}\n`.repeat(200),
    ],
    ["lines that continue a deep quotation", `${">".repeat(90)}a\n${"a\n".repeat(200_000)}`],
    ["quotations that each read to the end", "> # a\nb\n".repeat(5_000)],
  ])("%s are refused before they take the process", async (_, text) => {
    expect(await inSmallHeap("a.md", text, IMPORT)).toEqual(tooLarge("the Markdown up to here has too many"));
  });

  test("a file may have 500,000 lines and no more", async () => {
    expect(await inSmallHeap("a.md", `a${"\n".repeat(499_999)}b\n`, IMPORT)).toMatchObject({ imported: 2 });
    expect(await inSmallHeap("a.md", `a${"\n".repeat(500_000)}b\n`, IMPORT)).toEqual(tooLarge("500000 lines"));
  });
});

test("a CSV row of endless empty cells is refused in a small heap, and one that a spreadsheet padded is read", async () => {
  const padded = (cells) => `text,tags\na${",".repeat(cells)}\n`;
  expect((await inSmallHeap("a.csv", padded(40_000_000), IMPORT)).message).toContain("Max Record Size");
  expect(await inSmallHeap("a.csv", padded(16_384), IMPORT)).toMatchObject({ imported: 1 });
});

describe("JSON", () => {
  const objects = (count) => `[${"{},".repeat(count)}{}]`;
  const fields = Array.from({ length: 100_000 }, (_, index) => `"k${index}":0`);

  test.each([
    ["small values", () => `{"text":"a","x":${objects(8_000_000)}}`, "2000000 values"],
    ["small values inside a string", () => JSON.stringify(`{"text":"a","x":${objects(8_000_000)}}`), "2000000 values"],
    ["digits", () => `{"text":"a","x":${"1".repeat(51_000_000)}}`, "50000000 characters"],
    ["fields", () => `{"text":"a",${fields}}`, "100000 fields"],
    [
      "values between its lists of records",
      () => `{${[1, 2, 3].map((name) => `"items":[{"text":"a"}],"x${name}":${objects(900_000)}`)}}`,
      "2000000 values",
    ],
  ])("a record of too many %s is refused in a small heap", async (_, text, limit) => {
    expect(await inSmallHeap("a.json", text(), IMPORT)).toEqual(tooLarge(limit));
  });

  test("a record with a million entries of the wrong form is passed over in a small heap", async () => {
    const text = `{"uuid":"u","name":"n","chat_messages":[${"0,".repeat(1_000_000)}0]}`;
    expect((await inSmallHeap("a.json", text, IMPORT)).message).toContain("its format is not recognised");
  });

  test("the records of a list do not count together", async () => {
    const record = (_, index) => `{"text":"Fact ${index}","x":[${"0,".repeat(100_000)}0]}`;
    const text = `{"items":[${Array.from({ length: 25 }, record)}]}`;
    expect(await inSmallHeap("a.json", text, IMPORT)).toMatchObject({ imported: 25 });
  });

  test("large rows do not pile up behind an ambiguous date", async () => {
    const text = `{"text":"a","date":"03/04/2025","x":${objects(80_000)}}\n`.repeat(80);
    expect((await inSmallHeap("a.jsonl", text, IMPORT)).message).toContain("set dateOrder");
  });
});

test.each(["\u0316\u0301", "\u05b0\u0591", "\uff9e\u0316"])(
  "a long run of the marks %j is normalised in short pieces, and the words beside it are found",
  async (marks) => {
    const { ana } = await openEmbedded();
    const normalize = vi.spyOn(String.prototype, "normalize");
    onTestFinished(() => normalize.mockRestore());
    await ana.observe({ messages: [{ role: "user", content: `Café a${marks.repeat(5_000)} crème` }] });
    expect((await ana.recall("cafe creme")).hits).toHaveLength(1);
    expect(Math.max(...normalize.mock.contexts.map(({ length }) => length))).toBeLessThan(1_000);
  },
);

test("a number over its limit is too large, and one that is otherwise wrong is invalid", async () => {
  const { ana } = await openEmbedded();
  for (const [field, call] of [
    ["maxTokens", () => ana.context("a", { maxTokens: 200_001 })],
    ["maxTokens", () => ana.context("a", { maxTokens: 1e20 })],
    ["maxTokens", () => ana.turns("a", { maxTokens: 200_001 })],
    ["maxChars", () => ana.profile({ maxChars: 1_000_001 })],
    ["depth", () => ana.related("a", { depth: 11 })],
    ["limit", () => ana.list({ limit: 10_001 })],
    ["limit", () => ana.recall("a", { limit: 1_001 })],
  ]) {
    await expect(call()).rejects.toMatchObject(failure("too_large", field));
  }
  await expect(ana.remember({ text: "a", importance: 1.5 })).rejects.toMatchObject(failure("invalid", "importance"));
  await expect(ana.remember({ text: "a" }, { expectedRevision: 1e20 })).rejects.toMatchObject(failure("invalid"));
  await expect(ana.list({ limit: 0 })).rejects.toMatchObject(failure("invalid", "limit"));
});

describe("an answer of more than 64 MiB", () => {
  // Each counts as 2.2 MB.
  const large = (index) => ({ index, zeros: Array(120_000).fill(0) });
  const all = Array.from({ length: 35 }, (_, index) => index);

  async function pagesOf(read) {
    const pages = [await read(undefined)];
    while (pages.at(-1).cursor) pages.push(await read(pages.at(-1).cursor));
    expect(pages.length).toBeGreaterThan(1);
    return pages;
  }

  async function withTurns() {
    const store = await openEmbedded();
    const ids = [];
    for (const index of all) {
      const turn = { kind: "episodic", session: "s", text: `Turn ${index}`, metadata: large(index) };
      ids.push((await store.ana.remember(turn)).id);
    }
    return { ...store, ids };
  }
  const indexes = (memories) => memories.map(({ metadata }) => metadata.index);

  test("is refused by history, unless that is asked for in pages", async () => {
    const { ana } = await openEmbedded();
    for (const index of all) await ana.saveCheckpoint("k", large(index));
    await expect(ana.history({ key: "k" })).rejects.toMatchObject(failure("too_large", "give a limit"));
    const pages = await pagesOf((cursor) => ana.history({ key: "k" }, { limit: 10_000, cursor }));
    expect(pages.flatMap(({ changes }) => changes.map(({ memory }) => memory.value.index))).toEqual(all);
  });

  test("comes in pages from list, conversation and diff, and is refused where there are none", async () => {
    const { ana, ids } = await withTurns();
    const lists = await pagesOf((cursor) => ana.list({ cursor }));
    expect(indexes(lists.flatMap(({ memories }) => memories))).toEqual(all);
    const talks = await pagesOf((cursor) => ana.conversation("s", { cursor }));
    expect(indexes(talks.flatMap(({ turns }) => turns.map(({ memory }) => memory)))).toEqual(all);
    const diffs = await pagesOf((cursor) => ana.diff({ from: 0, limit: 100, cursor }));
    expect(indexes(diffs.reverse().flatMap(({ added }) => added))).toEqual(all);

    await expect(ana.diff({ from: 0 })).rejects.toMatchObject(failure("too_large", "give a limit"));
    for (const read of [() => ana.recall("turn", { limit: 100 }), () => ana.turns("s", { limit: 100 })]) {
      await expect(read()).rejects.toMatchObject(failure("too_large", "ask for fewer"));
    }
    await expect(ana.inspect(ids)).rejects.toMatchObject(failure("too_large", "fewer ids"));
    await expect(ana.inspect(all.map(() => ids[0]))).rejects.toMatchObject(failure("too_large", "fewer ids"));
  });

  test("ends a conversation's page early if the facts of its turns are what is large", async () => {
    const { ana } = await openEmbedded();
    const messages = all.map((index) => ({ role: "user", content: `Turn ${index}` }));
    const { results } = await ana.observe({ session: "s", messages });
    await ana.remember({ text: "A fact", metadata: large(0), derivedFrom: results.map(({ id }) => id) });
    const pages = await pagesOf((cursor) => ana.conversation("s", { cursor }));
    expect(pages.flatMap(({ turns }) => turns.map(({ facts }) => facts.length))).toEqual(all.map(() => 1));
  });

  test("is printed whole by the command line", async () => {
    const { ana, ids, dir } = await withTurns();
    await ana.forget(ids[0]);
    const run = async (...args) => (await finished(startNode([CLI, ...args, "--dir", dir]))).stdout;
    const diff = JSON.parse(await run("diff", "ana", "--from", "1", "--status", "all", "--json"));
    expect([indexes(diff.removed), indexes(diff.added)]).toEqual([[0], all.slice(1)]);
    expect(diff).toMatchObject({ changed: [], hidden: [], states: { [ids[0]]: "forgotten" }, truncated: false });
    const lines = (await run("diff", "ana", "--from", "1")).trim().split("\n");
    expect(lines.map((line) => line[0] + line.match(/Turn (\d+)/)[1])).toEqual(all.map((it) => (it ? `+${it}` : "-0")));
    expect(indexes(JSON.parse(await run("inspect", "ana", ...ids, "--json")).memories.map((it) => it.memory))).toEqual(
      all,
    );
  });
});
