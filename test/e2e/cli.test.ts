import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sql } from "../faults/folders.ts";
import { CLI, finished, startNode } from "../support/processes.ts";
import { shell } from "../support/shell.ts";
import { FILLER } from "../support/turns.ts";

test("a memory's whole life, from the command line", async () => {
  const { out, json } = shell();
  expect(await out("remember", "ana", "Lives in Paris", "--key", "city", "--valid-from", "2020-01-01")).toMatch(
    /^created \w+ \(version 1, revision 1\)\n$/,
  );
  const { id } = await json(
    "remember",
    "ana",
    "Lives in Berlin",
    "--key",
    "city",
    "--tag",
    "a",
    "--tag",
    "b",
    "--actor",
    "bot",
    "--reason",
    "moved",
  );
  expect(await json("revise", "ana", id, "Lives in Bern", "--expected-version", "1")).toMatchObject({ version: 2 });
  expect(await json("get", "ana", "--key", "city")).toMatchObject({ id, text: "Lives in Bern", tags: ["a", "b"] });
  expect(await out("recall", "ana", "where does she live?", "--as-of", "1")).toMatch(
    /^[\d.]+ .* 2020-01-01 {2}\[city\] Lives in Paris\n$/,
  );
  expect(await out("history", "ana", "--key", "city")).toMatch(
    /Paris\n.*Berlin {2}-- by bot: moved\n.*revised.*Bern\n$/,
  );
  expect(await out("diff", "ana", "--from", "1")).toMatch(/^- .*Paris\n\+ .*Bern\n$/);
  await out("forget", "ana", id);
  expect(await out("list", "ana")).toBe("No memories.\n");
  await out("reinstate", "ana", id);
  expect(await out("erase", "ana", id)).toBe("erased 1 memory (revision 6)\n");
  expect(await out("events", "ana", "--after", "1")).toMatch(/^(r\d .*\(erased\).*\n){4}r6 .* erased .*\n$/);
  expect(await json("rebuild")).toMatchObject({ spaces: [{ space: "ana", revision: 6, memories: { lag: 0 } }] });
  expect(await json("erase", "ana", "--all")).toMatchObject({ erased: 1 });
});

test("list is never cut short, and --json prints what the library returns", async () => {
  const { out, json, library } = shell();
  const { ana } = await library();
  for (const batch of [0, 1, 2]) {
    await ana.rememberMany(Array.from({ length: 700 }, (_, index) => ({ text: `note ${batch} ${index}` })));
  }
  expect((await out("list", "ana")).split("\n")).toHaveLength(2101);
  expect(await json("list", "ana")).toMatchObject({ memories: { length: 2100 }, snapshot: { revision: 2100 } });
  expect(await json("list", "ana", "--as-of", "1")).toEqual(await ana.list({ asOf: 1, limit: 1000 }));
  expect(await json("list", "bo")).toMatchObject({ memories: [] });
  expect(await json("recall", "ana", "note 7", "--as-of", "700", "--limit", "3")).toEqual(
    await ana.recall("note 7", { asOf: 700, limit: 3 }),
  );
});

test("recall explains itself, builds a context and leaves a trace", async () => {
  const { run, out, json, library } = shell();
  const { memory, ana } = await library();
  const { id } = await ana.remember({ key: "city", text: "Lives in Paris" });
  await memory.space("docs").remember({ relation: { subject: "Paris", predicate: "is_in", object: "France" } });
  expect(await out("recall", "ana", "Paris", "--also", "docs", "--why")).toMatch(
    / {2}ana {2}.*Paris\n += keywords [\d.]+ \+ importance .*\n.* {2}docs {2}.*France/,
  );
  expect(await out("recall", "ana", "Paris", "--why", "--min-relevance", "0.9")).toContain("; relevance 1.00");
  expect(await out("recall", "ana", "Paris metro map", "--min-relevance", "0.9")).toBe("Nothing found.\n");
  await memory.space("long").remember({ text: `${FILLER} A tent. ${FILLER}` });
  expect(await out("recall", "long", "tent")).toMatch(/^.{0,50}….{0,640}A tent.{0,640}…\n$/);
  expect(await out("profile", "ana")).toBe("- city: Lives in Paris\n");
  expect(await out("context", "ana", "Paris")).toBe(`${(await ana.context("Paris")).text}\n`);
  expect(await json("related", "docs", "france")).toMatchObject({ entities: [{ name: "Paris", depth: 1 }] });
  const [, trace] = (await run("recall", "ana", "Paris", "--trace")).stderr.match(/trace (\w+)/);
  await out("mark-used", "ana", id, "--trace", trace);
  expect(await out("trace", "ana", trace)).toMatch(/recall: Paris\nused .*Lives in Paris\n$/);
  expect(await out("usage", "ana", id)).toMatch(/^r2 .* retrieved .*\nr3 .* used /);
  const trip = await ana.remember({ text: "Once changed trains in Paris on the way south" });
  const { trace: short } = await ana.recall("Paris", { limit: 1, trace: true });
  expect(await out("explain", "ana", short, trip.id)).toMatch(
    /^outranked: .*\nthis .*trains.*\nrival .*Lives in Paris\n.*\nkeywords +[\d.]+ +[\d.]+\n/,
  );
});

test("events shows many spaces, and resumes after a position", async () => {
  const { out, run, library } = shell();
  const { memory } = await library();
  for (const space of ["acme:ana", "other", "acme:bo"]) await memory.space(space).remember({ text: "Likes tea" });
  const [first] = (await out("events", "--prefix", "acme", "--json")).trim().split("\n").map(JSON.parse);
  expect(await out("events", "--prefix", "acme", "--after", first.position)).toMatch(
    /^\S+ {2}acme:bo {2}r1 .* Likes tea\n$/,
  );
  expect(await run("events", "acme:ana", "--prefix", "acme")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("prefix"),
  });
});

test("activity counts events, a diff says when it is cut short, and status takes a prefix or a space", async () => {
  const { run, out, json, library } = shell();
  const { memory, ana } = await library();
  await ana.rememberMany([{ text: "one" }, { text: "two" }]);
  await ana.remember({ text: "three" });
  await memory.space("ana:work").remember({ text: "four" });
  await memory.space("bo").remember({ text: "five" });
  const [activity, snapshot, diff, status, under, earlier] = await Promise.all([
    out("activity", "ana", "--periods", "1"),
    out("snapshot", "ana", "--as-of", "1"),
    run("diff", "ana", "--from", "0", "--limit", "1"),
    json("status", "--space", "ana"),
    json("verify", "--prefix", "ana"),
    json("verify", "--space", "ana", "--as-of", "2"),
  ]);
  expect(activity).toMatch(/^\S+ to \S+ {2}3 events\n$/);
  expect(snapshot).toMatch(/^revision 2 at \S+Z\n$/);
  expect(diff).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^\+ .*three\n$/),
    stderr: expect.stringMatching(/^annalist: there are more; raise --limit\nannalist: .* add --cursor \S+\n$/),
  });
  expect(status.spaces).toMatchObject([{ space: "ana" }]);
  expect(under.spaces).toMatchObject([{ space: "ana" }, { space: "ana:work" }]);
  expect(earlier.spaces).toMatchObject([{ ok: true, revision: 2 }]);
});

test("a turn takes tags, a fact a speaker, and a context filters", async () => {
  const { out, json } = shell();
  await out("observe", "ana", "I like tea", "--session", "s", "--tag", "drink");
  await out("remember", "ana", "Grows tea", "--kind", "knowledge", "--speaker", "Ana");
  expect((await json("context", "ana", "tea", "--tag", "drink")).memories).toMatchObject([{ text: "I like tea" }]);
});

test("an outdated turn is printed with its cause, and a request to forget does not count itself", async () => {
  const { out, library } = shell();
  const { ana } = await library();
  const messages = ["I live in Paris. I take warfarin. I am vegan.", "I moved to Berlin."].map((text) => ({ text }));
  const [turn, moved] = (await ana.observe({ session: "s", messages })).results;
  expect(await out("observe", "ana", "Forget that I own a boat.")).toContain(
    "forget took only its own words; something that it names was not found;",
  );
  expect(await out("observe", "ana", "Forget that I take warfarin.")).toContain("forget shortened 1 turn;");

  const marked = `[OUTDATED: I live in Paris.] […] I am vegan.  (partly outdated by ${moved.id})`;
  expect(await out("recall", "ana", "Paris")).toContain(marked);
  expect(await out("conversation", "ana", "s")).toContain(marked);
  const inspected = await out("inspect", "ana", turn.id, "--marks");
  for (const words of [marked, "forgotten passage: I take warfarin."]) expect(inspected).toContain(words);
});

test("a turn is shown on the day its speaker had, in any zone", async () => {
  const { out } = shell({ TZ: "Asia/Tokyo" });
  await out("observe", "ana", "I ran today", "--session", "s", "--speaker", "Ana", "--at", "2026-06-01T21:00-05:00");
  expect(await out("list", "ana", "--valid-at", "2027-01-01")).toContain("2026-06-01  Ana: I ran today");
});

test("stored text cannot drive the terminal or forge a line, and --json brings it back unchanged", async () => {
  const { out, library } = shell();
  const text = "\x1b[2J\x1b]0;title\x07\x9b1m\u202e\r\nr9 forged";
  const { id } = await (await library()).ana.remember({ text }, { reason: text });
  for (const args of [
    ["list", "ana"],
    ["recall", "ana", "forged"],
    ["history", "ana", id],
    ["events", "ana"],
    ["get", "ana", id, "--json"],
  ]) {
    const printed = await out(...args);
    expect(printed).toMatch(/^[ -~]+\n$/);
    if (args.includes("--json")) expect(JSON.parse(printed).text).toBe(text);
  }
});

test("an archive goes out, verifies and comes in, through files and through pipes", async () => {
  const { cwd, run, out, json, library } = shell();
  const { ana } = await library();
  const { results } = await ana.rememberMany([{ text: "one" }, { text: "two" }]);
  await out("export", "--out", "all.jsonl");
  expect(await run("export", "--out", "all.jsonl")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("--force"),
  });
  const archive = await out("export", "ana", "--out", "-");
  expect(archive).toBe(readFileSync(join(cwd, "all.jsonl"), "utf8"));
  expect(await json("import", "all.jsonl", "--dir", "copy")).toMatchObject({ spaces: 1, imported: 2, skipped: 0 });
  expect(await finished(startNode([CLI, "import", "-"], { cwd }), archive)).toMatchObject({
    stdout: "imported 0 events in 1 space (archive)\nskipped 2: it is there already\n",
  });
  expect(await json("verify", "all.jsonl")).toEqual(await json("verify", "--dir", "copy"));

  writeFileSync(join(cwd, "cut.jsonl"), archive.slice(0, -200));
  expect(await run("verify", "cut.jsonl")).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/^annalist: corrupt: line 4: .*\n$/),
  });

  await ana.erase(results[0].id);
  await out("export", "ana", "--as-of", "2", "--out", "past.jsonl");
  expect(await out("verify", "past.jsonl")).toContain("1 memory without content, as is normal after a later erasure");
});

test("a damaged log fails verify and export, and leaves no file that could pass for whole", async () => {
  const { cwd, run, out } = shell();
  await out("remember", "ana", "one", "--actor", "bot");
  sql(cwd, ".annalist/log.db", "UPDATE events SET clear = json_set(clear, '$.actor', 'eve')");
  expect(await run("verify")).toMatchObject({
    code: 5,
    stdout: expect.stringMatching(/^FAILED {2}ana .*event 1 was changed/),
  });
  expect(await run("export", "--out", "all.jsonl")).toMatchObject({ code: 5 });
  expect(readdirSync(cwd)).toEqual([".annalist", "all.jsonl.partial"]);
});

test.each([
  [["remembr"], 2, "Did you mean remember?"],
  [["recall", "ana"], 2, "missing required argument 'query'"],
  [["recall", "ana", "tea", "--limit", "many"], 2, "must be a number"],
  [["list", "ana", "--as-of", "2024-06-01T09:30"], 2, "asOf: must be"],
  [["remember", "ana", "two", "words"], 2, "too many arguments"],
  [["erase", "ana"], 2, "--all"],
  [["forget", "ana", "nothing"], 3, 'no memory "nothing"'],
  [["import", "absent.jsonl"], 3, "absent.jsonl"],
  [["verify", "--dir", "mistyped"], 3, "there is no store in mistyped"],
])("annalist %j exits with %i and one clear line", async (args, code, message) => {
  const result = await shell().run(...args);
  expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(/^annalist: \w+: .*\n$/) });
  expect(result.stderr).toContain(message);
});

test("a read of a folder with no store says so, and revise can clear a field", async () => {
  const { run, json } = shell();
  expect(await run("list", "ana")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("there is no store in .annalist"),
  });
  const { id } = await json("remember", "ana", "tea", "--expires-at", "2020-01-01");
  await json("revise", "ana", id, "--clear", "expiresAt");
  expect(await json("get", "ana", id)).toMatchObject({ text: "tea", version: 2 });
});

test("with --json an error is JSON too, and help has examples", async () => {
  const { run, out } = shell();
  expect(JSON.parse((await run("get", "ana", "x", "--json")).stderr)).toMatchObject({ error: { code: "not_found" } });
  expect(await out("recall", "--help")).toMatch(/--as-of.*--dir.*Examples:\n {2}annalist recall/s);
});
