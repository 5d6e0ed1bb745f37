import { BestRows } from "./best-rows.ts";
import { VectorTable } from "./vector-table.ts";

/** The cosines of a query with the passages of a corpus. They can be read until the next query, of any corpus. */
export interface Cosines {
  /** Those of each passage of a row: none if it has no vectors. */
  of(row: number): number[];
  /** The rows whose nearest passage is nearest, among those seen. */
  best(seen: Uint8Array, count: number): number[];
}

/** The vectors of each row's passages. They lie in one table in the order in which they came, each row's together. */
export class PassageVectors {
  /** For each row, how many passages it has in the table, and where the first is. */
  readonly counts: number[] = [];
  readonly #starts: number[] = [];
  /** For each passage, its row. */
  readonly #owners: number[] = [];
  readonly #table = new VectorTable();

  get byteLength(): number {
    return this.#table.byteLength;
  }

  addRow(): void {
    this.counts.push(0);
    this.#starts.push(0);
  }

  has(row: number): boolean {
    return this.counts[row] !== 0;
  }

  set(row: number, vectors: Int8Array[], squares?: number[]): void {
    this.counts[row] = vectors.length;
    this.#starts[row] = this.#owners.length;
    for (let passage = 0; passage < vectors.length; passage++) {
      this.#owners.push(row);
      this.#table.add(vectors[passage] as Int8Array, squares?.[passage]);
    }
  }

  cosines(query: Int8Array): Cosines {
    const comparison = this.#table.compare(query);
    const owners = this.#owners;
    const of = (row: number): number[] => {
      const cosines: number[] = [];
      for (let i = 0; i < (this.counts[row] as number); i++) {
        cosines.push(comparison.cosine((this.#starts[row] as number) + i));
      }
      return cosines;
    };
    const best = (seen: Uint8Array, count: number): number[] => {
      const best = new BestRows(count);
      let end = owners.length;
      while (end > 0 && (owners[end - 1] as number) >= seen.length) end--;
      let last = -1;
      comparison.scan(end, (passage, cosine) => {
        const row = owners[passage] as number;
        if (row !== last && seen[row]) best.offer(row, this.counts[row] === 1 ? cosine : Math.max(...of(row)));
        last = row;
        return best.bar;
      });
      return best.rows;
    };
    return { of, best };
  }
}
