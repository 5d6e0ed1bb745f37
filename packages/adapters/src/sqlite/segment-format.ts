import { deflateRawSync, inflateRawSync } from "node:zlib";
import { dot } from "@annalist/core";
import { type Embedding, type PackedChanges, PackedPostings, packChanges, type SearchChange } from "@annalist/engine";
import { joinVectors } from "../stored.ts";

// A segment holds changes or vectors as a corpus takes them in: the length of some compressed JSON, that JSON, and then
// the postings or the vectors as they are searched.

const LENGTH_BYTES = 4;

export type Embedded = Required<Embedding>;

interface VectorColumns {
  dimensions: number;
  /** For each entry, its revision and its number of vectors. */
  revisions: number[];
  passages: number[];
  /** For each vector, its dot product with itself. */
  squares: number[];
}

export function encodeChanges(changes: SearchChange[]): Buffer {
  const { columns, postings } = packChanges(changes);
  return join(columns, postings.bytes);
}

export function decodeChanges(bytes: Buffer): PackedChanges {
  const [columns, postings] = split<PackedChanges["columns"]>(bytes);
  return { columns, postings: new PackedPostings(postings) };
}

export function encodeVectors(entries: Embedded[]): Buffer {
  const all = entries.flatMap(({ vectors }) => vectors);
  const columns: VectorColumns = {
    dimensions: all[0]?.length ?? 0,
    revisions: entries.map(({ revision }) => revision),
    passages: entries.map(({ vectors }) => vectors.length),
    squares: all.map((vector) => dot(vector, vector)),
  };
  return join(columns, joinVectors(all));
}

export function eachVectors(
  bytes: Buffer,
  onEntry: (revision: number, vectors: Int8Array[], squares: number[]) => void,
): void {
  const [{ dimensions, revisions, passages, squares }, { buffer, byteOffset }] = split<VectorColumns>(bytes);
  for (let entry = 0, next = 0; entry < revisions.length; entry++) {
    const own = squares.slice(next, next + (passages[entry] as number));
    const vectors = own.map(() => new Int8Array(buffer, byteOffset + dimensions * next++, dimensions));
    onEntry(revisions[entry] as number, vectors, own);
  }
}

function join(columns: object, rest: Uint8Array): Buffer {
  const json = deflateRawSync(JSON.stringify(columns), { level: 1 });
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json, rest]);
}

function split<Columns>(bytes: Buffer): [Columns, Buffer] {
  const end = LENGTH_BYTES + bytes.readUInt32LE();
  return [JSON.parse(inflateRawSync(bytes.subarray(LENGTH_BYTES, end)).toString()), bytes.subarray(end)];
}
