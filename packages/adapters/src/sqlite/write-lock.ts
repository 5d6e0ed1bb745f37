import type { WriteLock } from "@annalist/engine";
import { whenFree } from "./database.ts";
import { connect, type Statement } from "./driver.ts";

/**
 * A lock across processes: the write lock of an empty database, which the system frees if its holder dies.
 * Without it a large batch could lose every race against a process that keeps making small writes.
 */
export async function writeLock(path: string): Promise<WriteLock & { close(): void }> {
  const connection = await connect(path);
  let statements: Record<"take" | "release", Statement> | undefined;
  let holders = 0;

  function prepare(): NonNullable<typeof statements> {
    // In this mode the lock takes a third of the system calls.
    connection.exec("PRAGMA journal_mode = WAL");
    return { take: connection.prepare("BEGIN IMMEDIATE"), release: connection.prepare("ROLLBACK") };
  }

  async function hold<T>(work: () => Promise<T>): Promise<T> {
    await whenFree(path, true, () => {
      statements ??= prepare();
      if (holders === 0) statements.take.run();
      holders++;
    });
    try {
      return await work();
    } finally {
      if (--holders === 0) statements?.release.run();
    }
  }

  return { hold, close: () => void (connection.isOpen && connection.close()) };
}
