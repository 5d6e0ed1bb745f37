import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable, messageOf } from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import { type Background, catchUpLaggingSpaces } from "../background.ts";
import { visitChangedSpaces } from "../changed-spaces.ts";
import { digestOf } from "../log/hashes.ts";
import { loggedSpaces } from "../spaces.ts";
import { compressSessions } from "./compress.ts";
import type { Leftovers } from "./conversations.ts";
import { extractSessions } from "./extraction/extract.ts";
import { retain, retainIfNewMemoriesQualify } from "./retain.ts";
import type { JobContext } from "./run-plan.ts";

type Job = (context: JobContext, space: string) => Promise<Partial<Leftovers> | undefined>;

/** How long a job may work on one space before the others have their turn. */
const TURN_MS = 30_000;
/** After this long, work that failed or was waiting for more turns is tried again, and memories have aged. */
const REVISIT_MS = 3_600_000;

/** In this order, so that turns are read and summarised before a rule removes them. */
const JOBS = {
  extract: async (context, space) => context.chat && extractSessions(context, space, { budgetMs: TURN_MS }),
  compress: (context, space) => compressSessions(context, space, { keep: 10, wholeBlocks: true, budgetMs: TURN_MS }),
  retain: (context, space) => retainIfNewMemoriesQualify(context, space, context.retention ?? []),
} satisfies Record<string, Job>;

export type JobName = keyof typeof JOBS;
export const jobNames = Object.keys(JOBS) as JobName[];

export interface Schedule {
  jobs: JobName[];
  everyMs: number;
}

/** Runs a pass of the jobs at an interval, until the signal. A failure is a warning. */
export async function runJobs(background: Background, { jobs, everyMs }: Schedule, signal: AbortSignal): Promise<void> {
  const { warnings } = background;
  function start(): void {
    const catchingUp = catchUpLaggingSpaces(background, signal);
    void warnings.watch("start", catchingUp);
    catchingUp.catch((error) => {
      if (isUnavailable(error)) sleep(everyMs, true, { signal }).then(start, () => {});
    });
  }
  start();
  async function passes(): Promise<void> {
    for (let more = jobs.length > 0; more; ) more = await passOfJobs(background, jobs, signal);
  }
  while (await sleep(everyMs, true, { signal }).catch(() => false)) {
    const passing = passes().catch((error) => signal.aborted || Promise.reject(error));
    await new Deadline(Infinity, signal).waitFor(warnings.watch("jobs", passing));
  }
}

/** Runs jobs on each space that has changed or is due, and says whether one of them ran out of time. */
export async function passOfJobs(background: Background, jobs: JobName[], signal: AbortSignal): Promise<boolean> {
  const { bookmarks, clock, warnings, run, chat, retention = [] } = background;
  const names = jobNames.filter((name) => jobs.includes(name));
  const settings = digestOf([names, retention, chat !== undefined]);
  let outOfTime = false;

  async function runJob(name: JobName, job: Job, space: string): Promise<Partial<Leftovers>> {
    const left: Partial<Leftovers> | undefined = await run((context) => job(context, space)).catch((error) => ({
      failures: [{ session: "", message: messageOf(error), outage: isUnavailable(error) || undefined }],
    }));
    signal.throwIfAborted();
    warnings.report(`${name} ${space}`, left?.failures?.map(({ message }) => `${name}: ${message}`) ?? []);
    return left ?? {};
  }

  await visitChangedSpaces(background, `jobs ${settings}`, async (space) => {
    const delays: number[] = [];
    for (const name of names) {
      const { failures = [], unfinished, cutShort = false } = await runJob(name, JOBS[name], space);
      outOfTime ||= cutShort;
      if (cutShort || failures.some(({ outage }) => outage)) delays.push(0);
      else if (unfinished || failures.length > 0) delays.push(REVISIT_MS);
    }
    return delays.length > 0 ? clock() + Math.min(...delays) : undefined;
  });

  // Memories age with no event, so the rules are also applied to every space from time to time.
  if (!names.includes("retain") || retention.length === 0) return outOfTime;
  const swept = Number((await bookmarks.get("", `retention ${settings}`)) ?? -Infinity);
  if (Math.abs(clock() - swept) < REVISIT_MS) return outOfTime;
  const sweep: Job = (context, space) => retain(context, space, { rules: retention }).then(() => undefined);
  for (const space of await loggedSpaces(background)) await runJob("retain", sweep, space);
  await bookmarks.set("", `retention ${settings}`, clock());
  return outOfTime;
}
