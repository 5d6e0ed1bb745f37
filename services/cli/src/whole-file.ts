import { randomUUID } from "node:crypto";
import { createWriteStream, lstatSync, rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AnnalistError } from "@annalist/library";

/** Writes a file that only its owner can read, and that appears whole or not at all. Returns its size. */
export async function writeWholeFile(path: string, content: Readable, overwrite: boolean): Promise<number> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new AnnalistError("invalid", `${path} is not a regular file; use - for standard output`);
  if (existing && !overwrite) throw new AnnalistError("conflict", `${path} exists; add --force to overwrite it`);

  const partial = `${path}.${randomUUID()}.partial`;
  const discard = (): void => rmSync(partial, { force: true });
  process.once("exit", discard);
  const file = createWriteStream(partial, { mode: 0o600, flush: true });
  await pipeline(content, file).catch((cause: NodeJS.ErrnoException) => {
    throw cause.syscall
      ? new AnnalistError("unavailable", `cannot write ${path}: ${cause.message.split(",")[0]}`, { cause })
      : cause;
  });
  await rename(partial, path);
  return file.bytesWritten;
}
