import { ALWAYS, isVisible, type Moment, NEVER, type Span } from "@annalist/core";

/** A span from some revision on, and the one it replaced. */
interface Phase extends Span {
  since: number;
  before?: Phase;
}

const GONE: Span = { from: 0, to: 0, expires: ALWAYS };

/**
 * When each row of a corpus can be seen. Most rows are steady: they were written with a span that has no end, and have
 * not changed since. One number tells whether such a row is seen, and only the others have phases.
 */
export class Visibility {
  /** The revision that wrote each row. */
  readonly revisions: number[] = [];
  /** When a steady row became true. For any other it is infinite. */
  readonly #starts: number[] = [];
  readonly #phases: (Phase | undefined)[] = [];
  readonly #early: boolean[] = [];

  /** Adds the next row, which is not seen until it is given a span. */
  add(revision: number, early: boolean): void {
    this.revisions.push(revision);
    this.#starts.push(Infinity);
    this.#phases.push(undefined);
    this.#early.push(early);
  }

  /** With no span, the row is not seen from this revision on. */
  change(row: number, since: number, { from, to, expires } = GONE): void {
    const before = this.#latest(row);
    const isSteady = !before && since === this.revisions[row] && isEndless({ to, expires });
    this.#starts[row] = isSteady ? from : Infinity;
    if (!isSteady) this.#phases[row] = { from, to, expires, since, before };
  }

  /** Hides a row at every revision. */
  purge(row: number): void {
    this.#starts[row] = Infinity;
    this.#phases[row] = undefined;
  }

  /** A row's span, if it is seen at a revision and a moment. */
  spanOf(row: number, revision: number, moment: Moment): Span | undefined {
    let phase = this.#latest(row);
    while (phase && phase.since > revision) phase = phase.before;
    return phase && isVisible(phase, this.#early[row] as boolean, moment) ? phase : undefined;
  }

  /** Marks which of the first `count` rows are seen. They must all have been written by the revision. */
  mark(count: number, revision: number, moment: Moment): Uint8Array {
    const seen = new Uint8Array(count).fill(1);
    const starts = this.#starts;
    const time = moment.validAt ?? moment.at;
    for (let row = 0; row < count; row++) {
      if ((starts[row] as number) > time && !this.spanOf(row, revision, moment)) seen[row] = 0;
    }
    return seen;
  }

  #latest(row: number): Phase | undefined {
    const from = this.#starts[row] as number;
    if (from === Infinity) return this.#phases[row];
    return { from, to: NEVER, expires: NEVER, since: this.revisions[row] as number, before: undefined };
  }
}

export function isEndless({ to, expires }: Omit<Span, "from">): boolean {
  return to === NEVER && expires === NEVER;
}
