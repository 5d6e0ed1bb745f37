import { crc32 } from "node:zlib";
import { addToGroup } from "@annalist/core";

const TERMS_PER_BUCKET = 8;
const WORD = 4;

/** A term, ready to be looked up in many packs. */
export interface TermKey {
  bytes: Uint8Array;
  hash: number;
}

export function keyOf(term: string): TermKey {
  const bytes = Buffer.from(term);
  return { bytes, hash: crc32(bytes) };
}

/**
 * The postings of a run of rows, as a hash table that is searched where it lies, so that loading it takes no work.
 *
 * It starts with the offset of each bucket, and then of the end, in 32 bits. A bucket is a series of terms, each followed
 * by its rows, and both preceded by their length in bytes. A row is given once for each occurrence, as its distance
 * from the one before. Those numbers take 7 bits to a byte.
 */
export class PackedPostings {
  readonly bytes: Buffer;
  readonly #buckets: number;
  #at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#buckets = bytes.readUInt32LE() / WORD - 1;
  }

  /** Packs the terms of each row. */
  static of(rows: string[][]): PackedPostings {
    const occurrences = new Map<string, number[]>();
    for (const [row, terms] of rows.entries()) for (const term of terms) addToGroup(occurrences, term, row);
    const buckets = Array.from({ length: 1 + occurrences.size / TERMS_PER_BUCKET }, (): number[] => []);
    for (const [term, holders] of occurrences) {
      const { bytes, hash } = keyOf(term);
      const gaps: number[] = [];
      for (const [place, row] of holders.entries()) writeNumber(gaps, row - (holders[place - 1] ?? 0));
      const bucket = buckets[hash % buckets.length] as number[];
      writeField(bucket, bytes);
      writeField(bucket, gaps);
    }
    let at = WORD * (buckets.length + 1);
    const packed = Buffer.alloc(buckets.reduce((sum, { length }) => sum + length, at));
    for (const [index, bucket] of [...buckets, []].entries()) {
      packed.writeUInt32LE(at, WORD * index);
      packed.set(bucket, at);
      at += bucket.length;
    }
    return new PackedPostings(packed);
  }

  /** Tells of each occurrence of a term, in order of row. */
  find({ bytes: term, hash }: TermKey, onRow: (row: number) => void): void {
    const bucket = WORD * (hash % this.#buckets);
    const end = this.bytes.readUInt32LE(bucket + WORD);
    for (this.#at = this.bytes.readUInt32LE(bucket); this.#at < end; this.#skipField()) {
      const start = this.#skipField();
      if (this.#at - start !== term.length || !this.#holds(term, start)) continue;
      this.#readRows(onRow);
      return;
    }
  }

  *terms(): Generator<string> {
    for (let at = this.bytes.readUInt32LE(); at < this.bytes.length; ) {
      this.#at = at;
      const term = this.bytes.toString("utf8", this.#skipField(), this.#at);
      this.#skipField();
      at = this.#at;
      yield term;
    }
  }

  #holds(term: Uint8Array, start: number): boolean {
    for (let i = 0; i < term.length; i++) if (term[i] !== this.bytes[start + i]) return false;
    return true;
  }

  #readRows(onRow: (row: number) => void): void {
    const length = this.#readNumber();
    for (let row = 0, end = this.#at + length; this.#at < end; ) {
      row += this.#readNumber();
      onRow(row);
    }
  }

  /** Gives where the field's bytes start. */
  #skipField(): number {
    const length = this.#readNumber();
    this.#at += length;
    return this.#at - length;
  }

  #readNumber(): number {
    for (let number = 0, shift = 0; ; shift += 7) {
      const byte = this.bytes[this.#at++] as number;
      number |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return number;
    }
  }
}

function writeField(bytes: number[], field: ArrayLike<number>): void {
  writeNumber(bytes, field.length);
  for (let i = 0; i < field.length; i++) bytes.push(field[i] as number);
}

function writeNumber(bytes: number[], number: number): void {
  let rest = number;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
}
