import pRetry from "p-retry-7";
import { ReadModelReset } from "../ports/index.ts";

// Whatever is tried again waits twice as long each time, with jitter so that those who failed together part.

/** For a retry that is scheduled, and not awaited. */
export function pauseAfter(failures: number, { firstMs, longestMs }: { firstMs: number; longestMs: number }): number {
  return Math.min((1 + Math.random()) * firstMs * 2 ** (failures - 1), longestMs);
}

/** Runs work until it no longer loses a race with another writer, which it shows by throwing a `Race`. */
export function retryRaces<T>(Race: new (space: string) => Error, work: (tries: number) => Promise<T>): Promise<T> {
  const pauses = { minTimeout: 0.25, maxTimeout: 50, randomize: true };
  return pRetry(work, { ...pauses, retries: 200, shouldRetry: ({ error }) => error instanceof Race });
}

/**
 * Starts work again when it meets a reset, so long as that is `harmless`. It is, for work that changes only read models.
 * There are tries enough for each read model to be found damaged in turn, and one more.
 */
export function retryAfterReset<T>(work: (again: boolean) => Promise<T>, harmless = () => true): Promise<T> {
  return pRetry((tries) => work(tries > 1), {
    retries: 3,
    minTimeout: 0,
    shouldRetry: ({ error }) => error instanceof ReadModelReset && harmless(),
  });
}
