// What this repository's services share with the library, beyond its public surface.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOG_FILE } from "@annalist/adapters";
import { AnnalistError } from "@annalist/core";
import { storeDir } from "./options.ts";

export { progressBar } from "./progress-bar.ts";

/** Refuses a folder that holds no store, where opening an empty one would turn a mistyped path into a success. */
export function requireStore(dir?: string): void {
  if (!existsSync(join(storeDir(dir), LOG_FILE))) {
    throw new AnnalistError(
      "not_found",
      `there is no store in ${storeDir(dir)}; name its folder with --dir or ANNALIST_DIR`,
    );
  }
}
