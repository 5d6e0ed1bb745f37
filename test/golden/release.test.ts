import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { embedder } from "../faults/embedder.js";
import { copyOf } from "../faults/folders.ts";
import { startService } from "../support/service.ts";
import { archiveOf, openEmbedded } from "../support/stores.ts";
import { releaseAnswersOf } from "./answers.ts";

const releases = readdirSync(import.meta.dirname, { recursive: true }).filter((path) =>
  /^v\d+.release[\w-]*$/.test(path),
);

describe.each(releases)("what a release wrote into %s", (release) => {
  const folder = join(import.meta.dirname, release);
  const { token, answers } = JSON.parse(readFileSync(join(folder, "answers.json"), "utf8"));
  const copyOfStore = () => copyOf(join(folder, "store"));

  test("its store opens with its read models, and gives the same answers with no warning", async () => {
    const dir = copyOfStore();
    expect(readdirSync(join(dir, "read-models"))).toHaveLength(2);
    const { memory } = await openEmbedded({ dir, embedder, onWarning: (message) => expect.unreachable(message) });
    expect(await releaseAnswersOf(memory)).toEqual(answers);
  });

  test("its store recalls as a fresh replay does, and takes writes and erasures", async () => {
    const { memory } = await openEmbedded({ dir: copyOfStore(), embedder });
    const { memory: replayed } = await openEmbedded({ embedder });
    await replayed.import(memory.export());
    const team = memory.space("acme:team");
    const found = await team.recall("refunds within how many days?");
    expect(found).toMatchObject({ hits: { 0: { memory: { text: "Refunds\n\nWithin 30 days." } } }, degraded: [] });
    const again = await replayed.space("acme:team").recall("refunds within how many days?", { asOf: found.snapshot });
    expect(again).toEqual(found);

    expect(await team.remember({ kind: "procedural", text: "Ask before deploying" })).toMatchObject({
      outcome: "unchanged",
    });
    await team.erase(found.hits[0].memory.id);
    expect(await archiveOf(memory)).not.toContain("30 days");
    expect(await memory.verify()).toMatchObject({ ok: true });
  });

  test("its backup restores", async () => {
    const { memory } = await openEmbedded();
    await memory.import(join(folder, "backup"));
    expect(await releaseAnswersOf(memory)).toEqual(answers);
  });

  test("its token still opens the service", async () => {
    const { client } = await startService({ dir: copyOfStore() });
    expect(await client({ token }).whoami()).toMatchObject({ name: "fixture", prefixes: ["acme"] });
  });
});
