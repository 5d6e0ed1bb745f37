import { randomUUID } from "node:crypto";
import { type FileHandle, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AnnalistError } from "@annalist/core";
import { readLines } from "./lines.ts";

/** A temporary file. It is unlinked at once, so a crash leaves no text behind. */
export async function scratchFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `annalist-import-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600).catch(noRoom);
  await rm(path);
  return file;
}

export function noRoom(cause: Error): never {
  if (cause instanceof AnnalistError) throw cause;
  const need = "an import needs room in the temporary folder (TMPDIR)";
  throw new AnnalistError("unavailable", `${need}: ${cause.message}`, { cause });
}

/** A source can be read only once, and nothing is written until all of it has been. So what it holds waits here. */
export class Spool<T> {
  #file?: FileHandle;
  #held = "";

  async add(json: string): Promise<void> {
    this.#held += `${json}\n`;
    if (this.#held.length > 256 * 1024) await this.#flush();
  }

  async *read(): AsyncGenerator<T> {
    if (!this.#file && this.#held === "") return;
    const stream = (await this.#flush()).createReadStream({ start: 0, autoClose: false });
    for await (const { text } of readLines(stream, Infinity)) yield JSON.parse(text);
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }

  async #flush(): Promise<FileHandle> {
    this.#file ??= await scratchFile();
    await this.#file.appendFile(this.#held).catch(noRoom);
    this.#held = "";
    return this.#file;
  }
}
