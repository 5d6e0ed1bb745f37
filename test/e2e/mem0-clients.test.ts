import { execFile } from "node:child_process";
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { optional } from "../support/optional.ts";
import { environment, ROOT } from "../support/processes.ts";
import { startService } from "../support/service.ts";

// Mem0's packages bring many others, one of which needs a compiler. So they are installed for these tests alone.

/** A folder with the clients' pinned versions, and a server with a token for them. */
async function prepare() {
  const cwd = temporaryFolder();
  cpSync(join(ROOT, "test/e2e/mem0-clients"), cwd, { recursive: true });
  const env = environment({ MEM0_TELEMETRY: "false", MEM0_DIR: cwd });
  const run = async (program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;
  const service = await startService();
  const { token } = await service.client().createToken({ role: "admin", prefixes: ["shop"] });
  return { cwd, run, host: `${service.url}/mem0`, apiKey: token };
}

optional("ANNALIST_TEST_MEM0", "Python 3.11+, pip 22.3+ and downloads", "Mem0's own clients", () => {
  test("the TypeScript client works unchanged", async () => {
    const { cwd, run, host, apiKey } = await prepare();
    await run("npm", "ci", "--no-audit");
    vi.stubEnv("MEM0_TELEMETRY", "false");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { MemoryClient, MemoryNotFoundError, ValidationError } = createRequire(join(cwd, "program.js"))("mem0ai");
    const client = new MemoryClient({ apiKey, host });
    const texts = ({ results }) => results.map(({ memory }) => memory).sort();
    const say = (content, options) => client.add([{ role: "user", content }], options);
    const userId = "auth0|ana:é/%41";
    await client.ping();

    const [{ id }] = (await say("I keep bees", { userId, agentId: "helper", metadata: { myTopic: "hobby" } })).results;
    const [other] = (await say("I row", { userId, runId: "r1", infer: false, timestamp: 1_700_000_000 })).results;
    await say("I keep bees too", { userId: "bo" });
    expect((await client.search("bees", { filters: { user_id: userId }, topK: 3 })).results).toMatchObject([
      { id, memory: "I keep bees", userId, agentId: "helper", metadata: { myTopic: "hobby" } },
    ]);
    expect(await client.getAll({ filters: { userId }, page: 2, pageSize: 1 })).toMatchObject({
      count: 2,
      next: null,
      results: [{ id: other.id, runId: "r1", createdAt: "2023-11-14T22:13:20.000Z" }],
    });

    await client.update(id, { text: "I keep wasps" });
    await client.batchUpdate([{ memoryId: id, text: "I keep ants" }]);
    expect(await client.get(id)).toMatchObject({ id, memory: "I keep ants" });
    expect((await client.history(id)).at(-1)).toMatchObject({ oldMemory: "I keep wasps", newMemory: "I keep ants" });
    expect((await client.users()).results.map(({ name }) => name)).toEqual([userId, "bo", "r1", "helper"]);

    await client.delete(id);
    await expect(client.get(id)).rejects.toThrow(MemoryNotFoundError);
    await client.batchDelete([other.id]);
    expect(texts(await client.getAll({ filters: { user_id: "*" } }))).toEqual(["I keep bees too"]);
    await client.deleteAll({ userId: "bo" });
    await expect(client.getProject({})).rejects.toThrow(ValidationError);
    await say("I ski", { userId, appId: "shop" });
    await client.deleteUsers();
    expect((await client.users()).count).toBe(0);
  });

  test("the Python clients work unchanged", async () => {
    const { cwd, run, host, apiKey } = await prepare();
    const python = join(cwd, "venv/bin/python");
    await run("python3", "-m", "venv", "--without-pip", "venv");
    await run("python3", "-m", "pip", "--python", python, "install", "--no-compile", "--no-deps", "-rrequirements.txt");
    expect(await run(python, "drive.py", host, apiKey)).toBe("done\n");
  });
});
