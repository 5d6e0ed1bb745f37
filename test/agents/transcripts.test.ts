import { mkdirSync, readFileSync, realpathSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { importInput } from "@annalist/core";
import { findTranscripts } from "@annalist/transfer";
import { expect, test } from "vitest";
import { OPT_OUT_FILE, projectOf } from "../../services/agents/src/places.ts";
import { importTranscripts } from "../../services/agents/src/transcripts/import.ts";
import { nextMessages, storedTurns } from "../../services/agents/src/turns.ts";
import { temporaryFolder } from "../support/backends.ts";
import { shell } from "../support/shell.ts";
import { openEmbedded } from "../support/stores.ts";

const SAMPLE = join(import.meta.dirname, "claude-code.jsonl");
const SAID = ["user: The tests need Postgres on port 5433", "assistant: They pass on port 5433."];
const lines = (records) => records.map((it) => `${JSON.stringify(it)}\n`).join("");
const timeOf = (index) => new Date(Date.UTC(2026, 2, 2, 9, 0, index)).toISOString();
const spoken = async (space) =>
  (await space.list({ kind: "episodic" })).memories.map(({ role, text }) => `${role}: ${text}`);

/** A store, a repository, and a folder for transcripts. */
async function setUp() {
  const home = realpathSync(temporaryFolder());
  const [{ memory: store }, shop] = [await openEmbedded(), join(home, "my.shop")];
  function write(name, content) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content);
    return join(home, name);
  }
  write("my.shop/.git/HEAD", "");
  async function run(path = join(home, "past"), options = {}) {
    const request = importInput.parse(options);
    return importTranscripts(store, await findTranscripts(path, request), request);
  }
  const space = store.space(projectOf(shop).space);
  return { home, store, shop, space, write, run, said: () => spoken(space) };
}

function claude(cwd, turns, sessionId = "s1") {
  const line = ([type, content, more = {}], index) => ({
    parentUuid: null,
    isSidechain: false,
    type,
    uuid: `u${index}`,
    sessionId,
    cwd,
    timestamp: timeOf(index),
    ...more,
    message: { role: type, content, ...more.message },
  });
  return lines(turns.map(line));
}
const exchange = (prompt, answer) => [
  ["user", prompt],
  ["assistant", answer],
];
const edit = (id, file_path, is_error = false) => [
  ["assistant", [{ type: "tool_use", id, name: "Write", input: { file_path, content: "file content" } }]],
  ["user", [{ type: "tool_result", tool_use_id: id, content: "tool output", is_error }]],
];

test("of Claude Code's transcript, only prompts, final answers and the names of changed files are stored", async () => {
  const { shop, space, write, run, said } = await setUp();
  const turns = [
    [
      "user",
      [
        { type: "text", text: "<ide_selection>file content</ide_selection>" },
        { type: "text", text: "Fix the cart" },
      ],
    ],
    [
      "assistant",
      [
        { type: "thinking", thinking: "reasoning" },
        { type: "text", text: "Let me look." },
      ],
    ],
    ...edit("a", join(shop, "src/cart.ts")),
    ...edit("b", join(shop, "refused.ts"), true),
    ["user", "A sub-agent's task", { isSidechain: true }],
    ["attachment", undefined, { attachment: { type: "queued_command", prompt: "And keep the tax" } }],
    ["assistant", "The cart is fixed.", { message: { id: "m" } }],
    ["assistant", "The tax stays.", { message: { id: "m" } }],
    ["user", "A summary", { isCompactSummary: true }],
    ["user", "A skill's text", { isMeta: true }],
    ["user", "<command-name>/model</command-name>\n<command-args>small</command-args>"],
    [
      "user",
      "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>cart</command-args>",
    ],
    ["assistant", "I will start by"],
    ["user", [{ type: "text", text: "[Request interrupted by user]" }]],
    ["user", "<task-notification>A sub-agent's report</task-notification>"],
    ["assistant", "API Error: 500", { isApiErrorMessage: true }],
  ];
  write("past/s1.jsonl", claude(join(shop, "src"), turns));
  expect(await run()).toMatchObject({ formats: ["claude-code"], imported: 5, spaces: 1 });
  expect(await said()).toEqual([
    "user: Fix the cart",
    "assistant: Changed files: src/cart.ts",
    "user: And keep the tax",
    "assistant: The cart is fixed.\nThe tax stays.",
    "user: /review\ncart",
  ]);
  expect((await space.list()).memories[0]).toMatchObject({ session: "claude-code:s1", validFrom: timeOf(0) });
});

test("Codex's transcripts are read in each of their forms, and a sub-agent's is not", async () => {
  const { shop, write, run, said } = await setUp();
  const file = (id, records, more = {}) =>
    write(
      `past/${id}.jsonl`,
      lines(
        [["session_meta", { id, cwd: shop, base_instructions: "Be brief. ".repeat(8_000), ...more }], ...records].map(
          ([type, payload], index) => ({ timestamp: timeOf(id * 100 + index), type, payload }),
        ),
      ),
    );
  const sent = (role, text) => ["response_item", { type: "message", role, content: [{ type: "input_text", text }] }];
  const item = (item) => ["event_msg", { type: "item_completed", item }];
  const injected = [sent("developer", "Our context"), sent("user", "# AGENTS.md instructions for /shop")];
  file("1", [
    ...injected,
    sent("user", "Another model summarised this"),
    sent("user", "Add a test"),
    item({ type: "UserMessage", content: [{ type: "text", text: "Add a test" }] }),
    item({ type: "AgentMessage", content: [{ type: "Text", text: "Let me write." }] }),
    ["response_item", { type: "custom_tool_call", name: "apply_patch", input: "file content" }],
    item({ type: "FileChange", status: "completed", changes: { [join(shop, "a.ts")]: { content: "file content" } } }),
    item({ type: "AgentMessage", content: [{ type: "Text", text: "Added." }] }),
  ]);
  file("2", [
    [
      "event_msg",
      { type: "user_message", message: "# Context from my IDE setup:\ncode\n## My request for Codex:\nRename it" },
    ],
    ["event_msg", { type: "patch_apply_end", success: false, changes: { "b.ts": {} } }],
    ["event_msg", { type: "agent_message", message: "I could not." }],
  ]);
  file("3", [
    ...injected,
    sent("user", "<environment_context>x</environment_context>"),
    sent("user", "Lint"),
    sent("assistant", "Clean."),
  ]);
  file("4", [sent("user", "A sub-agent's task")], { source: { subagent: "review" } });
  await run();
  expect((await said()).sort()).toEqual([
    "assistant: Added.",
    "assistant: Changed files: a.ts",
    "assistant: Clean.",
    "assistant: I could not.",
    "user: Add a test",
    "user: Lint",
    "user: Rename it",
  ]);
});

test.each([
  ["session.jsonl", (header, messages) => lines([header, ...messages, { $set: { lastUpdated: timeOf(9) } }])],
  ["session.json", (header, messages) => JSON.stringify({ ...header, messages }, null, 2)],
])("Gemini CLI's %s goes to the project that is named beside it", async (name, save) => {
  const { shop, write, run, said } = await setUp();
  const typed = "<hook_context>&lt;memory&gt;ours</hook_context>\n\nExplain @a.ts";
  const call = { name: "replace", args: { file_path: "a.ts" }, status: "success", result: "tool output" };
  const messages = [
    { id: "0", type: "user", content: [{ text: "<session_context>The date</session_context>" }] },
    {
      id: "1",
      type: "user",
      content: [{ text: typed }, { text: "\n--- Content from referenced files ---" }, { text: "file content" }],
    },
    { id: "2", type: "gemini", content: "Looking." },
    { id: "2", type: "gemini", content: "Looking.", toolCalls: [call] },
    { id: "3", type: "user", content: [{ functionResponse: { response: "tool output" } }] },
    { id: "4", type: "gemini", content: "It adds." },
    { id: "5", type: "user", content: "<state_snapshot>A summary</state_snapshot>" },
    { id: "6", type: "gemini", content: "Got it." },
  ].map((it, index) => ({ ...it, timestamp: timeOf(index) }));
  write("past/shop/.project_root", shop);
  write(`past/shop/chats/${name}`, save({ sessionId: "g", projectHash: "0b7d" }, messages));
  await run();
  expect(await said()).toEqual([
    "user: Explain @a.ts",
    "assistant: Looking.\nIt adds.",
    "assistant: Changed files: a.ts",
  ]);
});

test("Cursor's transcript goes to the project that its folder is named for, dated by its file", async () => {
  const { shop, space, write, run, said } = await setUp();
  const turn = (role, text) => ({ role, message: { content: [{ type: "text", text }] } });
  const chat = lines([
    turn("user", "<attached_files>x</attached_files><user_query>\nHello\n</user_query>"),
    turn("assistant", "Hi."),
  ]);
  const folder = `past/${shop.replace(/[^a-z\d]+/gi, "-").replace(/^-/, "")}/agent-transcripts/c1`;
  utimesSync(write(`${folder}/c1.jsonl`, chat), new Date(timeOf(0)), new Date(timeOf(0)));
  write(`${folder}/subagents/c2.jsonl`, lines([turn("user", "A sub-agent's task")]));
  await run();
  expect(await said()).toEqual(["user: Hello", "assistant: Hi."]);
  expect((await space.list()).memories[0]).toMatchObject({ session: "cursor:c1", validFrom: timeOf(0) });
  await expect(run(write("moved.jsonl", chat))).rejects.toThrow("name its space with --space");
});

test("an import adds only what neither the hooks nor an earlier import stored, and nothing that was erased", async () => {
  const { shop, space, write, run, said } = await setUp();
  const session = "claude-code:s1";
  for (const [type, text] of [
    ["prompt", "Deploy on Fridays?"],
    ["answer", "Never."],
    ["prompt", "My PIN is zebra"],
  ]) {
    const messages = nextMessages([{ type, text }], shop, await storedTurns(space, session));
    await space.observe({ session, messages });
  }
  await space.erase([(await space.list()).memories.at(-1).id]);
  const turns = [
    ...exchange("Deploy on Fridays?", "Never."),
    ["user", "My PIN is zebra"],
    ...exchange("yes", "Done."),
    ...exchange("yes", "Done."),
  ];
  write("past/s1.jsonl", claude(shop, turns));
  expect(await run()).toMatchObject({ imported: 4 });
  expect(await run()).toMatchObject({ imported: 0 });
  expect((await said()).sort()).toEqual([
    "assistant: Done.",
    "assistant: Done.",
    "assistant: Never.",
    "user: Deploy on Fridays?",
    "user: yes",
    "user: yes",
  ]);
});

test.each([
  ["forgotten", (space, ids) => Promise.all(ids.map((id) => space.forget(id)))],
  ["erased", (space, ids) => space.erase(ids)],
  ["rolled back", (space) => space.rollback({ to: 0 })],
])("turns and names of files that were %s do not come back", async (_, remove) => {
  const { shop, space, write, run, said } = await setUp();
  const turns = [["user", "My PIN is zebra"], ...edit("a", "pin.txt"), ["assistant", "It is in the file."]];
  write("past/a.jsonl", claude(shop, turns, "a"));
  expect(await run()).toMatchObject({ imported: 3 });
  await remove(
    space,
    (await space.list()).memories.map(({ id }) => id),
  );
  write("past/b.jsonl", claude(shop, [...turns, ["user", "In a fork"]], "b"));
  await run();
  expect(await said()).toEqual(["user: In a fork"]);
});

test("a forked session adds only its own turns", async () => {
  const { shop, write, run, said } = await setUp();
  write("past/a.jsonl", claude(shop, exchange("Plan it", "Planned."), "a"));
  write("past/b.jsonl", claude(shop, [...exchange("Plan it", "Planned."), ...exchange("Try again", "Tried.")], "b"));
  await run();
  expect(await said()).toEqual(["user: Plan it", "assistant: Planned.", "user: Try again", "assistant: Tried."]);
});

test("a fork that names its parent brings back nothing that was erased there, even without the parent's file", async () => {
  const { shop, space, write, run, said } = await setUp();
  const copied = [
    ["user", "My PIN is zebra"],
    ["assistant", "Noted.", { requestSessionId: "a" }],
    ["user", "Plan it", { forkedFrom: { sessionId: "a" } }],
  ];
  const parent = write("past/a.jsonl", claude(shop, copied, "a"));
  const fork = write("past/b.jsonl", claude(shop, [...copied, ...exchange("Try again", "Tried.")], "b"));
  expect(await run(undefined, { dryRun: true })).toMatchObject({ imported: 5 });
  await run(parent);
  await space.erase([(await space.list()).memories[0].id]);
  await run(fork);
  expect(await said()).toEqual(["user: Plan it", "user: Try again", "assistant: Tried."]);
});

test.each(["a hook", "an import"])(
  "a fork that names no parent brings back nothing that %s stored and that was erased there",
  async (way) => {
    const { shop, store, space, write, run, said } = await setUp();
    const ago = (seconds) => ({ timestamp: new Date(Date.now() - seconds * 1_000).toISOString() });
    const copied = [["user", "zebra", ago(4)]];
    const messages = nextMessages([{ type: "prompt", text: "zebra" }], shop, []);
    if (way === "a hook") await space.observe({ session: "claude-code:a", messages });
    else await run(write("a.jsonl", claude(shop, copied, "a")));
    await space.erase([(await space.list()).memories[0].id]);
    const fork = claude(shop, [...copied, ["user", "Try again", ago(1)]], "b");
    await run(write("b.jsonl", fork));
    expect(await said()).toEqual(["user: Try again"]);
    await store.import(Buffer.from(fork), { space: space.name });
    expect(await said()).not.toContain("user: zebra");
    await run(write("c.jsonl", claude(shop, [["user", "zebra", ago(600)]], "c")));
    expect(await said()).toContain("user: zebra");
  },
);

test("a fork of Codex's brings back nothing that was erased in its parent", async () => {
  const { shop, space, write, run, said } = await setUp();
  const idAt = (time) => `0000000${time}-0000-7000-8000-000000000000`;
  const header = (time) => ({ timestamp: timeOf(time), type: "session_meta", payload: { id: idAt(time), cwd: shop } });
  const turn = (time, message) =>
    [
      { type: "task_started", turn_id: idAt(time) },
      { type: "user_message", message },
    ].map((payload) => ({ timestamp: timeOf(time), type: "event_msg", payload }));
  const parent = [header(1), ...turn(2, "My PIN is zebra")];
  await run(write("parent.jsonl", lines(parent)));
  await space.erase([(await space.list()).memories[0].id]);
  await run(write("fork.jsonl", lines([header(3), ...parent, ...turn(4, "Try again")])));
  expect(await said()).toEqual(["user: Try again"]);
  expect((await space.list()).memories[0].session).toBe(`codex:${idAt(3)}`);
});

test("an answer stays with its prompt when Claude Code has changed to a submodule", async () => {
  const { shop, write, run, said } = await setUp();
  write("my.shop/vendor/.git", "gitdir: ../.git/modules/vendor");
  const answer = ["assistant", "Updated.", { cwd: join(shop, "vendor") }];
  await run(write("s1.jsonl", claude(shop, [["user", "Update the library"], answer])));
  expect(await said()).toEqual(["user: Update the library", "assistant: Updated."]);
});

test("a session with more bytes than one write may have is imported whole", async () => {
  const { shop, write, run } = await setUp();
  const turns = [1, 2, 3, 200].map((n) => ["assistant", `${n} ${"カート ".repeat(n === 200 ? 200_000 : 19_000)}`]);
  const exchanges = turns.flatMap((answer) => [["user", "Go on"], answer]);
  expect(await run(write("s1.jsonl", claude(shop, exchanges)))).toMatchObject({ imported: 8 });
});

test("each repository gets its own turns, and one that has opted out gets none, even in a named space", async () => {
  const { home, store, shop, write, run, said } = await setUp();
  write(`private/${OPT_OUT_FILE}`, "");
  const elsewhere = (name) => ["user", `In ${name}`, { cwd: join(home, name) }];
  write("past/s1.jsonl", claude(shop, [["user", "In the shop"], elsewhere("blog"), elsewhere("private/notes")]));
  expect(await run(undefined, { dryRun: true })).toMatchObject({ imported: 2, spaces: 2 });
  expect(await said()).toEqual([]);
  expect((await run()).reasons).toMatchObject([{ why: expect.stringContaining("opted out"), count: 1 }]);
  expect(await said()).toEqual(["user: In the shop"]);
  expect(await spoken(store.space(projectOf(join(home, "blog")).space))).toEqual(["user: In blog"]);
  await run(undefined, { space: "all" });
  expect(await spoken(store.space("all"))).toEqual(["user: In the shop", "user: In blog"]);
});

test("a secret is redacted, and its kind is reported", async () => {
  const { shop, write, run, said } = await setUp();
  write("past/s1.jsonl", claude(shop, [["user", `Use ghp_${"wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"} for CI`]]));
  expect((await run()).redacted).toHaveLength(1);
  expect(await said()).toEqual(["user: Use [REDACTED] for CI"]);
});

test("a session with more turns than one write may have is imported whole", async () => {
  const { shop, write, run } = await setUp();
  write(
    "past/s1.jsonl",
    claude(
      shop,
      Array.from({ length: 1_001 }, (_, index) => ["user", `Step ${index}`]),
    ),
  );
  expect(await run()).toMatchObject({ imported: 1_001 });
  expect(await run(undefined, { dryRun: true })).toMatchObject({ imported: 0 });
});

const sample = readFileSync(SAMPLE);
const halfLine = Buffer.from('{"type":"user","message":{"content":"é').subarray(0, -1);
/** One frame with one uncompressed block. */
function zstd(content) {
  const block = Buffer.alloc(3);
  block.writeUIntLE((content.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), block, content]);
}

test.each([
  ["as it is", sample],
  ["with half a last line", Buffer.concat([sample, halfLine])],
  ["with half a line after which it went on", Buffer.concat([halfLine, Buffer.from("\n"), sample])],
  ["in UTF-16 with CRLF", Buffer.from(`\ufeff${sample}`.replaceAll("\n", "\r\n"), "utf16le")],
  ["in gzip", gzipSync(sample)],
  ["in Zstandard", zstd(sample)],
])("a transcript %s gives its turn and its answer, also through the library", async (_, content) => {
  const { store, write, run } = await setUp();
  await run(write("s1.jsonl", content));
  expect(await spoken(store.space(projectOf("/home/ana/shop").space))).toEqual(SAID);
  expect(await store.import(content, { space: "ana" })).toMatchObject({ formats: ["claude-code"], imported: 2 });
  expect(await spoken(store.space("ana"))).toEqual(SAID);
});

const records = String(sample)
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each([
  ["as one list", JSON.stringify(records)],
  ["with its records spread over lines", records.map((it) => JSON.stringify(it, null, 2)).join("\n")],
  ["with carriage returns for line ends", String(sample).replaceAll("\n", "\r")],
])("a transcript that was saved %s is refused, and not read as other JSON", async (_, content) => {
  const { store } = await setUp();
  await expect(store.import(Buffer.from(content), { space: "ana" })).rejects.toThrow("a transcript of claude-code");
});

test("the command imports into the user's store, wherever it is run", async () => {
  const home = temporaryFolder();
  const { out } = shell({ HOME: home, USERPROFILE: home });
  expect(await out("import", SAMPLE)).toContain("imported 2 memories in 1 space (claude-code)");
  const { memory: store } = await openEmbedded({ dir: join(home, ".annalist") });
  expect(await spoken(store.space(projectOf("/home/ana/shop").space))).toEqual(SAID);
});
