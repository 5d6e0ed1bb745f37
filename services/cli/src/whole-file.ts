import { randomUUID } from "node:crypto";
import { createWriteStream, lstatSync, openSync, rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AnnalistError } from "@annalist/library";

/** Writes a file that only its owner can read, and that appears whole or not at all. Returns its size. */
export async function writeWholeFile(path: string, content: Readable, overwrite: boolean): Promise<number> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    const existing = lstatSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      throw new AnnalistError("invalid", `${path} is not a regular file; use - for standard output`);
    }
    if (existing && !overwrite) throw new AnnalistError("conflict", `${path} exists; add --force to overwrite it`);

    const file = createWriteStream(partial, { fd: openSync(partial, "wx", 0o600), flush: true });
    process.once("exit", () => rmSync(partial, { force: true }));
    await pipeline(content, file);
    await rename(partial, path);
    return file.bytesWritten;
  } catch (cause) {
    const { syscall, message } = cause as NodeJS.ErrnoException;
    throw syscall
      ? new AnnalistError("unavailable", `cannot write ${path}: ${message.split(",")[0]}`, { cause })
      : cause;
  }
}
