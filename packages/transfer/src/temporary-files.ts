import { hash, randomUUID } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { readdir, rm, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";

// A file is written under a hidden name, and then renamed. One that a killed writer leaves may hold text that is erased
// later, so the next writer in its folder removes it. The name says which process to ask about. For those that cannot
// ask, as from another machine or container, a writer also keeps its file's time of change fresh.

/** The names that 9fdb9eb and earlier releases gave have only the UUID. */
const NAME = /^\.(?:([\da-f]{12})-(\d+)-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.partial$/;
const PID_NAMESPACE = "/proc/self/ns/pid";
const HEARTBEAT_MS = 3_600_000;
const ABANDONED_MS = 24 * HEARTBEAT_MS;

export function temporaryIn(dir: string): string {
  return join(dir, `.${machine()}-${process.pid}-${randomUUID()}.partial`);
}

/** Shows that a file's writer is alive, until the timer is cleared. */
export function heartbeat(path: string): NodeJS.Timeout {
  return setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
}

/** It never fails, since the folder may be unreadable, and a file another user's or just renamed. */
export async function removeAbandoned(dir: string): Promise<void> {
  for (const name of await readdir(dir).catch(() => [])) {
    const [isTemporary, where, pid] = name.match(NAME) ?? [];
    if (!isTemporary) continue;
    const path = join(dir, name);
    // In a container, each run may have the same pid.
    const canAsk = where === machine() && Number(pid) !== process.pid;
    if (canAsk ? !isRunning(Number(pid)) : await isStale(path)) await rm(path).catch(() => {});
  }
}

/** Names the set of processes among which this one's pid has a meaning. */
function machine(): string {
  const namespace = existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "";
  return hash("sha256", hostname() + namespace).slice(0, 12);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

function isStale(path: string): Promise<boolean> {
  return stat(path).then(
    ({ mtimeMs }) => Date.now() - mtimeMs > ABANDONED_MS,
    () => false,
  );
}
