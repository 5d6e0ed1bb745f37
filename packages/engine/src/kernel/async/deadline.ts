import { messageOf } from "@annalist/core";

/** One deadline shared by all that a read waits for. It also ends when the store closes. */
export class Deadline {
  readonly #ms: number;
  readonly #end: number;
  readonly #closing: AbortSignal;

  constructor(ms: number, closing: AbortSignal) {
    this.#ms = ms;
    this.#end = performance.now() + ms;
    this.#closing = closing;
  }

  /** The work's result, or `undefined` if it takes too long. The work goes on either way. */
  waitFor<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => resolve(undefined);
      const left = this.#closing.aborted ? 0 : this.#end - performance.now();
      const timer = left < 2 ** 31 ? setTimeout(giveUp, Math.max(left, 0)) : undefined;
      this.#closing.addEventListener("abort", giveUp);
      work.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.#closing.removeEventListener("abort", giveUp);
      });
    });
  }

  /** For work that a read can do without: its result, or why there is none. */
  attempt<T>(who: string, work: Promise<T>): Promise<{ value?: T; trouble?: string }> {
    const late = (): string =>
      this.#closing.aborted ? `the store closed before ${who} answered` : `${who} took more than ${this.#ms} ms`;
    return this.waitFor(work).then(
      (value) => (value === undefined ? { trouble: late() } : { value }),
      (error) => ({ trouble: messageOf(error) || `${who} failed` }),
    );
  }
}
