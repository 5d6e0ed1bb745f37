import { VectorTable } from "./vector-table.ts";

/** The cosines of a query with the passages of a corpus. */
export interface Cosines {
  /** For each row, that of its nearest passage: 0 for a row that has no vectors. */
  nearest: Float64Array;
  /** Those of each passage of a row that has vectors. */
  of(row: number): number[];
}

/**
 * The vectors of each row's passages. Most texts are one passage, so first passages have a table of their own, in
 * order of row, and a corpus of short texts is scanned with no further step.
 */
export class PassageVectors {
  readonly #first = new VectorTable();
  readonly #further = new VectorTable();
  /** For each further passage, the row that it belongs to. */
  readonly #owners: number[] = [];
  /** For each row that has further passages, where they lie. */
  readonly #ranges = new Map<number, [start: number, end: number]>();

  get byteLength(): number {
    return this.#first.byteLength + this.#further.byteLength;
  }

  set(row: number, [first, ...further]: Int8Array[]): void {
    if (first) this.#first.set(row, first);
    if (further.length > 0) this.#ranges.set(row, [this.#owners.length, this.#owners.length + further.length]);
    for (const vector of further) this.#further.set(this.#owners.push(row) - 1, vector);
  }

  /** Compares a query with the first `count` rows. */
  cosines(query: Int8Array, count: number): Cosines {
    const first = this.#first.cosines(query, count);
    if (this.#owners.length === 0) return { nearest: first, of: (row) => [first[row] as number] };

    const further = this.#further.cosines(query, this.#owners.length);
    const nearest = first.slice();
    for (let passage = 0; passage < further.length; passage++) {
      const row = this.#owners[passage] as number;
      if (row < count) nearest[row] = Math.max(nearest[row] as number, further[passage] as number);
    }
    return { nearest, of: (row) => [first[row] as number, ...further.subarray(...(this.#ranges.get(row) ?? [0, 0]))] };
  }
}
