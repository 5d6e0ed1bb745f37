import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type ClearEvent, isUnavailable, messageOf } from "@annalist/core";
import { Deadline } from "./async/deadline.ts";
import type { Warnings } from "./async/warnings.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { Chain, UnknownEvent } from "./log/chain.ts";
import type { EventLog, Ports } from "./ports/index.ts";

// The work that a server or a worker does unasked. A damaged space is reported, and holds no other up.

export interface Background extends Pick<Ports, "log" | "clock"> {
  warnings: Warnings;
  /** Runs work that closing the store will wait for. */
  run<T>(work: (context: JobContext) => Promise<T>): Promise<T>;
}

/** Catches some spaces up, a few at a time. It throws if a server is unavailable, and does not outlast the signal. */
export async function catchUpSpaces(
  { run, warnings }: Background,
  spaces: string[],
  signal: AbortSignal,
  atOnce = 8,
): Promise<void> {
  const waiting = new Set(spaces).values();
  async function work(): Promise<void> {
    for (const space of waiting) {
      await yieldToEventLoop();
      if (signal.aborted) return;
      const failure = await run(({ projections }) => projections.all(space)).catch((error: unknown) => error);
      if (isUnavailable(failure)) throw failure;
      warnings.report(`index ${space}`, failure ? [messageOf(failure)] : []);
    }
  }
  // Embedding a backlog can take hours, and a worker that is told to stop does not wait for it.
  await new Deadline(Infinity, signal).waitFor(Promise.all(Array.from({ length: atOnce }, work)));
}

/** Needs no saved position: it catches every space up, then follows the log from where that began. */
export async function projectFromLog(background: Background, signal: AbortSignal): Promise<void> {
  const { log } = background;
  const position = await log.position();
  await catchUpSpaces(background, await log.spaces(), signal);
  for await (const { events } of log.follow(position, signal)) {
    const spaces = events.map(({ space }) => space);
    await catchUpSpaces(background, spaces, signal);
  }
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
