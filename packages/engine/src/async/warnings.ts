import { messageOf } from "@annalist/core";
import { LRUCache } from "lru-cache";

/** Tells of failures in the background: once while a task keeps failing in one way, and again after it has recovered. */
export class Warnings {
  readonly #warn: (message: string) => void;
  readonly #failing = new LRUCache<string, string[]>({ max: 10_000 });

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  /** Notes how a run of a task went. With no messages, it succeeded. */
  report(task: string, messages: string[]): void {
    for (const message of new Set(messages)) if (!this.#failing.get(task)?.includes(message)) this.#warn(message);
    this.#failing.set(task, messages.length > 0 ? messages : undefined);
  }

  watch(task: string, work: Promise<unknown>): Promise<void> {
    return work.then(
      () => this.report(task, []),
      (error) => this.report(task, [messageOf(error)]),
    );
  }
}
