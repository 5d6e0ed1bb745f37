import { accessSync, constants, existsSync, rmSync, statSync } from "node:fs";
import { chmod, copyFile, mkdtemp, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Storage } from "@annalist/engine";
import { LOG_FILE } from "./folder.ts";

// SQLite must write beside a file even to read it, and reads need read models. So a read-only store is read from a copy.

/** Whether a folder holds a store that this process may not write to. Its modes count, even for the superuser. */
export function isReadOnly(dir: string): boolean {
  const log = join(dir, LOG_FILE);
  if (!existsSync(log)) return false;
  try {
    for (const path of [dir, log]) accessSync(path, constants.W_OK);
    return [dir, log].some((path) => (statSync(path).mode & 0o222) === 0);
  } catch {
    return true;
  }
}

/** Copies a store's sources of truth into a private temporary folder, which `close` deletes. */
export async function temporaryCopy(source: string): Promise<{ dir: string; close(): void }> {
  const dir = await mkdtemp(join(tmpdir(), "annalist-read-only-"));
  const close = (): void => {
    rmSync(dir, { recursive: true, force: true });
    process.off("exit", close);
  };
  process.on("exit", close);
  try {
    const files = (await readdir(source)).filter((name) => /\.db(-wal)?$/.test(name));
    // The log comes before the keys, so that every event has its key.
    for (const name of files.sort().reverse()) {
      await copyFile(join(source, name), join(dir, name), constants.COPYFILE_FICLONE);
      await chmod(join(dir, name), 0o600);
    }
    return { dir, close };
  } catch (cause) {
    close();
    throw new AnnalistError("unavailable", `cannot copy the read-only store in ${source}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** What was written to the copy would be lost, so nothing may be. */
export function refusingWrites(storage: Storage, dir: string): Storage {
  const refuse = (): Promise<never> => Promise.reject(readOnlyError(dir));
  return {
    ...storage,
    log: { ...storage.log, append: refuse },
    keys: { ...storage.keys, destroyAll: refuse },
    tokens: { ...storage.tokens, add: refuse, revoke: refuse },
  };
}

export function readOnlyError(dir: string): AnnalistError {
  return new AnnalistError("refused", `the store in ${dir} is read-only`);
}
