import { join } from "node:path";
import { expect } from "vitest";
import { temporaryFolder } from "./backends.ts";
import { CLI, finished, startNode } from "./processes.ts";
import { openEmbedded } from "./stores.ts";

/** On a busy machine, any task may be slow enough to be announced. */
const PROGRESS = /^[A-Z][a-z]+ing\b.*\.\.\.\n/gm;

/** A shell in an empty folder, where the store is the default one. */
export function shell(env = {}, cwd = temporaryFolder()) {
  const run = (...args) => finished(startNode([CLI, ...args], { cwd, env }));
  const out = async (...args) => {
    const { stdout, stderr, code } = await run(...args);
    expect({ stderr: stderr.replace(PROGRESS, ""), code }).toEqual({ stderr: "", code: 0 });
    return stdout;
  };
  const json = async (...args) => JSON.parse(await out(...args, "--json"));
  return { cwd, run, out, json, library: () => openEmbedded({ dir: join(cwd, ".annalist") }) };
}
