import { effectsOf, subjectsChangedBy } from "@annalist/core";
import type { OpenedEvent } from "../log/read.ts";
import { type ChainPosition, type Head, headOf } from "../ports/index.ts";

const KEPT_MS = 500;
const EVERYTHING = Symbol();

/** An unbroken part of a space's chain, and the last revision in it that changed each subject of a need. */
interface Run {
  events: OpenedEvent[];
  changedAt: Map<string | symbol, number>;
  /** A link that the memories model is known to have reached. */
  projected?: ChainPosition;
}

function subjectsOf(event: OpenedEvent): (string | symbol)[] {
  const changed = subjectsChangedBy(event);
  return changed === "all" ? [EVERYTHING] : [...changed, ...(event.idempotency ? [event.idempotency] : [])];
}

/**
 * The events that this process has just appended, so that its projections need not read, check and unseal each of them
 * again. To a projection it is as if it had read them at once and been slow, which it must tolerate anyway.
 */
export class AppendedEventCache {
  readonly #runs = new Map<string, Run>();

  add(space: string, events: OpenedEvent[]): void {
    const held = this.#runs.get(space);
    const run: Run =
      held && held.events.at(-1)?.hash === events[0]?.previous ? held : { events: [], changedAt: new Map() };
    const changes = events.flatMap((event) => subjectsOf(event).map((subject) => [subject, event.revision] as const));
    for (const event of events) run.events.push(event);
    for (const [subject, revision] of changes) run.changedAt.set(subject, revision);
    this.#runs.set(space, run);
    if (events.some((event) => effectsOf(event).erased)) this.#runs.delete(space);

    const { length } = events;
    setTimeout(() => {
      run.events.splice(0, length);
      for (const [subject, revision] of changes)
        if (run.changedAt.get(subject) === revision) run.changedAt.delete(subject);
      if (run.events.length === 0 && this.#runs.get(space) === run) this.#runs.delete(space);
    }, KEPT_MS).unref();
  }

  /** Whether the events between two links are all here, and none of them changes any of some subjects. */
  leaves(space: string, from: ChainPosition, to: ChainPosition, subjects: string[]): boolean {
    const isLeft = (subject: string | symbol): boolean =>
      (this.#runs.get(space)?.changedAt.get(subject) ?? 0) <= from.revision;
    return this.spans(space, from, to) && isLeft(EVERYTHING) && subjects.every(isLeft);
  }

  noteProjected(space: string, projected: ChainPosition): void {
    const run = this.#runs.get(space);
    if (run) run.projected = projected;
  }

  /** Where this process left a space's log, and how far that had been projected. Another may have written since. */
  lastKnown(space: string): { head: Head; projected: ChainPosition } | undefined {
    const { events = [], projected } = this.#runs.get(space) ?? {};
    const last = events.at(-1);
    return last && projected && this.spans(space, projected, last) ? { head: headOf(last), projected } : undefined;
  }

  has(space: string): boolean {
    return this.#runs.has(space);
  }

  /** Whether every event after one link and up to another is here. The hashes show that they are the log's own. */
  spans(space: string, from: ChainPosition, to: ChainPosition): boolean {
    const run = this.#runs.get(space)?.events ?? [];
    const at = (revision: number): OpenedEvent | undefined => run[revision - (run[0]?.revision ?? 0)];
    return (
      from.revision < to.revision && at(from.revision + 1)?.previous === from.hash && at(to.revision)?.hash === to.hash
    );
  }

  /** Those events, if they are. */
  between(space: string, from: ChainPosition, to: ChainPosition): OpenedEvent[] | undefined {
    const run = this.#runs.get(space)?.events ?? [];
    const first = from.revision + 1 - (run[0]?.revision ?? 0);
    return this.spans(space, from, to) ? run.slice(first, first + to.revision - from.revision) : undefined;
  }

  /** The events with these revisions and ids, if all are here. */
  find(space: string, wanted: { id: string; revision: number }[]): OpenedEvent[] | undefined {
    const run = this.#runs.get(space)?.events ?? [];
    const events = wanted.flatMap(({ revision }) => run[revision - (run[0]?.revision ?? 0)] ?? []);
    return wanted.every(({ id }, index) => events[index]?.id === id) ? events : undefined;
  }
}
