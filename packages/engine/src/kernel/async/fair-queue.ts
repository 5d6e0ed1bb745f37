/**
 * Shares a resource among owners by how much of it they use, and not by who asks first or most often. Work is taken in
 * the order in which it would finish if all owners were served at once. So a small piece goes before other owners' large
 * ones, and waits only for what has begun.
 */
export class FairQueue {
  readonly #waiting: { finish: number; start(): void }[] = [];
  /** How much each owner would have been served by now, and at how much each one's work would finish. */
  #served = 0;
  readonly #finishOf = new Map<string, number>();
  #free: number;

  constructor(atOnce: number) {
    this.#free = atOnce;
  }

  async run<T>(owner: string, cost: number, work: () => Promise<T>): Promise<T> {
    const finish = (this.#finishOf.get(owner) ?? this.#served) + cost;
    this.#finishOf.set(owner, finish);
    if (this.#free > 0) this.#free--;
    else {
      const place = this.#waiting.findLastIndex((waiter) => waiter.finish <= finish) + 1;
      await new Promise<void>((start) => this.#waiting.splice(place, 0, { finish, start }));
    }
    try {
      return await work();
    } finally {
      this.#served += cost / Math.max(this.#finishOf.size, 1);
      const next = this.#waiting.shift();
      for (const [other, end] of this.#finishOf) if (!next || end <= this.#served) this.#finishOf.delete(other);
      if (next) next.start();
      else this.#free++;
    }
  }
}
