import { type ClearEvent, isUnavailable, messageOf } from "@annalist/core";
import { Deadline } from "./async/deadline.ts";
import { retryAfterReset } from "./async/reset.ts";
import type { Warnings } from "./async/warnings.ts";
import { visitChangedSpaces } from "./changed-spaces.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { Chain, stopsSpace, UnknownEvent } from "./log/chain.ts";
import type { EventLog, Ports } from "./ports/index.ts";
import { PROJECTION_VERSIONS } from "./projections/runner.ts";
import type { ReadContext } from "./read/snapshot.ts";
import { statusOf } from "./read/status.ts";

// The work that a server or a worker does unasked. A damaged space is reported, and holds no other up.

export interface Background extends Pick<Ports, "log" | "bookmarks" | "embedder" | "chat" | "retention" | "clock"> {
  warnings: Warnings;
  /** Runs work that closing the store will wait for. */
  run<T>(work: (context: JobContext) => Promise<T>): Promise<T>;
}

/** The events, or the embeddings, that are waiting in all spaces together. */
export type Lag = Record<"memories" | "search" | "embeddings", number>;

const SPACES_AT_ONCE = 8;

/**
 * Catches some spaces up, a few at a time, and leaves their embedding to the background, where it holds no other space
 * up. It throws if a server is unavailable, and does not outlast the signal.
 */
export async function catchUpSpaces(background: Background, spaces: string[], signal: AbortSignal): Promise<void> {
  const waiting = new Set(spaces).values();
  async function work(): Promise<void> {
    for (const space of waiting) if (!signal.aborted) await catchUpSpace(background, space, "indexAndStartBacklogs");
  }
  await new Deadline(Infinity, signal).waitFor(Promise.all(Array.from({ length: SPACES_AT_ONCE }, work)));
}

/** Catches up and embeds each space that may lag: a process ended before it was done, or a read model has a new version. */
export async function catchUpLaggingSpaces(background: Background, signal: AbortSignal): Promise<void> {
  const catchingUp = eachLagging(background, async (space) => {
    signal.throwIfAborted();
    await catchUpSpace(background, space, "all");
  });
  // Embedding a backlog can take hours, and a worker that is told to stop does not wait for it.
  await new Deadline(Infinity, signal).waitFor(catchingUp.catch((error) => signal.aborted || Promise.reject(error)));
}

export function totalLag(background: Background): Promise<Lag> {
  return eachLagging(background, async () => {});
}

async function catchUpSpace(
  { run, warnings }: Background,
  space: string,
  how: "all" | "indexAndStartBacklogs",
): Promise<void> {
  const failure = await run(({ projections }) => projections[how](space)).catch((error: unknown) => error);
  if (isUnavailable(failure)) throw failure;
  warnings.report(`catch up ${space}`, failure ? [messageOf(failure)] : []);
}

/** Runs work on each space that is not known to be caught up, and gives the lag that is left. */
async function eachLagging(background: Background, work: (space: string) => Promise<void>): Promise<Lag> {
  const total: Lag = { memories: 0, search: 0, embeddings: 0 };
  async function lags(context: ReadContext, space: string): Promise<boolean> {
    const status = await statusOf(context, space);
    const names = Object.keys(total) as (keyof Lag)[];
    for (const name of names) total[name] += status[name].lag;
    return names.some((name) => status[name].lag > 0);
  }
  async function visit(space: string): Promise<number | undefined> {
    await work(space);
    const measuring = background.run((context) => retryAfterReset(() => lags(context, space)));
    return (await measuring.catch((error) => stopsSpace(error) || Promise.reject(error))) ? 0 : undefined;
  }
  const name = JSON.stringify(["lag", PROJECTION_VERSIONS, background.embedder?.id, background.embedder?.dimensions]);
  await visitChangedSpaces(background, name, visit, SPACES_AT_ONCE);
  return total;
}

/** Follows the log from its end, and meanwhile catches up whatever lags. */
export async function projectFromLog(background: Background, signal: AbortSignal): Promise<void> {
  const { log } = background;
  const position = await log.position();
  const failed = new AbortController();
  const ending = AbortSignal.any([signal, failed.signal]);
  async function follow(): Promise<void> {
    for await (const { events } of log.follow(position, ending)) {
      const spaces = events.map(({ space }) => space);
      await catchUpSpaces(background, spaces, ending);
    }
  }
  await Promise.all([follow(), catchUpLaggingSpaces(background, ending)]).finally(() => failed.abort());
}

/**
 * Follows the whole log, for a relay. A damaged event is left out. One that only a later release knows is whole, and is
 * passed on for those who can read it.
 */
export async function* followIntact(
  { log, warnings }: Background,
  after: string | undefined,
  signal: AbortSignal,
): ReturnType<EventLog["follow"]> {
  function isIntact(event: ClearEvent): boolean {
    try {
      new Chain(event.space, { revision: event.revision - 1 }).check(event);
    } catch (error) {
      if (error instanceof UnknownEvent) return true;
      warnings.report("relay", [messageOf(error)]);
      return false;
    }
    return true;
  }
  for await (const { events, position } of log.follow(after, signal))
    yield { events: events.filter(isIntact), position };
}
