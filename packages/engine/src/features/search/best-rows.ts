/** Later than any row, so that a score of 0 does not take its place. */
const EMPTY = 2 ** 31 - 1;

/** Keeps the rows with the highest positive scores among those that it is offered. A tie goes to the later row. */
export class BestRows {
  // A heap with the weakest on top. It starts full of places that any positive score takes, and has one more that none does.
  readonly #rows: Int32Array;
  readonly #scores: Float64Array;

  constructor(count: number) {
    this.#rows = new Int32Array(count + 1).fill(EMPTY);
    this.#scores = new Float64Array(count + 1).fill(Infinity, count);
  }

  /** No lower score is kept, so a scan need not offer it. */
  get bar(): number {
    return this.#scores[0] as number;
  }

  /** In any order. */
  get rows(): number[] {
    const kept: number[] = [];
    for (const row of this.#rows) if (row !== EMPTY) kept.push(row);
    return kept;
  }

  /** Each row may be offered once. */
  offer(row: number, score: number): void {
    const rows = this.#rows;
    const scores = this.#scores;
    if (!this.#weaker(0, row, score)) return;
    let at = 0;
    for (let child = 1; child + 1 < rows.length; child = 2 * at + 1) {
      child += this.#weaker(child + 1, rows[child] as number, scores[child] as number);
      if (!this.#weaker(child, row, score)) break;
      rows[at] = rows[child] as number;
      scores[at] = scores[child] as number;
      at = child;
    }
    rows[at] = row;
    scores[at] = score;
  }

  /** 1 if a place holds a weaker row than this one, or else 0. It has no branch, since none could be predicted. */
  #weaker(at: number, row: number, score: number): number {
    const kept = this.#scores[at] as number;
    return +(kept < score) | (+(kept === score) & +((this.#rows[at] as number) < row));
  }
}
