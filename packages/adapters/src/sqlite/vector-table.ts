import { normOf } from "@annalist/core";
import compile from "watr/compile";

/**
 * Writes to `$out` the dot product of the query, at address 0, with each of `$count` rows of `$width` signed bytes.
 * WebAssembly SIMD runs wherever Node does and, unlike a nearest-neighbour library, scores every row: filters and
 * ties can then be applied exactly.
 */
const KERNEL = `(module
  (memory (export "memory") 4)
  (func (export "dots") (param $row i32) (param $count i32) (param $width i32) (param $out i32)
    (local $at i32) (local $sum v128)
    (loop $rows
      (local.set $at (i32.const 0))
      (local.set $sum (v128.const i32x4 0 0 0 0))
      (loop $columns
        (local.set $sum (i32x4.add (local.get $sum) (i32x4.add
          (i32x4.dot_i16x8_s (v128.load8x8_s (local.get $row)) (v128.load8x8_s (local.get $at)))
          (i32x4.dot_i16x8_s (v128.load8x8_s offset=8 (local.get $row)) (v128.load8x8_s offset=8 (local.get $at))))))
        (local.set $row (i32.add (local.get $row) (i32.const 16)))
        (br_if $columns (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $width))))
      (i32.store (local.get $out) (i32.add
        (i32.add (i32x4.extract_lane 0 (local.get $sum)) (i32x4.extract_lane 1 (local.get $sum)))
        (i32.add (i32x4.extract_lane 2 (local.get $sum)) (i32x4.extract_lane 3 (local.get $sum)))))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $rows (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))))`;

// The kernel's four pages of memory: the query, the products, then a block of rows small enough to stay in cache.
const PRODUCTS = 64 * 1024;
const ROWS = 128 * 1024;
const BLOCK_BYTES = 128 * 1024;

interface Kernel {
  memory: WebAssembly.Memory;
  dots(row: number, count: number, width: number, out: number): void;
}
let kernel: Kernel | undefined;

/** Vectors of one length, side by side. */
export class VectorTable {
  #width = 0;
  #bytes = new Int8Array();
  #norms = new Float64Array();

  get byteLength(): number {
    return this.#bytes.byteLength + this.#norms.byteLength;
  }

  set(row: number, vector: Int8Array): void {
    this.#width ||= Math.ceil(vector.length / 16) * 16;
    if (row >= this.#norms.length) {
      const rows = Math.ceil((row + 1) * 1.5);
      const [bytes, norms] = [new Int8Array(rows * this.#width), new Float64Array(rows)];
      bytes.set(this.#bytes);
      norms.set(this.#norms);
      [this.#bytes, this.#norms] = [bytes, norms];
    }
    this.#bytes.set(vector, row * this.#width);
    this.#norms[row] = normOf(vector);
  }

  /** The cosine of the query with each of the first `count` rows: 0 for a row that has no vector. */
  cosines(query: Int8Array, count: number): Float64Array {
    kernel ??= new WebAssembly.Instance(new WebAssembly.Module(compile(KERNEL))).exports as unknown as Kernel;
    const heap = new Int8Array(kernel.memory.buffer);
    const products = new Int32Array(kernel.memory.buffer, PRODUCTS);
    const [width, norms, norm] = [this.#width, this.#norms, normOf(query)];
    heap.fill(0, 0, width).set(query);

    const cosines = new Float64Array(count);
    const [filled, block] = [Math.min(count, norms.length), Math.floor(BLOCK_BYTES / width)];
    for (let first = 0; first < filled; first += block) {
      const rows = Math.min(block, filled - first);
      heap.set(this.#bytes.subarray(first * width, (first + rows) * width), ROWS);
      kernel.dots(ROWS, rows, width, PRODUCTS);
      for (let i = 0; i < rows; i++) {
        cosines[first + i] = (products[i] as number) / ((norms[first + i] as number) * norm || 1);
      }
    }
    return cosines;
  }
}
