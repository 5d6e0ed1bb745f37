import { setTimeout as sleep } from "node:timers/promises";
import type { WriteLock } from "@annalist/engine";
import { whenFree } from "./database.ts";
import { connect, type Statement } from "./driver.ts";

/** After so long a turn, a process leaves the lock free for a pause. Those that wait for it try every millisecond. */
const TURN_MS = 500;
const PAUSE_MS = 5;

/**
 * A lock across processes: the write lock of an empty database, which the system frees if its holder dies.
 * Without it a large batch could lose every race against a process that keeps making small writes.
 */
export async function writeLock(path: string): Promise<WriteLock & { close(): void }> {
  const connection = await connect(path);
  let statements: Record<"take" | "release", Statement> | undefined;
  const holders = new Set<symbol>();
  let turn = { start: 0, isOver: false };
  let releasedAt = -Infinity;

  function prepare(): NonNullable<typeof statements> {
    // In this mode the lock takes a third of the system calls.
    connection.exec("PRAGMA journal_mode = WAL");
    return { take: connection.prepare("BEGIN IMMEDIATE"), release: connection.prepare("ROLLBACK") };
  }

  function enter(holder: symbol): boolean {
    const hasPaused = holders.size === 0 && performance.now() - releasedAt > PAUSE_MS;
    if (turn.isOver && !hasPaused) return false;
    statements ??= prepare();
    if (holders.size === 0) statements.take.run();
    if (hasPaused) turn = { start: performance.now(), isOver: false };
    holders.add(holder);
    return true;
  }

  function leave(holder: symbol): void {
    // Only the oldest ends a turn, so that small writes do not wait out a large one that they were passing.
    const [oldest] = holders;
    if (holder === oldest && performance.now() - turn.start > TURN_MS) turn.isOver = true;
    holders.delete(holder);
    if (holders.size > 0) return;
    statements?.release.run();
    releasedAt = performance.now();
  }

  async function hold<T>(work: () => Promise<T>): Promise<T> {
    const holder = Symbol();
    while (!(await whenFree(path, true, () => enter(holder)))) await sleep(1);
    try {
      return await work();
    } finally {
      leave(holder);
    }
  }

  return { hold, close: () => void (connection.isOpen && connection.close()) };
}
