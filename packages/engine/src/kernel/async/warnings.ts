import { LRUCache } from "lru-cache";

/** Tells of failures in the background: once while a task keeps failing in one way, and again after it has recovered. */
export class Warnings {
  readonly #warn: (message: string) => void;
  readonly #failing = new LRUCache<string, string>({ max: 10_000 });

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  /** Notes how a run of a task went. With no problem, it succeeded. */
  report(task: string, problem?: string): void {
    if (problem !== undefined && problem !== this.#failing.get(task)) this.#warn(problem);
    this.#failing.set(task, problem);
  }
}
