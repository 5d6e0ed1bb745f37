import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { AnnalistError, hash, revision } from "@annalist/core";
import { z } from "zod";

/** What a backup folder holds so far, since its files may be encrypted to someone else. Spaces go by the hash of their name. */
export const LEDGER = ".annalist-backup.json";

/** `lacks` lists the ids that were saved without content, because a repair had given it up. */
const head = z.object({ revision, hash, lacks: z.array(z.string()).optional() });
export type SavedHead = z.output<typeof head>;

const ledger = z.object({ files: z.array(z.string()), heads: z.record(z.string(), head) });

/** Empty for anything but a backup folder. */
export async function readLedger(dir: string): Promise<z.output<typeof ledger>> {
  const path = join(dir, LEDGER);
  try {
    return existsSync(path) ? ledger.parse(JSON.parse(await readFile(path, "utf8"))) : { files: [], heads: {} };
  } catch (cause) {
    throw new AnnalistError("corrupt", `${path} cannot be read; delete it to continue without it`, { cause });
  }
}
