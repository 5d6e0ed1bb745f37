/** Later than any row, so that a score of 0 does not take its place. */
const EMPTY = 2 ** 31 - 1;

/** Keeps the rows with the highest positive scores among those that it is offered. A tie goes to the later row. */
export class BestRows {
  // A heap with the weakest on top. It starts full of places that any positive score takes.
  readonly #rows: Int32Array;
  readonly #scores: Float64Array;

  constructor(count: number) {
    this.#rows = new Int32Array(count).fill(EMPTY);
    this.#scores = new Float64Array(count);
  }

  /** No lower score is kept, so a scan need not offer it. */
  get bar(): number {
    return this.#scores[0] as number;
  }

  /** In any order. */
  get rows(): Int32Array {
    return this.#rows.filter((row) => row !== EMPTY);
  }

  /** Each row may be offered once. */
  offer(row: number, score: number): void {
    const rows = this.#rows;
    const scores = this.#scores;
    if (!this.#isWeaker(0, row, score)) return;
    let at = 0;
    for (let child = 1; child < rows.length; child = 2 * at + 1) {
      if (child + 1 < rows.length && this.#isWeaker(child + 1, rows[child] as number, scores[child] as number)) child++;
      if (!this.#isWeaker(child, row, score)) break;
      rows[at] = rows[child] as number;
      scores[at] = scores[child] as number;
      at = child;
    }
    rows[at] = row;
    scores[at] = score;
  }

  #isWeaker(at: number, row: number, score: number): boolean {
    const kept = this.#scores[at] as number;
    return kept < score || (kept === score && (this.#rows[at] as number) < row);
  }
}
