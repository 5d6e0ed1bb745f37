import pRetry from "p-retry-7";
import { ReadModelReset } from "../ports/index.ts";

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
