import { AnnalistError, messageOf } from "@annalist/core";

const RETRY_MS = 5 * 60_000;

/** The files of a downloaded model. Processes that start together share one check and one download. */
export interface CachedFiles {
  areIntact(): Promise<boolean>;
  /** Fetches those that are missing or damaged. A failure stands for five minutes. */
  restore(): Promise<void>;
  close(): Promise<void>;
}

interface Source {
  areIntact(): Promise<boolean>;
  download(signal: AbortSignal): Promise<void>;
  /** Words the error of a failed download. */
  explain(reason: string): string;
}

export function cachedFiles({ areIntact, download, explain }: Source): CachedFiles {
  const closing = new AbortController();
  let checking: Promise<boolean> | undefined;
  let restoring: Promise<void> | undefined;

  const reset = (): void => {
    restoring = undefined;
  };
  const fail = (cause: Error): never => {
    setTimeout(reset, RETRY_MS).unref();
    throw new AnnalistError("unavailable", explain(messageOf(cause.cause ?? cause)), { cause });
  };
  return {
    async areIntact() {
      if (restoring) return false;
      checking ??= areIntact().finally(() => {
        checking = undefined;
      });
      return checking;
    },
    restore() {
      restoring ??= download(closing.signal).then(reset, fail);
      return restoring;
    },
    async close() {
      closing.abort();
      await Promise.allSettled([restoring]);
    },
  };
}
