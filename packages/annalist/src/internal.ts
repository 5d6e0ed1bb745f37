// What this repository's services share with the library, beyond its public surface.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOG_FILE } from "@annalist/adapters";
import { storeDir } from "./options.ts";

export { type Engine, Tokens } from "@annalist/engine";
export { Access } from "./access.ts";
export { MemoryStore } from "./memory-store.ts";
export { openEngine } from "./open-memory.ts";
export { progressBar } from "./progress-bar.ts";

/** Says so if a folder holds no store, where opening an empty one would turn a mistyped path into a success. */
export function missingStore(dir?: string): string | undefined {
  if (existsSync(join(storeDir(dir), LOG_FILE))) return undefined;
  return `there is no store in ${storeDir(dir)}; name its folder with --dir or ANNALIST_DIR`;
}
