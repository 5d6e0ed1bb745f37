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

/** Passes bytes on, and says how many have gone by. */
export async function* metered(bytes: Bytes, report: (done: number) => void): AsyncGenerator<Uint8Array> {
  let done = 0;
  for await (const chunk of bytes) {
    done += chunk.length;
    report(done);
    yield chunk;
  }
}

/** At least the first `length` bytes, if there are as many, and the whole stream again. `drop` is for one that will not be read. */
export async function peek(
  bytes: Bytes,
  length: number,
): Promise<{ head: Buffer; all: Bytes; drop(): Promise<unknown> }> {
  const rest = bytes[Symbol.asyncIterator]();
  const taken: Uint8Array[] = [];
  for (let size = 0; size < length; ) {
    const { done, value } = await rest.next();
    if (done) break;
    size += value.length;
    taken.push(value);
  }
  const drop = async (): Promise<unknown> => rest.return?.();
  async function* all(): Bytes {
    try {
      yield* taken;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await drop();
    }
  }
  return { head: Buffer.concat(taken), all: all(), drop };
}

/** Passes items through a Node stream. An error on either side is thrown to the reader. */
export async function* through<T>(items: AsyncIterable<unknown>, transform: Duplex): AsyncGenerator<T> {
  yield* pipeline(items, transform, () => {});
}
