import type { WriteLock } from "@annalist/engine";
import Sqlite from "better-sqlite3";
import { whenFree } from "./database.ts";

/**
 * A lock across processes: the write lock of an empty database, which the system frees if its holder dies.
 * Without it a large batch could lose every race against a process that keeps making small writes.
 */
export function writeLock(path: string): WriteLock & { close(): void } {
  const connection = new Sqlite(path, { timeout: 0 });
  let ready = false;
  let queue: Promise<unknown> = Promise.resolve();

  async function hold<T>(work: () => Promise<T>): Promise<T> {
    await whenFree(path, true, () => {
      if (!ready) connection.pragma("journal_mode = MEMORY");
      ready = true;
      connection.exec("BEGIN IMMEDIATE");
    });
    try {
      return await work();
    } finally {
      connection.exec("ROLLBACK");
    }
  }

  return {
    hold(work) {
      const result = queue.then(() => hold(work));
      queue = result.catch(() => {});
      return result;
    },
    close: () => void connection.close(),
  };
}
