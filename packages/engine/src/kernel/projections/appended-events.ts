import { effectsOf } from "@annalist/core";
import type { OpenedEvent } from "../log/read.ts";
import type { ChainPosition } from "../ports/index.ts";

const KEPT_MS = 500;

/**
 * The events that this process has just appended, so that its projections need not read, check and unseal each of them
 * again. To a projection it is as if it had read them at once and been slow, which it must tolerate anyway.
 */
export class AppendedEventCache {
  /** Each is an unbroken part of a space's chain. */
  readonly #runs = new Map<string, OpenedEvent[]>();

  add(space: string, events: OpenedEvent[]): void {
    const held = this.#runs.get(space);
    const run = held && held.at(-1)?.hash === events[0]?.previous ? held : [];
    for (const event of events) run.push(event);
    this.#runs.set(space, run);
    if (events.some((event) => effectsOf(event).erased)) this.#runs.delete(space);

    const { length } = events;
    setTimeout(() => {
      run.splice(0, length);
      if (run.length === 0 && this.#runs.get(space) === run) this.#runs.delete(space);
    }, KEPT_MS).unref();
  }

  has(space: string): boolean {
    return this.#runs.has(space);
  }

  /** Every event after one link and up to another, if all are here. The hashes show that they are the log's own. */
  between(space: string, from: ChainPosition, to: ChainPosition): OpenedEvent[] | undefined {
    const run = this.#runs.get(space) ?? [];
    const first = from.revision + 1 - (run[0]?.revision ?? 0);
    const events = run[first]?.previous === from.hash ? run.slice(first, first + to.revision - from.revision) : [];
    return events.at(-1)?.hash === to.hash ? events : undefined;
  }

  /** The events with these revisions and ids, if all are here. */
  find(space: string, wanted: { id: string; revision: number }[]): OpenedEvent[] | undefined {
    const run = this.#runs.get(space) ?? [];
    const events = wanted.flatMap(({ revision }) => run[revision - (run[0]?.revision ?? 0)] ?? []);
    return wanted.every(({ id }, index) => events[index]?.id === id) ? events : undefined;
  }
}
