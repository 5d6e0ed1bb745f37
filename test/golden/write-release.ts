// Has a release write a store, which every later commit must open: tsx test/golden/write-release.ts DIST FOLDER
// DIST is that release's build. The folder is test/golden/vN/release-COMMIT, and is never written again.

import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { embedder } from "../faults/embedder.js";
import { releaseAnswersOf } from "./answers.ts";

const [dist, folder] = process.argv.slice(2).map((path) => resolve(path));
const dir = join(folder, "store");
mkdirSync(folder);
const { openMemory } = await import(join(dist, "index.js"));
const memory = await openMemory({ dir, embedder, clock: () => Date.parse("2026-02-01T00:00:00Z") });
await memory.import(join(folder, "../archive.jsonl"));

const team = memory.space("acme:team");
const messages = Array.from({ length: 14 }, (_, turn) => ({
  role: turn % 2 ? "assistant" : "user",
  text: `Step ${turn} of the Mercury launch is ${turn % 3 ? "ready" : "blocked by the audit"}.`,
}));
const { results } = await team.observe({ session: "launch", messages });
await team.compress();
await team.addDocument({ name: "refunds.md", text: "# Refunds\n\nWithin 30 days.\n\n# Shipping\n\nBy rail." });
await team.saveCheckpoint("launch", { step: 2 });
await team.remember({ relation: { subject: "Łucja", predicate: "leads", object: "Mercury" }, tags: ["people"] });
await team.remember({ kind: "procedural", text: "Ask before deploying", pinned: true });
await team.erase(results[13].id);
await memory.catchUp();
await memory.backup(join(folder, "backup"));
const answers = await releaseAnswersOf(memory);
await memory.close();

const create = [
  join(dist, "cli.js"),
  "token",
  "create",
  "--name",
  "fixture",
  "--space",
  "acme",
  "--json",
  "--dir",
  dir,
];
const { token } = JSON.parse(execFileSync(process.execPath, create).toString());
writeFileSync(join(folder, "answers.json"), `${JSON.stringify({ token, answers })}\n`);
rmSync(join(dir, "write.lock"));
