import { normOf } from "@annalist/core";
import compile from "watr/compile";

/** The kernel takes this many bytes of a row at a time, so rows are padded to it. */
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
    (local $at i32) (local $sum v128)
    (loop $rows
      (local.set $at (i32.const 0))
      (local.set $sum (v128.const i32x4 0 0 0 0))
      (loop $columns
        (local.set $sum (i32x4.add (local.get $sum) (i32x4.add ${sumOver([0, 8, 16, 24])} ${sumOver([32, 40, 48, 56])})))
        (local.set $row (i32.add (local.get $row) (i32.const ${STRIDE})))
        (local.set $at (i32.add (local.get $at) (i32.const ${2 * STRIDE})))
        (br_if $columns (i32.lt_u (local.get $at) (i32.shl (local.get $width) (i32.const 1)))))
      (i32.store (local.get $out) (i32.add
        (i32.add (i32x4.extract_lane 0 (local.get $sum)) (i32x4.extract_lane 1 (local.get $sum)))
        (i32.add (i32x4.extract_lane 2 (local.get $sum)) (i32x4.extract_lane 3 (local.get $sum)))))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $rows (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))))`;

// A kernel's memory: the query, the products of a block of rows, then the rows.
const PRODUCTS = PAGE / 2;
const BLOCK = PAGE / 2 / 4;
const ROWS = PAGE;
/** Each memory reserves gigabytes of addresses, so tables up to this size share one, and are copied into it to be scanned. */
const SMALL_BYTES = 16 * PAGE;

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
  kernel.memory.grow(Math.ceil((ROWS + bytes - kernel.memory.buffer.byteLength) / PAGE));
  return kernel;
}

/** Vectors of one length, side by side. */
export class VectorTable {
  #width = 0;
  #own?: Kernel;
  #bytes: Int8Array = new Int8Array();
  #norms = new Float64Array();

  get byteLength(): number {
    return this.#bytes.byteLength + this.#norms.byteLength;
  }

  set(row: number, vector: Int8Array): void {
    this.#width ||= Math.ceil(vector.length / STRIDE) * STRIDE;
    if (row >= this.#norms.length) this.#grow(Math.ceil((row + 1) * 1.25));
    this.#bytes.set(vector, row * this.#width);
    this.#norms[row] = normOf(vector);
  }

  /** The cosine of the query with each of the first `count` rows: 0 for a row that has no vector. */
  cosines(query: Int8Array, count: number): Float64Array {
    const width = this.#width;
    const norms = this.#norms;
    const norm = normOf(query);
    shared ??= kernelFor(SMALL_BYTES);
    const { memory, dots } = this.#own ?? shared;
    if (!this.#own) new Int8Array(memory.buffer, ROWS).set(this.#bytes);
    new Int16Array(memory.buffer).fill(0, 0, width).set(query);
    const products = new Int32Array(memory.buffer, PRODUCTS, BLOCK);

    const cosines = new Float64Array(count);
    const filled = Math.min(count, norms.length);
    for (let first = 0; first < filled; first += BLOCK) {
      const rows = Math.min(BLOCK, filled - first);
      dots(ROWS + first * width, rows, width, PRODUCTS);
      for (let i = 0; i < rows; i++) {
        cosines[first + i] = (products[i] as number) / ((norms[first + i] as number) * norm || 1);
      }
    }
    return cosines;
  }

  #grow(rows: number): void {
    const length = rows * this.#width;
    const outside = this.#own ? [] : this.#bytes;
    const norms = this.#norms;
    if (length > SMALL_BYTES) this.#own = kernelFor(length, this.#own);
    this.#bytes = this.#own ? new Int8Array(this.#own.memory.buffer, ROWS, length) : new Int8Array(length);
    this.#bytes.set(outside);
    this.#norms = new Float64Array(rows);
    this.#norms.set(norms);
  }
}
