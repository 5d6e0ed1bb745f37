import { isUnavailable, messageOf } from "@annalist/core";
import { pauseAfter } from "../async/retry.ts";
import type { Warnings } from "../async/warnings.ts";

/** The pauses while a server or a model is unavailable, and those after a failure that is one space's own. */
const OUTAGE = { firstMs: 100, longestMs: 30_000 };
const FAILURE = { firstMs: 10_000, longestMs: 3_600_000 };

/** How one kind of work has been failing, and so how long to leave it: in one space, or in all. */
export class BackOff {
  readonly #task: string;
  readonly #warnings: Warnings;
  readonly #failures = new Map<string, number>();
  /** The spaces that have found a server or a model unavailable, since work last succeeded in any. */
  readonly #unserved = new Set<string>();
  #outagePauses = 0;

  constructor(task: string, warnings: Warnings) {
    this.#task = task;
    this.#warnings = warnings;
  }

  /** One space alone may be to blame for its timeout, so it takes several. */
  get isInOutage(): boolean {
    return this.#unserved.size > 1;
  }

  isFailing(space: string): boolean {
    return this.#failures.has(space) || this.isInOutage;
  }

  /** A run that was `idle` found nothing to do, and so does not show that an outage has ended. */
  succeeded(space: string, idle = false): void {
    this.#failures.delete(space);
    this.#warnings.report(`${this.#task} in ${space}`);
    if (idle) this.#unserved.delete(space);
    else this.#unserved.clear();
    if (this.#unserved.size > 0) return;
    this.#outagePauses = 0;
    this.#warnings.report(this.#task);
  }

  /** Warns, and gives the pause for that space. */
  failed(space: string, error: unknown): number {
    const failures = (this.#failures.get(space) ?? 0) + 1;
    this.#failures.set(space, failures);
    const isOutage = isUnavailable(error);
    if (isOutage) this.#unserved.add(space);
    this.#warnings.report(isOutage ? this.#task : `${this.#task} in ${space}`, messageOf(error));
    return pauseAfter(failures, isOutage ? OUTAGE : FAILURE);
  }

  /** The next pause for every space, while an outage lasts. */
  pauseForAll(): number {
    return pauseAfter(++this.#outagePauses, OUTAGE);
  }
}
