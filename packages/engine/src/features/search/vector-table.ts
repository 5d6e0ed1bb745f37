import { dot, normOf } from "@annalist/core";
import compile from "watr/compile";

/** The kernel takes this many bytes of a row at a time. What it takes past the row's end meets zeros in the query. */
const STRIDE = 64;
const PAGE = 64 * 1024;

const sumOver = (offsets: number[]): string =>
  offsets
    .map(
      (at) =>
        `(i32x4.dot_i16x8_s (v128.load8x8_s offset=${at} (local.get $row)) (v128.load offset=${2 * at} (local.get $at)))`,
    )
    .reduce((sum, product) => `(i32x4.add ${sum} ${product})`);

/**
 * Writes to `$out` the dot product of the query, which is at address 0 in 16-bit numbers, with each of `$count` rows of
 * `$width` signed bytes. WebAssembly SIMD runs wherever Node does and, unlike a nearest-neighbour library, scores every
 * row: filters and ties can then be applied exactly.
 */
const KERNEL = `(module
  (memory (export "memory") 2)
  (func (export "dots") (param $row i32) (param $count i32) (param $width i32) (param $out i32)
    (local $at i32) (local $next i32) (local $sum v128)
    (loop $rows
      (local.set $at (i32.const 0))
      (local.set $next (i32.add (local.get $row) (local.get $width)))
      (local.set $sum (v128.const i32x4 0 0 0 0))
      (loop $columns
        (local.set $sum (i32x4.add (local.get $sum) (i32x4.add ${sumOver([0, 8, 16, 24])} ${sumOver([32, 40, 48, 56])})))
        (local.set $row (i32.add (local.get $row) (i32.const ${STRIDE})))
        (local.set $at (i32.add (local.get $at) (i32.const ${2 * STRIDE})))
        (br_if $columns (i32.lt_u (local.get $at) (i32.shl (local.get $width) (i32.const 1)))))
      (i32.store (local.get $out) (i32.add
        (i32.add (i32x4.extract_lane 0 (local.get $sum)) (i32x4.extract_lane 1 (local.get $sum)))
        (i32.add (i32x4.extract_lane 2 (local.get $sum)) (i32x4.extract_lane 3 (local.get $sum)))))
      (local.set $row (local.get $next))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $rows (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))))`;

// A kernel's memory: the query, the products of a block of rows, then the rows.
const PRODUCTS = PAGE / 2;
const BLOCK = 4_096;
const ROWS = PAGE;
/** Each memory reserves gigabytes of addresses, so tables up to this size share one, and are copied into it to be scanned. */
const SMALL_BYTES = 16 * PAGE;
/** What a norm and the row's other numbers roughly cost in memory. */
const NORM_BYTES = 20;
/** More than a product and a quotient can differ by rounding. */
const ROUNDING = 1e-9;

interface Kernel {
  memory: WebAssembly.Memory;
  dots(row: number, count: number, width: number, out: number): void;
}
let module: WebAssembly.Module | undefined;
let shared: Kernel | undefined;

/** A kernel, new or grown, with room for this many bytes of rows. */
function kernelFor(bytes: number, existing?: Kernel): Kernel {
  module ??= new WebAssembly.Module(compile(KERNEL));
  const kernel = existing ?? (new WebAssembly.Instance(module).exports as unknown as Kernel);
  kernel.memory.grow(Math.ceil((ROWS + bytes + STRIDE - kernel.memory.buffer.byteLength) / PAGE));
  return kernel;
}

/** A query beside a table. It can be used until the next is made, for any table. */
export interface Comparison {
  cosine(row: number): number;
  /**
   * Goes through the first `count` rows, and tells of each whose cosine is positive and may reach the bar. That is
   * what `onNear` last gave.
   */
  scan(count: number, onNear: (row: number, cosine: number) => number): void;
}

/** Vectors of one length, end to end. */
export class VectorTable {
  #own?: Kernel;
  #bytes: Int8Array = new Int8Array();
  readonly #norms: number[] = [];

  get byteLength(): number {
    return this.#bytes.byteLength + this.#norms.length * NORM_BYTES;
  }

  add(vector: Int8Array, square = dot(vector, vector)): void {
    const end = this.#norms.push(Math.sqrt(square)) * vector.length;
    if (end > this.#bytes.length) this.#grow(Math.ceil(end * 1.25));
    this.#bytes.set(vector, end - vector.length);
  }

  compare(query: Int8Array): Comparison {
    const width = query.length;
    const norms = this.#norms;
    const norm = normOf(query);
    shared ??= kernelFor(SMALL_BYTES);
    const { memory, dots } = this.#own ?? shared;
    if (!this.#own) new Int8Array(memory.buffer, ROWS).set(this.#bytes);
    new Int16Array(memory.buffer).fill(0, width, Math.ceil(width / STRIDE) * STRIDE).set(query);
    // The place after a block's products is for a single one, which may be asked for in the middle of a scan.
    const products = new Int32Array(memory.buffer, PRODUCTS, BLOCK + 1);
    const cosineOf = (row: number, place: number): number =>
      (products[place] as number) / ((norms[row] as number) * norm || 1);

    return {
      cosine(row) {
        dots(ROWS + row * width, 1, width, PRODUCTS + BLOCK * 4);
        return cosineOf(row, BLOCK);
      },
      scan(count, onNear) {
        let bar = 0;
        for (let first = 0; first < count; first += BLOCK) {
          const rows = Math.min(BLOCK, count - first);
          dots(ROWS + first * width, rows, width, PRODUCTS);
          for (let i = nextOver(bar, products, norms, first, 0, rows); i < rows; ) {
            bar = onNear(first + i, cosineOf(first + i, i)) * norm * (1 - ROUNDING);
            i = nextOver(bar, products, norms, first, i + 1, rows);
          }
        }
      },
    };
  }

  #grow(length: number): void {
    const outside = this.#own ? [] : this.#bytes;
    if (length > SMALL_BYTES) this.#own = kernelFor(length, this.#own);
    this.#bytes = this.#own ? new Int8Array(this.#own.memory.buffer, ROWS, length) : new Int8Array(length);
    this.#bytes.set(outside);
  }
}

/** The next place in a block whose product is over the bar times its row's norm. That spares a division for each row. */
function nextOver(
  bar: number,
  products: Int32Array,
  norms: number[],
  first: number,
  from: number,
  end: number,
): number {
  let place = from;
  while (place < end && (products[place] as number) <= bar * (norms[first + place] as number)) place++;
  return place;
}
