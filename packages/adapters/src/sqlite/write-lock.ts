import type { WriteLock } from "@annalist/engine";
import { whenFree } from "./database.ts";
import { connect } from "./driver.ts";

/**
 * A lock across processes: the write lock of an empty database, which the system frees if its holder dies.
 * Without it a large batch could lose every race against a process that keeps making small writes.
 */
export async function writeLock(path: string): Promise<WriteLock & { close(): void }> {
  const connection = await connect(path);
  let ready = false;
  let holders = 0;

  async function hold<T>(work: () => Promise<T>): Promise<T> {
    await whenFree(path, true, () => {
      if (!ready) connection.exec("PRAGMA journal_mode = MEMORY");
      ready = true;
      if (holders === 0) connection.exec("BEGIN IMMEDIATE");
      holders++;
    });
    try {
      return await work();
    } finally {
      if (--holders === 0) connection.exec("ROLLBACK");
    }
  }

  return { hold, close: () => void (connection.isOpen && connection.close()) };
}
