import { inflateRawSync } from "node:zlib";
import { AnnalistError } from "@annalist/core";
import { peek } from "../bytes.ts";
import { HEAD_BYTES } from "../envelope.ts";
import { type AvroType, fieldsOf, newerSnapshot, SNAPSHOT } from "../table.ts";
import type { File } from "./files.ts";

// Reads our own snapshots in Avro's container format. The library that writes them trusts the counts in a file, so
// one wrong byte could make it loop for hours or take all memory. Here every item has to be paid for with a byte.

export const BLOCK_BYTES = 8 * 2 ** 20;
const MARKER_BYTES = 16;
/** Room for the two numbers that start a block. */
const COUNTS_BYTES = 20;

class Cursor {
  readonly #buffer: Buffer;
  #at = 0;

  constructor(buffer: Buffer) {
    this.#buffer = buffer;
  }

  get rest(): Buffer {
    return this.#buffer.subarray(this.#at);
  }

  take(length: number): Buffer {
    return this.#buffer.subarray(this.#pass(length), this.#at);
  }

  long(): number {
    let zigzag = 0;
    for (let scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = this.#buffer.readUInt8(this.#pass(1));
      zigzag += (byte & 127) * scale;
      if (byte < 128) return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    }
    throw new Error("a number is too long");
  }

  list<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let count = this.long(); count !== 0; count = this.long()) {
      // A negative count is followed by the size of its items.
      if (count < 0) this.long();
      for (let left = Math.abs(count); left > 0; left--) items.push(item());
    }
    return items;
  }

  text(): string {
    return this.take(this.long()).toString();
  }

  value(type: AvroType | undefined): unknown {
    if (Array.isArray(type)) return this.value(type[this.long()]);
    if (typeof type === "object") return this.list(() => this.value(type.items));
    switch (type) {
      case "null":
        return null;
      case "boolean":
        return this.#buffer[this.#pass(1)] !== 0;
      case "long":
        return this.long();
      case "float":
        return this.#buffer.readFloatLE(this.#pass(4));
      case "double":
        return this.#buffer.readDoubleLE(this.#pass(8));
      case "string":
        return this.text();
      default:
        throw new Error("a value has no type");
    }
  }

  /** Moves past some bytes, and says where they start. */
  #pass(length: number): number {
    if (length < 0 || this.#at + length > this.#buffer.length) throw new Error("it ends in the middle of a value");
    this.#at += length;
    return this.#at - length;
  }
}

/** Each record, as its fields' names and values. */
export async function* avroRecords({ bytes, expand }: File): AsyncGenerator<[string, unknown][]> {
  let input = new Cursor(Buffer.alloc(0));
  /** Reads on until that many bytes are at hand or the file ends, and says whether any are. */
  async function fill(length: number): Promise<boolean> {
    const { head: next } = await peek(bytes, length - input.rest.length);
    if (next.length > 0) input = new Cursor(Buffer.concat([input.rest, next]));
    return input.rest.length > 0;
  }

  await fill(HEAD_BYTES);
  const { deflated, marker, withStatus } = headerOf(input);
  const fields = fieldsOf(withStatus);
  while (await fill(COUNTS_BYTES)) {
    const count = input.long();
    const size = input.long();
    if (size > BLOCK_BYTES) throw new Error(`a block exceeds the limit of ${BLOCK_BYTES} bytes`);
    await fill(size + MARKER_BYTES);
    const data = input.take(size);
    if (!input.take(MARKER_BYTES).equals(marker)) throw new Error("a block does not end with the file's marker");
    const block = new Cursor(deflated ? inflateRawSync(data, { maxOutputLength: BLOCK_BYTES }) : data);
    if (deflated) expand(block.rest.length);
    for (let left = count; left > 0; left--) {
      yield fields.map(({ name, type }) => [name, block.value(type)]);
    }
    if (block.rest.length > 0) throw new Error("a block holds more records than it counts");
  }
}

/** The schema is ours, and is not taken from the file. */
function headerOf(input: Cursor): { deflated: boolean; marker: Buffer; withStatus: boolean } {
  input.take("Obj\x01".length);
  const settings = new Map(input.list((): [string, string] => [input.text(), input.text()]));
  const schema = settings.get("avro.schema") ?? "";
  const version = Number(schema.match(/"annalist\.v(\d+)/)?.[1]);
  if (!version) throw new AnnalistError("invalid", "it is Avro, but not an Annalist snapshot");
  if (version !== SNAPSHOT.version) throw newerSnapshot(version);
  const codec = settings.get("avro.codec") ?? "null";
  if (codec !== "null" && codec !== "deflate") {
    throw new AnnalistError("invalid", "it is Avro with a codec other than deflate; write it again with that, or none");
  }
  return { deflated: codec === "deflate", marker: input.take(MARKER_BYTES), withStatus: schema.includes('"status"') };
}
