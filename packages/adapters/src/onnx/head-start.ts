// A model takes about as long to load as Annalist's modules do, so a command can start it before it loads them.
// This file must therefore import nothing that is large.

import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import envPaths from "env-paths";
import { damagedIn } from "./checksums.ts";
import { DEFAULT_MODEL } from "./default-model.ts";
import type { Request } from "./messages.ts";

const startedEarly = new Map<string, ChildProcess>();

/** The folder in which models are cached for this user. */
export function modelCache(): string {
  return join(process.env.ANNALIST_CACHE_DIR || envPaths("annalist", { suffix: "" }).cache, "models");
}

export function forkModelProcess(folder: string): ChildProcess {
  return fork(new URL("./model-process.js", import.meta.url), [folder], {
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
}

/** Has a process load the default model, if that is cached and intact. Whatever fails is left for its runner to meet. */
export async function startDefaultModel(): Promise<void> {
  const folder = join(modelCache(), DEFAULT_MODEL.name);
  const child = forkModelProcess(folder).on("error", () => {});
  child.unref();
  child.channel?.unref();
  process.once("exit", () => child.kill());
  if ((await damagedIn(folder, DEFAULT_MODEL.files)).length > 0) return void child.kill();
  child.send({ load: true } satisfies Request);
  startedEarly.set(folder, child);
}

/** The process that was started for a folder, whose files have been checked. Only the first caller gets it. */
export function takeEarlyProcess(folder: string): ChildProcess | undefined {
  const child = startedEarly.get(folder);
  startedEarly.delete(folder);
  return child?.connected ? child : undefined;
}
