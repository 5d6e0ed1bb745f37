import pRetry from "p-retry-7";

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
