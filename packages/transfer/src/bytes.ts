import { createReadStream } from "node:fs";
import { type Duplex, pipeline } from "node:stream";
import { unreadable } from "@annalist/core";

/** A path, a file's bytes, or a stream of them. */
export type Source = string | Uint8Array | AsyncIterable<Uint8Array | string>;
export type Bytes = AsyncIterable<Uint8Array>;

const CHUNK = 64 * 1024;

export async function* chunksOf(source: Source): AsyncGenerator<Uint8Array> {
  try {
    const chunks =
      typeof source === "string" ? createReadStream(source) : source instanceof Uint8Array ? [source] : source;
    for await (const chunk of chunks) {
      const bytes: unknown = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
      if (!(bytes instanceof Uint8Array)) throw new Error("it must be a file's path, bytes, or a stream of bytes");
      for (let at = 0; at < bytes.length; at += CHUNK) yield bytes.subarray(at, at + CHUNK);
    }
  } catch (cause) {
    throw unreadable(cause);
  }
}

/** Passes bytes on, and says how many have gone by, in all and just now. */
export async function* metered(bytes: Bytes, report: (done: number, added: number) => void): Bytes {
  let done = 0;
  for await (const chunk of bytes) {
    done += chunk.length;
    report(done, chunk.length);
    yield chunk;
  }
}

export interface Peeked {
  head: Buffer;
  /** The whole stream again, with the head as its first chunk. */
  all: Bytes;
  drop(): Promise<unknown>;
}

/** Takes at least the first `length` bytes, if there are as many. `drop` is for a stream that will not be read. */
export async function peek(bytes: Bytes, length: number): Promise<Peeked> {
  const rest = bytes[Symbol.asyncIterator]();
  const taken: Uint8Array[] = [];
  for (let size = 0; size < length; ) {
    const { done, value } = await rest.next();
    if (done) break;
    size += value.length;
    taken.push(value);
  }
  const head = Buffer.concat(taken);
  const drop = async (): Promise<unknown> => rest.return?.();
  async function* all(): Bytes {
    try {
      if (head.length > 0) yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await drop();
    }
  }
  return { head, all: all(), drop };
}

/** Passes items through a Node stream. An error on either side is thrown to the reader. */
export async function* through<T>(items: AsyncIterable<unknown>, transform: Duplex): AsyncGenerator<T> {
  yield* pipeline(items, transform, () => {});
}
