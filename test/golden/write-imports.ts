// Has a release import some files, so that later commits can import them again: tsx test/golden/write-imports.ts DIST FOLDER [apart]
// DIST is that release's build. The folder lies in test/golden/vN, holds the files in `sources`, and is never written again.
// They are imported together into one space, or with `apart` each into a space of its own name.

import { mkdtemp, readdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [dist, folder] = process.argv.slice(2, 4).map((path) => resolve(path));
const { openMemory } = await import(join(dist, "index.js"));
const memory = await openMemory({ dir: await mkdtemp(join(tmpdir(), "annalist-")), embedder: "none" });
const sources = join(folder, "sources");
if (process.argv[4] === "apart") {
  for (const name of await readdir(sources)) await memory.import(join(sources, name), { space: name });
} else await memory.import(sources, { space: "ana" });
await writeFile(join(folder, "archive.jsonl"), memory.export(), { flag: "wx" });
await memory.close();
