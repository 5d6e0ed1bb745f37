// Has a release import some files, so that later commits can import them again: tsx test/golden/write-imports.ts DIST FOLDER
// DIST is that release's build. The folder is test/golden/vN/imports, holds the files in `sources`, and is never written again.

import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [dist, folder] = process.argv.slice(2).map((path) => resolve(path));
const { openMemory } = await import(join(dist, "index.js"));
const memory = await openMemory({ dir: await mkdtemp(join(tmpdir(), "annalist-")), embedder: "none" });
await memory.import(join(folder, "sources"), { space: "ana" });
await writeFile(join(folder, "archive.jsonl"), memory.export(), { flag: "wx" });
await memory.close();
