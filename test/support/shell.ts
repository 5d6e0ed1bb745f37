import { join } from "node:path";
import { expect } from "vitest";
import { temporaryFolder } from "./backends.ts";
import { CLI, finished, startNode } from "./processes.ts";
import { openEmbedded } from "./stores.ts";

/** A shell in an empty folder, where the store is the default one. */
export function shell(env = {}, cwd = temporaryFolder()) {
  const run = (...args) => finished(startNode([CLI, ...args], { cwd, env }));
  const out = async (...args) => {
    const { stdout, ...rest } = await run(...args);
    expect(rest).toEqual({ stderr: "", code: 0 });
    return stdout;
  };
  const json = async (...args) => JSON.parse(await out(...args, "--json"));
  return { cwd, run, out, json, library: () => openEmbedded({ dir: join(cwd, ".annalist") }) };
}
