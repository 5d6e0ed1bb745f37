import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** It is apart from the other places, so that a hook need not load those. */
export function agentsStoreDir(): string {
  return resolve(process.env.ANNALIST_DIR || join(homedir(), ".annalist"));
}
