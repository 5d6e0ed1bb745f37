/** One deadline shared by all that a read waits for. It also ends when the store closes. */
export class Patience {
  readonly #deadline: number;
  readonly #closing: AbortSignal;

  constructor(ms: number, closing: AbortSignal) {
    this.#deadline = performance.now() + ms;
    this.#closing = closing;
  }

  /** The work's result, or `undefined` if it takes too long. The work goes on either way. */
  waitFor<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => resolve(undefined);
      const left = this.#closing.aborted ? 0 : this.#deadline - performance.now();
      const timer = setTimeout(giveUp, Math.min(Math.max(left, 0), 2 ** 31 - 1));
      this.#closing.addEventListener("abort", giveUp);
      work.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.#closing.removeEventListener("abort", giveUp);
      });
    });
  }
}
