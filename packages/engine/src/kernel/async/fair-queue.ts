interface Waiter {
  cost: number;
  finish: number;
  start(): void;
}

/**
 * Shares a resource among owners by how much of it they use, and not by who asks first or most often. Work is taken in
 * the order in which it would finish if all owners were served at once. So a small piece goes before other owners' large
 * ones, and waits only for what has begun. The piece that has waited longest is passed by no more than its own cost.
 */
export class FairQueue {
  readonly #waiting: Waiter[] = [];
  #passed = 0;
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
    else await new Promise<void>((start) => this.#waiting.push({ cost, finish, start }));
    try {
      return await work();
    } finally {
      this.#served += cost / Math.max(this.#finishOf.size, 1);
      const next = this.#takeNext();
      for (const [other, end] of this.#finishOf) if (!next || end <= this.#served) this.#finishOf.delete(other);
      if (next) next.start();
      else this.#free++;
    }
  }

  #takeNext(): Waiter | undefined {
    const [oldest] = this.#waiting;
    if (!oldest) return undefined;
    const soonest = this.#waiting.reduce((best, waiter) => (waiter.finish < best.finish ? waiter : best));
    const next = this.#passed < oldest.cost ? soonest : oldest;
    this.#passed = next === oldest ? 0 : this.#passed + next.cost;
    this.#waiting.splice(this.#waiting.indexOf(next), 1);
    return next;
  }
}
