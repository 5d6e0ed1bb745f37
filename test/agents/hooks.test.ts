import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { recentFaults, recordFault } from "@annalist/agents/faults";
import { projectOf } from "@annalist/agents/places";
import { Space, Store } from "@annalist/core";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Indexer } from "../../packages/engine/src/features/search/indexer.ts";
import { Responder } from "../../services/agents/src/hooks/responder.ts";
import { contextIn, events, git, newUser } from "../support/coding-agents/user.ts";
import { serve } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { archiveOf, bytesIn, listed, openEmbedded } from "../support/stores.ts";

const { start, prompt, answer, tool } = events;
const KEY = `ghp_${"a1B2c3".repeat(6)}`;

/** The hooks of a new user, answered in this process. */
function hooks(settings = {}) {
  const user = newUser();
  const unset = { ANNALIST_DIR: "", ANNALIST_URL: "" };
  for (const [name, value] of Object.entries({ ...user.env, ...unset, ...settings })) vi.stubEnv(name, value);
  let responder = new Responder();
  onTestFinished(() => responder.close().finally(vi.unstubAllEnvs));
  const shop = user.repository("code/shop");
  const respond = (agent: string, input: string | Buffer, deadline = Date.now() + 60_000, startedIn?: string) =>
    responder.respond({ agent, input: Buffer.from(input), deadline, startedIn });
  return {
    ...user,
    shop,
    respond,
    faults: () => recentFaults(user.dir).map(({ message }) => message),
    /** Fires a session's events in order, and gives what the last one told the agent. */
    session:
      (session_id: string, cwd = shop, agent = "claude-code") =>
      async (...all: object[]) => {
        let output = "";
        for (const event of all) output = await respond(agent, JSON.stringify({ session_id, cwd, ...event }));
        return contextIn(output);
      },
    async restart() {
      await responder.close();
      responder = new Responder();
    },
    async open() {
      const { memory } = await openEmbedded({ dir: user.dir });
      return { memory, project: memory.space(projectOf(shop).space), own: memory.space("coding:user:ana") };
    },
  };
}

/** An instruction and a finding, and then enough other work that neither is among the last turns. */
async function withHistory() {
  const user = hooks();
  const store = await user.open();
  const monday = user.session("monday");
  await monday(prompt("Always use pnpm, never npm."), answer("Understood."));
  await monday(prompt("Why is the checkout total off?"), answer("The checkout summed floats, so I moved it to cents."));
  const messages = Array.from({ length: 24 }, (_, n) => ({ role: "user", text: `Rename widget ${n}` }));
  await store.project.observe({ session: "tuesday", messages });
  return { ...user, ...store };
}

describe("what an agent is told", () => {
  test("a session starts with the standing instructions, the user's whole profile and the last work", async () => {
    const { session, own } = await withHistory();
    await own.remember({ text: "Runs NixOS" });
    const told = await session("new")(start());
    for (const text of ["Always use pnpm", "Runs NixOS", "Rename widget 23"]) expect(told).toContain(text);
    expect(told).not.toContain("checkout");
  });

  test("a session gets its standing instructions while the search index is still loading", async () => {
    const { respond, shop, faults } = await withHistory();
    const loading = vi.spyOn(Indexer.prototype, "openAt").mockReturnValue(new Promise(() => {}));
    onTestFinished(() => loading.mockRestore());
    const event = JSON.stringify({ session_id: "new", cwd: shop, ...start() });
    expect(contextIn(await respond("claude-code", event, Date.now() + 60_000))).toContain("Always use pnpm");
    expect(faults()).toEqual([expect.stringContaining("still loading")]);
  });

  test("a prompt gets what is relevant once, even across a restart, and again after a compaction", async () => {
    const { session, restart } = await withHistory();
    const fire = session("new");
    const told = await fire(start(), prompt("What was wrong with the checkout?"));
    expect(told).toContain("summed floats");
    expect(told).not.toMatch(/Always use pnpm|What was wrong/);
    await restart();
    expect(await fire(answer("Floats."), start("resume"))).toBe("");
    expect(await fire(prompt("Were floats summed in the checkout?"))).not.toMatch(/checkout|pnpm/);
    expect(await fire(start("compact"))).toContain("Always use pnpm");
    expect(await fire(prompt("Explain the checkout once more"))).toContain("summed floats");
  });

  test.each(["ok", "Thanks!", "yes, go ahead", "continue"])("%j gets nothing", async (text) => {
    const { session } = await withHistory();
    expect(await session("new")(prompt(text))).toBe("");
  });

  test("an instruction that is added or revised during a session comes with the next prompt", async () => {
    const { session, own } = await withHistory();
    const fire = session("new");
    await fire(start());
    const { id } = await own.remember({ text: "Use British spelling", pinned: true });
    expect(await fire(prompt("Draft the release notes"))).toContain("British");
    await own.revise(id, { text: "Use Canadian spelling" });
    expect(await fire(prompt("Draft the licence"))).toContain("Canadian");
  });

  test("a context stays under the 10,000 characters that agents take", async () => {
    const { session, open } = hooks();
    const { project } = await open();
    const texts = Array.from({ length: 60 }, (_, n) => `Rule ${n}: ${"internationalization ".repeat(20)}`);
    await project.rememberMany(texts.map((text) => ({ text, pinned: true })));
    const { length } = await session("new")(start());
    expect([length > 5_000, length < 10_000]).toEqual([true, true]);
  });

  test("each context is a trace, and what is forgotten is told no more", async () => {
    const { session, memory, project } = await withHistory();
    await session("new")(start(), prompt("What was wrong with the checkout?"));
    const { traces } = await memory.traces({ space: project.name, requestId: "claude-code:new" });
    expect(traces.map(({ query }) => query)).toEqual([undefined, "What was wrong with the checkout?"]);
    const { hits } = await project.trace(traces[1].id);
    await project.forget(hits.find(({ memory }) => memory.text.includes("summed floats")).memory.id);
    expect(await session("next")(start(), prompt("Explain the checkout"))).not.toContain("summed floats");
  });

  test("a prompt that came too late for an answer is stored, and nothing counts as told", async () => {
    const { session, respond, shop, project } = await withHistory();
    const late = { session_id: "new", cwd: shop, ...prompt("What was wrong with the checkout?") };
    expect(await respond("claude-code", JSON.stringify(late), Date.now())).toBe("");
    expect(await listed(project, { session: "claude-code:new" })).toEqual([late.prompt]);
    expect(await session("new")(prompt("Explain the checkout"))).toContain("summed floats");
  });

  test("a context that is finished too late is named as a fault, and does not count as told", async () => {
    const { session, faults, memory, project } = await withHistory();
    const { context } = Store.prototype;
    const slowly = vi.spyOn(Store.prototype, "context").mockImplementation(async function (...given) {
      const result = await context.apply(this, given);
      vi.setSystemTime(Date.now() + 61_000);
      return result;
    });
    const told = await session("new")(start());
    slowly.mockRestore();
    vi.useRealTimers();
    const { traces } = await memory.traces({ space: project.name, requestId: "claude-code:new" });
    expect([told, faults()]).toEqual(["", [expect.stringContaining(`${traces[0].id} came too late`)]]);
    expect(await session("new")(prompt("Add a footer"))).toContain("Always use pnpm");
  });
});

describe("what is stored", () => {
  test("prompts, answers and the names of changed files, once each and with no secret", async () => {
    const { session, shop, open, faults } = hooks();
    const fire = session("s");
    const all = [
      prompt(`Deploy with ${KEY}`),
      prompt("<task-notification>sub-agent result</task-notification>"),
      tool("Write", { file_path: join(shop, "src/cart.ts"), content: "file body" }),
      tool("Read", { file_path: join(shop, "README.md") }),
      { ...answer("sub-agent chatter"), agent_id: "a1" },
      answer(`Deployed with ${KEY}`),
    ];
    for (const event of all) await Promise.all([fire(event), fire(event)]);
    const { memory, project } = await open();
    expect(await listed(project)).toEqual([
      "Deploy with [REDACTED]",
      "Deployed with [REDACTED]",
      "Changed files: src/cart.ts",
    ]);
    expect(await archiveOf(memory)).not.toMatch(/ghp_|file body|tool output|sub-agent/);
    expect(faults()).toEqual([]);
  });

  test("words that are said again later are a turn again", async () => {
    const { session, open } = hooks();
    await session("s")(prompt("yes"), answer("Step one done."), prompt("yes"), answer("Step two done."));
    expect(await listed((await open()).project)).toEqual(["yes", "Step one done.", "yes", "Step two done."]);
  });

  test("an event reads only its session's new turns, and all of them again after an erasure", async () => {
    const { session, open } = hooks();
    const { project } = await open();
    const fire = session("s");
    await fire(...["one", "two", "one", "two", "one", "three"].map(answer));
    const list = vi.spyOn(Space.prototype, "list");
    await fire(answer("three"), answer("one"));
    expect(list.mock.calls.map(([options]) => options.limit)).toEqual([4, 4]);
    list.mockRestore();
    expect(await listed(project)).toEqual(["one", "two", "one", "two", "one", "three", "one"]);
    await project.eraseAll();
    await fire(answer("one"));
    expect(await listed(project)).toEqual(["one"]);
  });

  test("late in a long session, words that are said again are stored again, and a hook that fires again is not", async () => {
    const { session, open, restart } = hooks();
    const { project } = await open();
    for (const from of [0, 510]) {
      const messages = Array.from({ length: 510 }, (_, n) => ({ role: "assistant", text: `Step ${from + n}` }));
      await project.observe({ session: "claude-code:s", messages });
    }
    const fire = session("s");
    await fire(prompt("yes"), answer("Step one done."));
    await restart();
    await fire(prompt("yes"), prompt("yes"), answer("Step two done."));
    const { memories } = await project.list({ order: "newest", limit: 5 });
    expect(memories.map(({ text }) => text)).toEqual(["Step two done.", "yes", "Step one done.", "yes", "Step 1019"]);
  });

  test("of a prompt that is too long for one write, both ends are stored, and no half of a secret", async () => {
    const { session, open, faults } = hooks();
    const opening = `Here is the log: ${"\u001b ".repeat(19_980)}`;
    await session("s")(prompt(`${opening} ${KEY} ${"a line of it\n".repeat(60_000)}Why?`));
    const [stored = "", ...others] = await listed((await open()).project);
    expect([faults(), others, stored.length]).toEqual([[], [], 80_003]);
    expect(stored).toMatch(/^Here is the log: \W+REDACTED.*\n…\n.*Why\?$/s);
  });

  test("a prompt that only mentions Gemini CLI's heading for attached files is stored whole", async () => {
    const { session, open } = hooks();
    const text = 'Who prints "--- Content from referenced files ---", and why?';
    await session("s")(prompt(text));
    expect(await listed((await open()).project)).toEqual([text]);
  });

  test("our own context is left out of a prompt or an answer that repeats it", async () => {
    const { session, project } = await withHistory();
    const fire = session("new");
    const told = await fire(start());
    await fire(prompt(`${told}\nAdd a footer`), answer(`${told}\nAdded.`));
    expect(await listed(project, { session: "claude-code:new" })).toEqual(["Add a footer", "Added."]);
  });

  test("an erased prompt takes its trace, and does not come back when its hook fires again", async () => {
    const { session, open, dir } = hooks();
    const fire = session("s");
    await fire(prompt("The client is Zanzibar Ltd"));
    const { memory, project } = await open();
    await project.erase((await project.list()).memories.map(({ id }) => id));
    await fire(prompt("The client is Zanzibar Ltd"));
    expect(`${await archiveOf(memory)}${bytesIn(dir)}`).not.toContain("Zanzibar");
  });

  test("the files of an exchange that never got its answer are stored at the end", async () => {
    const { session, open, restart } = hooks();
    await session("s")(prompt("Fix it"), tool("Edit", { file_path: "a.ts" }));
    await restart();
    expect(await listed((await open()).project)).toEqual(["Fix it", "Changed files: a.ts"]);
  });

  const otherForms = {
    codex: [
      prompt("Fix the cart"),
      tool("apply_patch", { command: "*** Begin Patch\n*** Update File: cart.ts\n+file body\n*** End Patch" }),
      answer("Fixed."),
    ],
    gemini: [
      {
        hook_event_name: "BeforeAgent",
        prompt: "<hook_context>ours</hook_context>\n\nFix the cart\n--- Content from referenced files ---\nfile body",
      },
      { ...tool("replace", { file_path: "cart.ts" }), hook_event_name: "AfterTool" },
      { hook_event_name: "AfterAgent", prompt_response: "Fixed." },
    ],
    cursor: [
      { hook_event_name: "beforeSubmitPrompt", prompt: "Fix the cart" },
      { hook_event_name: "afterFileEdit", file_path: "cart.ts" },
      { hook_event_name: "afterAgentResponse", text: "Fixed." },
    ],
  };
  test.each(Object.keys(otherForms))("the events of %s give the same turns", async (agent) => {
    const { respond, shop, open } = hooks();
    const origin =
      agent === "cursor" ? { conversation_id: "s", workspace_roots: [shop] } : { session_id: "s", cwd: shop };
    for (const event of otherForms[agent]) await respond(agent, JSON.stringify({ ...origin, ...event }));
    expect(await listed((await open()).project)).toEqual(["Fix the cart", "Fixed.", "Changed files: cart.ts"]);
  });

  test.each([
    ["claude-code", "prompt_id"],
    ["codex", "turn_id"],
    ["gemini", "timestamp"],
    ["cursor", "generation_id"],
  ])("events of %s are stored once by their %s, however late they come again", async (agent, field) => {
    const { respond, shop, open, restart } = hooks();
    const origin = { session_id: "s", cwd: shop, conversation_id: "s", workspace_roots: [shop] };
    const [asked, , answered] = otherForms[agent] ?? otherForms.codex;
    async function exchanges(...ids: string[]) {
      for (const id of ids)
        for (const event of [asked, answered])
          await respond(agent, JSON.stringify({ ...origin, ...event, [field]: id }));
    }
    await exchanges("1", "1", "2", "1");
    await restart();
    await exchanges("2", "1");
    const { memory, project } = await open();
    expect(await listed(project)).toEqual(["Fix the cart", "Fixed.", "Fix the cart", "Fixed."]);
    expect((await memory.traces({ space: project.name })).traces).toHaveLength(2);
  });

  test("with a server's address, the server has the turns and gives the contexts", async () => {
    const server = await startService();
    const token = await server.token("ana", "write", "coding");
    const { session, dir, faults } = hooks({ ANNALIST_URL: server.url, ANNALIST_TOKEN: token });
    await session("monday")(prompt(`Always deploy with ${KEY}`));
    expect(await session("tuesday")(start())).toContain("Always deploy with [REDACTED]");
    expect([faults(), existsSync(dir)]).toEqual([[], false]);
  });
});

describe("spaces", () => {
  test("a repository's subfolders, work trees and links share a space, and a namesake does not", async () => {
    const { session, shop, home, repository } = hooks();
    mkdirSync(join(shop, "src"));
    git(shop, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start");
    git(shop, "worktree", "add", "../shop-fix");
    symlinkSync(shop, join(home, "link"), "junction");
    await session("s")(prompt("Always use pnpm."));
    for (const cwd of [join(shop, "src"), join(home, "code/shop-fix"), join(home, "link")])
      expect(await session(cwd, cwd)(start())).toContain("pnpm");
    for (const cwd of [repository("other/shop"), repository("code/shop/vendor"), home])
      expect(await session(cwd, cwd)(start())).toBe("");
  });

  test("a session stays in its space when the agent changes to a folder within, and obeys an opt-out in either", async () => {
    const { respond, shop, home, repository, open } = hooks();
    const [notes, blog, hidden] = [join(home, "notes"), repository("blog"), repository("hidden")];
    writeFileSync(join(hidden, ".no-annalist"), "");
    const fire = (startedIn: string, cwd: string, event: object) =>
      respond("claude-code", JSON.stringify({ session_id: "s", cwd, ...event }), undefined, startedIn);
    const submodule = repository("code/shop/vendor");
    await fire(shop, submodule, tool("Edit", { file_path: "lib.ts" }));
    await fire(shop, submodule, answer("In the submodule"));
    await fire(notes, join(notes, "drafts"), answer("In the drafts"));
    await fire(shop, blog, answer("In the blog"));
    await fire(hidden, blog, answer("From the hidden one"));
    await fire(shop, hidden, answer("In the hidden one"));
    const { memory } = await open();
    expect(await Promise.all([shop, notes, blog].map((it) => listed(memory.space(projectOf(it).space))))).toEqual([
      ["In the submodule", "Changed files: vendor/lib.ts"],
      ["In the drafts"],
      ["In the blog"],
    ]);
  });

  test("the recipe of a space's name stays as stores have it", () => {
    expect(projectOf("/no such/My Shop").space).toBe("coding:project:my-shop-37871231");
  });

  test("a repository that opts out is told nothing and stores nothing, in any of its work trees", async () => {
    const { session, shop, home, open } = hooks();
    const { memory, own } = await open();
    await own.remember({ text: "Use British spelling", pinned: true });
    git(shop, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Start");
    git(shop, "worktree", "add", "../shop-fix");
    writeFileSync(join(shop, ".no-annalist"), "");
    for (const cwd of [shop, join(shop, "src"), join(home, "code/shop-fix")])
      for (const event of [start(), prompt("Which spelling?"), answer("Any.")])
        expect(await session("s", cwd)(event)).toBe("");
    expect((await memory.spaces()).spaces).toMatchObject([{ space: own.name, revision: 1 }]);
  });
});

describe("faults", () => {
  const event = { session_id: "s", cwd: "/code", ...prompt("private words") };
  test.each([
    ["claude-code", "", /JSON object/],
    ["claude-code", '{"prompt": "private words', /JSON object/],
    ["claude-code", Buffer.from(JSON.stringify(event), "utf16le"), /UTF-8/],
    ["claude-code", JSON.stringify({ ...event, prompt: ["private words"] }), /^prompt: /],
    ["claude-code", JSON.stringify({ ...event, session_id: undefined }), /^session_id: /],
    ["claude-code", JSON.stringify({ ...event, cwd: "code" }), /absolute/],
    ["vim", JSON.stringify(event), /"vim" is none of claude-code/],
  ])("bad input %# gives nothing, and leaves its cause but not its words", async (agent, input, cause) => {
    const { respond, faults, dir } = hooks();
    expect(await respond(agent, input)).toBe("");
    expect(faults()).toEqual([expect.stringMatching(cause)]);
    expect(readFileSync(join(dir, "hook-faults.log"), "utf8")).not.toContain("private");
  });

  test("a fault that goes on is shown once, and pushes no other out", () => {
    const { faults } = hooks();
    recordFault("codex", "the disk is full");
    for (let left = 10; left > 0; left--) recordFault("codex", `${left} have no embedding`);
    expect(faults()).toEqual(["the disk is full", "1 have no embedding"]);
  });

  test("a byte order mark, and an event of no concern, are no faults", async () => {
    const { respond, faults, shop, open } = hooks();
    await respond("claude-code", `\ufeff${JSON.stringify({ ...event, cwd: shop })}\r\n`);
    await respond("claude-code", JSON.stringify({ hook_event_name: "Notification" }));
    expect([faults(), await listed((await open()).project)]).toEqual([[], ["private words"]]);
  });

  test("behind a backlog that does not move, a prompt is answered by keywords and status says why", async () => {
    const url = await serve(() => {});
    const endpoint = { ANNALIST_EMBEDDER: "", ANNALIST_EMBEDDER_URL: url, ANNALIST_EMBEDDER_MODEL: "hanging" };
    const { respond, shop, faults } = hooks({ ...endpoint, ANNALIST_EMBEDDER_DIMENSIONS: "8" });
    await respond(
      "claude-code",
      JSON.stringify({ session_id: "a", cwd: shop, ...answer("The checkout summed floats.") }),
    );
    const asked = JSON.stringify({ session_id: "b", cwd: shop, ...prompt("Explain the checkout") });
    expect(contextIn(await respond("claude-code", asked))).toContain("summed floats");
    expect(faults()).not.toEqual([]);
  });
});
