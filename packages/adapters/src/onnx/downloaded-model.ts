import { AnnalistError, messageOf } from "@annalist/core";
import type { LocalModel } from "./model-runner.ts";

const RETRY_MS = 5 * 60_000;

/**
 * A model that is downloaded into its folder when it is first needed, and not before.
 * `explain` words the error of a failed download, which is tried again after five minutes.
 */
export function downloadedModel(
  runner: LocalModel,
  download: (signal: AbortSignal) => Promise<void>,
  explain: (reason: string) => string,
): LocalModel {
  const closing = new AbortController();
  let ready: Promise<void> | undefined;

  const fail = (cause: Error): never => {
    setTimeout(() => {
      ready = undefined;
    }, RETRY_MS).unref();
    throw new AnnalistError("unavailable", explain(messageOf(cause.cause ?? cause)), { cause });
  };
  return {
    async run(job) {
      ready ??= download(closing.signal).catch(fail);
      await ready;
      closing.signal.throwIfAborted();
      return runner.run(job);
    },
    async close() {
      closing.abort();
      await Promise.allSettled([runner.close(), ready]);
    },
  };
}
