import { ALWAYS, isVisible, type Moment, type Span } from "@annalist/core";

/** A span from some revision on, and the one it replaced. */
interface Phase extends Span {
  since: number;
  before?: Phase;
}

const GONE: Span = { from: 0, to: 0, expires: ALWAYS };

/**
 * When each row of a corpus can be seen. A row's latest phase lies in columns, which a scan reads many times faster
 * than objects; only a read from before that phase follows the earlier ones.
 */
export class Visibility {
  readonly #since: number[] = [];
  readonly #from: number[] = [];
  readonly #to: number[] = [];
  readonly #expires: number[] = [];
  readonly #early: boolean[] = [];
  readonly #before: (Phase | undefined)[] = [];

  /** Adds the next row, which is not seen until it is given a span. */
  add(early: boolean): void {
    const row = this.#early.push(early) - 1;
    this.purge(row);
  }

  /** With no span, the row is not seen from this revision on. */
  change(row: number, revision: number, span = GONE): void {
    const since = this.#since[row] as number;
    this.#put(row, revision, span, since > 0 ? { ...this.#latest(row), since, before: this.#before[row] } : undefined);
  }

  /** Hides a row at every revision. */
  purge(row: number): void {
    this.#put(row, 0, GONE, undefined);
  }

  /** A row's span, if it is seen at a revision and a moment. */
  spanOf(row: number, revision: number, moment: Moment): Span | undefined {
    const span = (this.#since[row] as number) <= revision ? this.#latest(row) : this.#earlier(row, revision);
    return span && isVisible(span, this.#early[row] as boolean, moment) ? span : undefined;
  }

  /** Marks which of the first `count` rows are seen. */
  mark(count: number, revision: number, moment: Moment): Uint8Array {
    const seen = new Uint8Array(count);
    const since = this.#since;
    const early = this.#early;
    for (let row = 0; row < count; row++) {
      // Asked in this way, the latest span is never allocated.
      const visible =
        (since[row] as number) <= revision
          ? isVisible(this.#latest(row), early[row] as boolean, moment)
          : this.spanOf(row, revision, moment);
      if (visible) seen[row] = 1;
    }
    return seen;
  }

  #latest(row: number): Span {
    return { from: this.#from[row] as number, to: this.#to[row] as number, expires: this.#expires[row] as number };
  }

  #earlier(row: number, revision: number): Span | undefined {
    let phase = this.#before[row];
    while (phase && phase.since > revision) phase = phase.before;
    return phase;
  }

  #put(row: number, since: number, { from, to, expires }: Span, before: Phase | undefined): void {
    this.#since[row] = since;
    this.#from[row] = from;
    this.#to[row] = to;
    this.#expires[row] = expires;
    this.#before[row] = before;
  }
}
