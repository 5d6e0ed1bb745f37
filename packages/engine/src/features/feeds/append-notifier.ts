import { setTimeout as sleep } from "node:timers/promises";
import type { EventLog } from "../../kernel/index.ts";

const RETRY_MS = 1_000;

/**
 * Wakes feeds when a space is appended to. This process's appends wake them at once. For other processes' appends,
 * all feeds share one follower of the log, which runs only while a feed is waiting.
 */
export class AppendNotifier {
  readonly #log: EventLog;
  readonly #listeners = new Set<(space?: string) => void>();
  #following?: AbortController;

  constructor(log: EventLog) {
    this.#log = log;
  }

  /** With no space, it wakes every feed. */
  notify(space?: string): void {
    for (const listener of this.#listeners) listener(space);
  }

  /** Yields at once, and again whenever a matching space may have grown since the last time, until a signal. */
  async *watch(matches: (space: string) => boolean, signals: AbortSignal[]): AsyncGenerator<void> {
    const isStopped = (): boolean => signals.some(({ aborted }) => aborted);
    let woken = true;
    let resume = (): void => {};
    const listener = (space?: string): void => {
      woken ||= space === undefined || matches(space);
      if (woken) resume();
    };
    const leave = (): void => {
      for (const signal of signals) signal.removeEventListener("abort", leave);
      if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.#following?.abort();
      resume();
    };
    for (const signal of signals) signal.addEventListener("abort", leave);
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) void this.#follow();
    try {
      while (!isStopped()) {
        woken = false;
        yield;
        if (!woken && !isStopped()) await new Promise<void>((resolve) => (resume = resolve));
      }
    } finally {
      leave();
    }
  }

  async #follow(): Promise<void> {
    this.#following = new AbortController();
    const { signal } = this.#following;
    while (!signal.aborted) {
      try {
        const position = await this.#log.position();
        this.notify();
        for await (const { events } of this.#log.follow(position, signal)) {
          for (const space of new Set(events.map(({ space }) => space))) this.notify(space);
        }
      } catch {
        // The feeds poll for as long as this fails. If the log itself is down, their own reads report that.
        this.notify();
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }
}
