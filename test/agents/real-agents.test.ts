import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { projectOf } from "../../services/agents/src/places.ts";
import { temporaryFolder } from "../support/backends.ts";
import { REAL_AGENTS, runAgent } from "../support/coding-agents/agents.ts";
import { optional } from "../support/optional.ts";
import { shell } from "../support/shell.ts";
import { openEmbedded } from "../support/stores.ts";

const TOLD = "The tests need Postgres on the port named quokka";
const ANSWER = "The tests now use it, through wombat.";
const PINNED = "Name each branch after a numbat";
const ASKED = "Which port do the tests need?";

/** They all have one name. */
function repository() {
  const root = join(realpathSync(temporaryFolder()), "shop");
  mkdirSync(join(root, "src"), { recursive: true });
  execFileSync("git", ["init", "--quiet", root]);
  return root;
}

optional("ANNALIST_TEST_AGENTS", "Linux's network namespaces and the npm registry", "the real coding agents", () => {
  beforeAll(() => Promise.all(REAL_AGENTS.map((agent) => agent.command())).then(() => {}), 600_000);

  test.each(REAL_AGENTS)("$name remembers in its next session, and only in that repository", async (agent) => {
    const [HOME, shop, other] = [realpathSync(temporaryFolder()), repository(), repository()];
    const { out, json } = shell({ HOME });
    const env = { HOME, ANNALIST_EMBEDDER: "none" };
    await out("install", agent.name);

    const script = [
      { call: agent.write(join(shop, "db.env"), "file content") },
      { call: { ...agent.remember, input: { text: PINNED, pinned: true } } },
      { text: ANSWER },
    ];
    await runAgent(agent, { cwd: shop, env, prompt: TOLD, script });
    const question = { env, prompt: ASKED, script: [{ text: "I will look." }] };
    const [next] = await runAgent(agent, { ...question, cwd: join(shop, "src") });
    for (const text of [TOLD, ANSWER, PINNED]) expect(next).toContain(text);
    const elsewhere = (await runAgent(agent, { ...question, cwd: other })).join();
    expect(elsewhere).toContain(ASKED);
    expect(elsewhere).not.toMatch(/quokka|wombat|numbat/);

    const { memory: store } = await openEmbedded({ dir: join(HOME, ".annalist") });
    const space = store.space(projectOf(shop).space);
    const texts = async (space) => (await space.list({ kind: "episodic" })).memories.map(({ text }) => text);
    const said = [TOLD, ANSWER, "Changed files: db.env", ASKED, "I will look."];
    expect(await texts(space)).toEqual(said);

    // Its own transcripts have the same turns as its hooks gave, so they add nothing, not even what was erased.
    const transcripts = join(HOME, agent.transcripts);
    await space.erase([(await space.list()).memories[0].id]);
    expect(await json("import", transcripts)).toMatchObject({ formats: [agent.name], spaces: 2, imported: 0 });
    const dir = temporaryFolder();
    await out("import", transcripts, "--dir", dir);
    const { memory: imported } = await openEmbedded({ dir });
    expect(await texts(imported.space(projectOf(shop).space))).toEqual(said);
  });
});
