interface Waiter {
  /** How much work the queue will have given its owner when it is done. */
  finish: number;
  start(): void;
}

/**
 * Shares a resource among owners by how much of it they use, and not by who asks first or most often. So a small piece
 * of work goes before another owner's large ones, and waits only for what has begun. This is self-clocked fair queueing.
 */
export class FairQueue {
  readonly #waiting: Waiter[] = [];
  readonly #lastOf = new Map<string, Waiter>();
  #free: number;
  #served = 0;

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  async run<T>(owner: string, cost: number, work: () => Promise<T>): Promise<T> {
    const waiter: Waiter = { finish: Math.max(this.#served, this.#lastOf.get(owner)?.finish ?? 0) + cost, start() {} };
    this.#lastOf.set(owner, waiter);
    if (this.#free > 0) this.#free--;
    else {
      this.#waiting.splice(this.#waiting.findLastIndex(({ finish }) => finish <= waiter.finish) + 1, 0, waiter);
      await new Promise<void>((resolve) => (waiter.start = resolve));
    }
    this.#served = waiter.finish;
    try {
      return await work();
    } finally {
      if (this.#lastOf.get(owner) === waiter) this.#lastOf.delete(owner);
      const next = this.#waiting.shift();
      if (next) next.start();
      else this.#free++;
    }
  }
}
