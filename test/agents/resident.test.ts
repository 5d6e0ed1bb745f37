import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectOf } from "@annalist/agents/places";
import { describe, expect, onTestFinished, test } from "vitest";
import { contextIn, events, newUser } from "../support/coding-agents/user.ts";
import { CLI, finished, ROOT, startNode } from "../support/processes.ts";
import { shell } from "../support/shell.ts";
import { listed, openEmbedded } from "../support/stores.ts";

const { start, prompt, answer } = events;
const PATIENTLY = { timeout: 60_000 };

/** A user whose hooks are real processes. */
function user(settings = {}) {
  const { home, dir, repository, ...given } = newUser();
  const env = { ...given.env, ...settings };
  const shop = repository("shop");
  const runFolder = join(home, `annalist-${process.getuid()}`);
  mkdirSync(runFolder, { mode: 0o700 });
  const sockets = () => readdirSync(runFolder).filter((name) => name.endsWith(".sock"));
  // A resident process ends when its store is gone.
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return {
    ...{ home, dir, env, shop, runFolder, sockets, repository },
    annalist: shell(env, shop),
    async fire(session_id: string, event: object, cli = CLI) {
      const input = JSON.stringify({ session_id, cwd: shop, ...event });
      const { stdout, ...rest } = await finished(
        startNode([cli, "hook"], { env: { ...env, CLAUDE_PROJECT_DIR: shop } }),
        input,
      );
      expect(rest).toEqual({ stderr: "", code: 0 });
      return contextIn(stdout);
    },
    /** Started as a hook would start it, but by the test, which can then watch it and kill it. */
    async reside(cli = CLI) {
      const child = startNode([cli, "hook", "--resident"], { env, cwd: runFolder });
      const exited = once(child, "exit");
      await expect.poll(sockets, PATIENTLY).toHaveLength(1);
      return { child, exited };
    },
    /** On a busy machine a hook can give up before a new resident process has stored its turn. */
    async expectTurns(expected: string[]) {
      const project = (await openEmbedded({ dir })).memory.space(projectOf(shop).space);
      await expect.poll(async () => (await listed(project)).sort(), PATIENTLY).toEqual(expected.toSorted());
    },
  };
}

describe.skipIf(process.platform === "win32")("the resident process", () => {
  test("five agents that start at once lose nothing, and the command line shows and undoes what one was told", async () => {
    const { fire, expectTurns, sockets, runFolder, dir, annalist } = user();
    const tasks = ["cart", "login", "search", "invoice", "footer"];
    await Promise.all(
      tasks.map(async (task) => {
        await fire(task, prompt(`Fix the ${task}`));
        await fire(task, answer(`Fixed the ${task}`));
      }),
    );
    await expectTurns(tasks.flatMap((task) => [`Fix the ${task}`, `Fixed the ${task}`]));
    expect(sockets()).toHaveLength(1);
    expect([runFolder, dir].map((folder) => statSync(folder).mode & 0o077)).toEqual([0, 0]);

    const { id } = await annalist.json("remember", "..", "Use British spelling", "--pinned");
    expect(await fire("next", start())).toContain("British");
    const { stdout } = await annalist.run("traces");
    expect(stdout).toMatch(/^\S+ +\w+ +claude-code:next +\(no query\)\n +\. +\w+ +\S+ +Fix/);
    expect(stdout).toMatch(new RegExp(`^ +\\.\\. ${id} .*Use British spelling`, "m"));
    await annalist.out("forget", "..", id);
    expect(await fire("last", start())).not.toContain("British");
  });

  test("a status before the first session makes no store in the repository, which would hide the agents' own", async () => {
    const { annalist, shop } = user();
    expect(await annalist.run("status")).toMatchObject({ code: 0 });
    expect(readdirSync(shop)).toEqual([".git"]);
  });

  test("it exits when it is idle", async () => {
    const { reside, sockets } = user({ ANNALIST_IDLE_SECONDS: "0.1" });
    expect(await (await reside()).exited).toEqual([0, null]);
    expect(sockets()).toEqual([]);
  });

  test("it exits when its socket is gone, since no hook can reach it", async () => {
    const { reside, runFolder } = user();
    const { exited } = await reside();
    rmSync(runFolder, { recursive: true });
    expect(await exited).toEqual([0, null]);
  });

  test("after a crash the next hook starts another", async () => {
    const { reside, fire, expectTurns, repository } = user();
    const { child, exited } = await reside();
    await fire("s", prompt("Before"));
    await expectTurns(["Before"]);
    child.kill("SIGKILL");
    await exited;
    await fire("s", { ...answer("After"), cwd: repository("shop/vendor") });
    await expectTurns(["Before", "After"]);
  });

  test("after an upgrade it gives way to the new code", async () => {
    const { reside, fire, expectTurns, home } = user();
    const cli = join(home, "package/dist/cli.js");
    function install() {
      rmSync(dirname(cli), { recursive: true, force: true });
      cpSync(dirname(CLI), dirname(cli), { recursive: true });
    }
    install();
    writeFileSync(join(home, "package/package.json"), '{ "type": "module" }');
    symlinkSync(join(ROOT, "node_modules"), join(home, "package/node_modules"));
    const { exited } = await reside(cli);
    await fire("s", prompt("Before"), cli);
    await expectTurns(["Before"]);
    install();
    await fire("s", answer("After"), cli);
    expect(await exited).toEqual([0, null]);
    await expectTurns(["Before", "After"]);
  });

  test("a hook gives up on one that hangs, on a folder that others can enter and on a bad flag, and status says why", async () => {
    const { reside, fire, runFolder, env, annalist } = user();
    (await reside()).child.kill("SIGSTOP");
    expect(await fire("s", prompt("Hello there"))).toBe("");
    chmodSync(runFolder, 0o755);
    expect(await fire("s", prompt("Hello there"))).toBe("");
    expect(await finished(startNode([CLI, "hook", "--bogus"], { env }))).toEqual({ stdout: "", stderr: "", code: 0 });
    expect((await annalist.run("status")).stdout).toMatch(/gave up after .*\n.*nobody else can enter\n.*--bogus/);
  });
});

test("the MCP server chooses the hooks' spaces and can pin, and offers nothing where a repository has opted out", async () => {
  const { env, dir, repository } = newUser();
  const shop = repository("shop");
  const cwd = join(shop, "src");
  mkdirSync(cwd);
  async function ask(...requests: object[]) {
    const lines = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`);
    return (await finished(startNode([CLI, "mcp"], { env, cwd }), lines.join(""))).stdout;
  }
  const remember = (input: object) => ({ method: "tools/call", params: { name: "remember", arguments: input } });
  await ask(remember({ text: "Uses pnpm" }), remember({ text: "Be brief", pinned: true, space: "coding:user:ana" }));
  const { memory } = await openEmbedded({ dir });
  expect(await listed(memory.space(projectOf(shop).space))).toEqual(["Uses pnpm"]);
  expect((await memory.space("coding:user:ana").list()).memories).toMatchObject([{ text: "Be brief", pinned: true }]);

  writeFileSync(join(shop, ".no-annalist"), "");
  expect(JSON.parse(await ask({ method: "tools/list" })).result).toMatchObject({ tools: [] });
});
