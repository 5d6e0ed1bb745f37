import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  AnnalistError,
  byteLength,
  checkCommandSize,
  iso,
  limits,
  type MemoryEvent,
  millis,
  SHARED_APPEND_BYTES,
  screen,
} from "@annalist/core";
import { LRUCache } from "lru-cache";
import { ReadModelReset, retryAfterReset } from "../async/reset.ts";
import type { Ports } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import { appendEvents } from "./append.ts";
import { catchUpFor } from "./catch-up-for.ts";
import { type Command, decideCommand, firstOutcomes, type Outcome } from "./command.ts";
import { loadState } from "./load-state.ts";
import { SPARE_KEYS_MS, SpareKeys } from "./spare-keys.ts";

const ATTEMPTS = 200;

export interface Receipt {
  outcomes: Outcome[];
  revision: number;
}

interface Waiting extends Command {
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

/** The command loop: load, decide, append, and start again if another writer got in first. */
export class Writer {
  readonly #ports: Ports;
  readonly #projections: ProjectionRunner;
  readonly #queues = new Map<string, Waiting[]>();
  readonly #spareKeys = new LRUCache<string, SpareKeys>({
    max: 1_000,
    ttl: SPARE_KEYS_MS,
    ttlResolution: 0,
    memoMethod: () => new SpareKeys(),
  });

  constructor(ports: Ports, projections: ProjectionRunner) {
    this.#ports = ports;
    this.#projections = projections;
  }

  /** Resolves once the command's events are durable. Commands for one space run in the order they were submitted. */
  async submit(space: string, command: Command): Promise<Receipt> {
    const bytes = command.steps.reduce((sum, step) => (sum > limits.commandBytes ? sum : sum + byteLength(step)), 0);
    checkCommandSize(bytes);
    // A reason or an actor is never worth losing a write for.
    const { actor, reason } = command.options;
    const options = { ...command.options, ...screen(this.#ports.secrets, { actor, reason }, "redact").value };
    return new Promise((resolve, reject) => {
      const waiting = { ...command, options, resolve, reject };
      if (this.#queues.get(space)?.push(waiting)) return;
      void this.#drain(space, [waiting]);
    });
  }

  async #drain(space: string, queue: Waiting[]): Promise<void> {
    this.#queues.set(space, queue);
    while (queue.length > 0) {
      await yieldToEventLoop();
      const group = nextGroup(queue);
      const replies = await this.#commit(space, group).catch((error) =>
        group.map(
          ({ reject }) =>
            () =>
              reject(error),
        ),
      );
      queue.splice(0, replies.length);
      for (const reply of replies) reply();
    }
    this.#queues.delete(space);
  }

  #commit(space: string, group: Waiting[]): Promise<(() => void)[]> {
    const projections = this.#projections;
    return retryAfterReset(
      async (again) => {
        // A long replay must not hold up other processes, so it happens before the lock is taken.
        if (this.#ports.lock && (again || !projections.recent.has(space))) await projections.memories(space);
        return this.#insist(space, group);
      },
      // A plan that was cut short may have lost its place.
      () => !group[0]?.plan,
    );
  }

  async #insist(space: string, group: Waiting[]): Promise<(() => void)[]> {
    const { lock } = this.#ports;
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const replies = await (lock?.hold(() => this.#attempt(space, group)) ?? this.#attempt(space, group));
      if (replies) return replies;
      await sleep(Math.random() * Math.min(attempt, 50));
    }
    throw new AnnalistError(
      "unavailable",
      `${space} is too busy: other writers got in first ${ATTEMPTS} times; try again`,
    );
  }

  /** Commits the start of a group in one append. No caller hears anything until that append has succeeded. */
  async #attempt(space: string, group: Waiting[]): Promise<(() => void)[] | undefined> {
    const { head: start, projected } = await catchUpFor(this.#ports, this.#projections, space, group);
    for (const command of group) if (command.plan) command.steps = await command.plan(start.revision);
    const now = iso(Math.max(this.#ports.clock(), millis(start.recordedAt)));
    const state = await loadState(
      this.#ports,
      space,
      projected,
      group.flatMap(({ steps }) => steps),
      now,
    );

    const spare = this.#spareKeys.memo(space);
    const replies: (() => void)[] = [];
    const events: MemoryEvent[] = [];
    let head = start;
    let bytes = 0;
    for (const command of group) {
      try {
        let outcomes = await firstOutcomes(this.#ports, space, projected, command);
        if (!outcomes) {
          const commit = decideCommand(space, head, state, command, now, () => spare.nextId(now));
          bytes += commit.bytes;
          if (events.length > 0 && bytes > SHARED_APPEND_BYTES) break;
          events.push(...commit.events);
          ({ head, outcomes } = commit);
        }
        const receipt = { outcomes, revision: outcomes.at(-1)?.revision ?? head.revision };
        replies.push(() => command.resolve(receipt));
      } catch (error) {
        if (error instanceof ReadModelReset) throw error;
        replies.push(() => command.reject(error));
        // Part of it may be folded into the state, so the rest of the group needs a fresh one.
        if (state.changedAfter(head.revision)) break;
      }
    }

    if (events.length === 0) return replies;
    const appended = await appendEvents(this.#ports, space, start.revision, events, spare);
    if (!appended) return undefined;
    this.#projections.recent.add(
      space,
      appended.map(({ sealed }, index) => Object.assign(events[index] as MemoryEvent, { sealed })),
    );
    this.#projections.wake(space);
    return replies;
  }
}

/** Commands that only add memories or traces can share one state and one sync. Any other goes alone. */
function nextGroup(queue: Waiting[]): Waiting[] {
  const keys = new Set<string>();
  let steps = 0;
  const stop = queue.findIndex(({ steps: { length, 0: step }, plan, options: { idempotencyKey } }) => {
    steps += length;
    if (plan || (step?.type !== "remember" && step?.type !== "trace") || steps > limits.batch) return true;
    // A retry must wait to find its first try in the log.
    return idempotencyKey !== undefined && keys.size === keys.add(idempotencyKey).size;
  });
  return queue.slice(0, stop < 0 ? undefined : Math.max(stop, 1));
}
