import { createReadStream } from "node:fs";
import { AnnalistError, unreadable } from "@annalist/core";

/** A file's path, its bytes, or a stream of them. */
export type Source = string | Uint8Array | AsyncIterable<Uint8Array | string>;

export interface Line {
  number: number;
  text: string;
}

/** The lines of UTF-8 text that are not blank. One longer than `maxLength` is refused before the rest of it is read. */
export async function* readLines(source: Source, maxLength: number): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  let [rest, number] = ["", 1];
  for await (const chunk of chunksOf(source)) {
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    for (const [index, piece] of pieces.entries()) {
      rest += piece;
      if (rest.length > maxLength) {
        throw new AnnalistError("too_large", `line ${number}: is longer than the limit of ${maxLength} characters`);
      }
      if (index === pieces.length - 1) break;
      if (rest.trim() !== "") yield { number, text: rest };
      [rest, number] = ["", number + 1];
    }
  }
  if (rest.trim() !== "") yield { number, text: rest };
}

const CHUNK = 64 * 1024;

async function* chunksOf(source: Source): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of typeof source === "string"
      ? createReadStream(source)
      : source instanceof Uint8Array
        ? [source]
        : source) {
      const bytes: unknown = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
      if (!(bytes instanceof Uint8Array)) throw new Error("it must be a file's path, bytes, or a stream of bytes");
      for (let at = 0; at < bytes.length; at += CHUNK) yield bytes.subarray(at, at + CHUNK);
    }
  } catch (cause) {
    throw unreadable(cause);
  }
}
