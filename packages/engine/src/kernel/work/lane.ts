import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable, messageOf } from "@annalist/core";
import { pauseAfter, retryAfterReset } from "../async/retry.ts";
import { SingleFlight } from "../async/single-flight.ts";
import type { Warnings } from "../async/warnings.ts";
import type { Ports } from "../ports/index.ts";
import { MOST_LISTED, reviewSpaces } from "./changed-spaces.ts";
import { LEASE_MS, withLease } from "./lease.ts";

/** The pauses while a server or a model is unavailable, and those after a failure that is one space's own. */
const OUTAGE = { firstMs: 100, longestMs: 30_000 };
const FAILURE = { firstMs: 10_000, longestMs: 3_600_000 };
/** How often a caller looks whether another process has finished what it is waiting for. */
const POLLS = { firstMs: 5, longestMs: 250 };

/** A kind of background work. Work on the whole store has the empty text for its space. */
export interface Task {
  name: string;
  /** How many spaces it works on at once. The default is one. */
  atOnce?: number;
  /** How long it may go on with one space while others wait. */
  turnMs?: number;
  /** Set if it is too costly for two processes to do twice. */
  exclusive?: boolean;
  /** Does what is left to do, or stops early once its turn is over. If several spaces throw `unavailable`, it pauses in all. */
  run(space: string, isTurnOver: () => boolean): Promise<Turn | undefined>;
}

export interface Turn {
  /** Set if something is left. */
  againInMs?: number;
  /** Set if there was nothing to do, which does not show that an outage has ended. */
  idle?: boolean;
}

export type LaneContext = Pick<Ports, "log" | "bookmarks" | "clock"> & { warnings: Warnings };

/** One kind of work, in every space. The spaces take turns, and a failure is a warning and a later try. */
export class Lane {
  readonly #context: LaneContext;
  readonly #task: Task;
  readonly #stop: AbortSignal;
  /** A space waits for its time, is then ready in line, and then runs. */
  readonly #waiting = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  readonly #ready = new Set<string>();
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #failures = new Map<string, number>();
  readonly #finishing = new SingleFlight<void>();
  /** The unfinished spaces that this lane has put in its bookmark. */
  #saved: Set<string> | "all" = new Set();
  /** The spaces that have found a server or a model unavailable, since work last succeeded in any. */
  readonly #unserved = new Set<string>();
  /** How many of the runs came from the line, and not from a caller. */
  #fromLine = 0;
  #pauses = 0;
  #pause?: NodeJS.Timeout;

  constructor(context: LaneContext, task: Task, stop: AbortSignal) {
    this.#context = context;
    this.#task = task;
    this.#stop = stop;
  }

  /** One space alone may be to blame for its timeout. */
  get #isInOutage(): boolean {
    return this.#unserved.size > 1;
  }

  get running(): Promise<unknown>[] {
    return [...this.#running.values()];
  }

  /** Has a space worked on after a delay, unless it is due sooner already. */
  schedule(space: string, delayMs = 0): void {
    if (this.#stop.aborted || this.#ready.has(space)) return;
    if (delayMs <= 0) {
      this.#unschedule(space);
      this.#ready.add(space);
      this.#startNext();
      return;
    }
    const due = this.#context.clock() + delayMs;
    if ((this.#waiting.get(space)?.due ?? Infinity) <= due) return;
    this.#unschedule(space);
    const timer = setTimeout(() => this.schedule(space), Math.min(delayMs, FAILURE.longestMs)).unref();
    this.#waiting.set(space, { due, timer });
  }

  /** Whether the last try in a space failed, or those in several others found a server or a model unavailable. */
  isFailing(space: string): boolean {
    return this.#failures.has(space) || this.#isInOutage;
  }

  /**
   * Schedules the spaces that any process has written to since the last sweep. What is unfinished is kept
   * in a bookmark, so that another process takes it up if this one ends.
   */
  sweep(): Promise<void> {
    return reviewSpaces(this.#context, `swept for ${this.#task.name}`, (changed, unfinished) => {
      const now = this.#context.clock();
      for (const space of changed) this.schedule(space);
      for (const [space, due] of unfinished)
        if (this.#saved !== "all" && !this.#saved.has(space)) this.schedule(space, due - now);
      const left = new Map([...this.#waiting].map(([space, { due }]) => [space, due]));
      for (const space of [...this.#ready, ...this.#running.keys()]) left.set(space, 0);
      this.#saved = left.size > MOST_LISTED ? "all" : new Set(left.keys());
      // A lane that has stopped takes nothing on, so it must not move the bookmark.
      this.#stop.throwIfAborted();
      return left;
    });
  }

  /** For a caller who waits: works on a space at once, ahead of the line, until nothing is due. It throws if that fails. */
  finish(space: string): Promise<void> {
    return this.#finishing.run(space, async () => {
      for (let polls = 1; ; ) {
        const turn = await this.takeTurn(space, () => false);
        if (turn === "taken") await sleep(pauseAfter(polls++, POLLS));
        else if (turn?.againInMs !== 0) return;
      }
    });
  }

  /** The same, for one turn, which ends when its time is up if it `mustYield`. It leaves what another process has taken. */
  async takeTurn(space: string, mustYield = () => true): Promise<Turn | "taken" | undefined> {
    while (this.#running.has(space)) await Promise.allSettled([this.#running.get(space)]);
    return this.#stop.aborted ? undefined : this.#start(space, { fromLine: false, mustYield });
  }

  /** Drops what has not begun, and waits for the rest. */
  async stop(): Promise<void> {
    for (const space of [...this.#waiting.keys(), ...this.#ready]) this.#unschedule(space);
    clearTimeout(this.#pause);
    await Promise.allSettled(this.running);
  }

  #unschedule(space: string): void {
    clearTimeout(this.#waiting.get(space)?.timer);
    this.#waiting.delete(space);
    this.#ready.delete(space);
  }

  /** In an outage only one space tries, until one has succeeded. */
  #startNext(): void {
    const { atOnce = 1 } = this.#task;
    for (const space of this.#ready) {
      if (this.#pause || this.#fromLine >= (this.#isInOutage ? 1 : atOnce)) return;
      if (!this.#running.has(space))
        void this.#start(space, { fromLine: true, mustYield: () => this.#ready.size > 0 }).catch(() => {});
    }
  }

  #start(
    space: string,
    { fromLine, mustYield }: { fromLine: boolean; mustYield(): boolean },
  ): Promise<Turn | "taken" | undefined> {
    const { name, turnMs = Infinity, exclusive, run } = this.#task;
    const end = performance.now() + turnMs;
    const isTurnOver = (): boolean => this.#stop.aborted || (performance.now() > end && mustYield());
    const work = (): Promise<Turn | undefined> => run(space, isTurnOver);
    this.#unschedule(space);
    if (fromLine) this.#fromLine++;
    const running = retryAfterReset(() => (exclusive ? withLease(this.#context.bookmarks, space, name, work) : work()))
      .then(
        (turn) => this.#succeeded(space, turn),
        (error) => this.#failed(space, error),
      )
      .finally(() => {
        this.#running.delete(space);
        if (fromLine) this.#fromLine--;
        this.#startNext();
      });
    this.#running.set(space, running);
    return running;
  }

  #succeeded(space: string, turn: Turn | "taken" | undefined): typeof turn {
    const { againInMs, idle }: Turn = turn === "taken" ? { againInMs: LEASE_MS, idle: true } : (turn ?? {});
    this.#failures.delete(space);
    this.#context.warnings.report(`${this.#task.name} in ${space}`);
    if (idle) this.#unserved.delete(space);
    else this.#unserved.clear();
    if (this.#unserved.size === 0) {
      this.#pauses = 0;
      this.#context.warnings.report(this.#task.name);
    }
    if (againInMs !== undefined) this.schedule(space, againInMs);
    return turn;
  }

  #failed(space: string, error: unknown): never {
    const { name } = this.#task;
    const isOutage = isUnavailable(error);
    const failures = (this.#failures.get(space) ?? 0) + 1;
    this.#failures.set(space, failures);
    if (!this.#stop.aborted) this.#context.warnings.report(isOutage ? name : `${name} in ${space}`, messageOf(error));
    if (isOutage) this.#unserved.add(space);
    if (isOutage && this.#isInOutage && !this.#pause) {
      const resume = (): void => {
        this.#pause = undefined;
        this.#startNext();
      };
      this.#pause = setTimeout(resume, pauseAfter(++this.#pauses, OUTAGE)).unref();
    }
    this.schedule(space, pauseAfter(failures, isOutage ? OUTAGE : FAILURE));
    throw error;
  }
}
