import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { agentsStoreDir } from "../store-dir.ts";

// A hook shows no error, so it leaves the cause in a file beside the store, for `annalist status`. Erasure does not
// reach that file, so a fault must not quote the event.

const FILE = "hook-faults.log";
const MOST_BYTES = 64_000;
const LONGEST_MESSAGE = 1_000;
const SHOWN = { faults: 5, forMs: 7 * 86_400_000 };

export interface Fault {
  at: string;
  agent: string;
  message: string;
}

/** It never throws. If the folder cannot be written to, `status` fails on that by itself. */
export function recordFault(agent: string, cause: unknown): void {
  const message = withoutSpaceNames(cause instanceof Error ? cause.message : String(cause)).slice(0, LONGEST_MESSAGE);
  const fault: Fault = { at: new Date().toISOString(), agent: agent.slice(0, 100), message };
  try {
    mkdirSync(agentsStoreDir(), { recursive: true, mode: 0o700 });
    const file = join(agentsStoreDir(), FILE);
    appendFileSync(file, `${JSON.stringify(fault)}\n`, { mode: 0o600 });
    if (statSync(file).size > MOST_BYTES) writeFileSync(file, readFileSync(file).subarray(-MOST_BYTES / 2));
  } catch {}
}

function withoutSpaceNames(text: string): string {
  return text.replace(/"?coding:(project|user):[\p{L}\p{M}\p{N}_-]+"?/gu, "the $1's space");
}

/** The last few different faults of the past week, oldest first. */
export function recentFaults(dir: string): Fault[] {
  const file = join(dir, FILE);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  const faults = new Map<string, Fault>();
  for (const fault of lines.flatMap(faultIn)) {
    // A count that changes does not make another fault.
    const cause = fault.message.replace(/\b\d+\b/g, "");
    faults.delete(cause);
    if (Date.parse(fault.at) > Date.now() - SHOWN.forMs) faults.set(cause, fault);
  }
  return [...faults.values()].slice(-SHOWN.faults);
}

/** The first line may have lost its start. */
function faultIn(line: string): Fault[] {
  try {
    return line.startsWith("{") ? [JSON.parse(line)] : [];
  } catch {
    return [];
  }
}
