import { setTimeout as sleep } from "node:timers/promises";
import { extractionTask } from "./features/extraction/index.ts";
import type { Indexed } from "./features/search/indexer.ts";
import { wakeLagging } from "./features/search/lag.ts";
import { compressionTask } from "./features/summaries/index.ts";
import type { Watched } from "./features/upkeep/last-returned.ts";
import { retentionTask, sweepForRetention } from "./features/upkeep/retention-tasks.ts";
import type { Context } from "./kernel/context.ts";
import type { Lane } from "./kernel/work/lane.ts";

// The jobs that a server or a worker runs unasked.

export const jobNames = ["extract", "compress", "retain"] as const;

export interface Schedule {
  jobs: readonly (typeof jobNames)[number][];
  everyMs: number;
}

/** Gives each job that can run a lane in the queue. What it returns hands them the spaces that have changed. */
export function openJobs(
  context: Context & Indexed & Watched,
  jobs: Schedule["jobs"],
  signal?: AbortSignal,
): () => Promise<undefined> {
  const { work, chat, retention: rules = [] } = context;
  const readers: Lane[] = [];
  if (jobs.includes("extract") && chat) readers.push(work.add(extractionTask(context), signal));
  if (jobs.includes("compress")) readers.push(work.add(compressionTask(context), signal));
  // Turns are read and summarised before a rule removes them, unless the model is down.
  const areTurnsWanted = (space: string): boolean => readers.some((lane) => lane.isDue(space));
  const retention =
    jobs.includes("retain") && rules.length > 0 && work.add(retentionTask(context, rules, areTurnsWanted), signal);
  return async () => {
    for (const lane of readers) await lane.sweep();
    if (retention) await sweepForRetention(context, rules, retention);
  };
}

/** Catches up what lags, and then looks for work at an interval, until the signal. */
export async function runJobs(
  context: Context & Indexed & Watched,
  { jobs, everyMs }: Schedule,
  signal: AbortSignal,
): Promise<void> {
  wakeLagging(context, signal);
  const sweeping = context.work.add({ name: "find what changed", run: openJobs(context, jobs, signal) }, signal);
  while (await sleep(everyMs, true, { signal }).catch(() => false)) sweeping.schedule("");
}
