import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable, messageOf } from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import { type Background, catchUpSpaces } from "../background.ts";
import { compress } from "./compress.ts";
import { extract } from "./extraction/extract.ts";
import { retain } from "./retain.ts";
import type { JobContext } from "./run-plan.ts";

type Failure = { message: string; outage?: boolean };
type Job = (context: JobContext, space: string) => Promise<{ space?: string; failures?: Failure[] } | undefined>;

/** In this order, so that turns are read and summarised before a rule removes them. */
const JOBS = {
  extract: async (context, space) => context.chat && extract(context, space, {}),
  compress: (context, space) => compress(context, space, { keep: 10 }, true),
  retain: (context, space) => retain(context, space, { rules: context.retention ?? [] }),
} satisfies Record<string, Job>;

export type JobName = keyof typeof JOBS;
export const jobNames = Object.keys(JOBS) as JobName[];

/** A space that nobody writes to is still visited this often, since memories age. */
const REVISIT_MS = 3_600_000;

export interface Schedule {
  jobs: JobName[];
  everyMs: number;
}

/** Runs jobs on each space that has changed, at an interval, until the signal. A failure is a warning. */
export async function runJobs(background: Background, { jobs, everyMs }: Schedule, signal: AbortSignal): Promise<void> {
  const { log, clock, warnings, run } = background;
  const visits = new Map<string, { revision: number; at: number }>();

  async function visit(space: string): Promise<void> {
    const { revision } = await log.head(space);
    const last = visits.get(space);
    if (last?.revision === revision && clock() - last.at < REVISIT_MS) return;
    let outage = false;
    for (const name of jobNames.filter((name) => jobs.includes(name))) {
      const job: Job = JOBS[name];
      const failures = await run((context) => job(context, space)).then(
        (result) => result?.failures ?? [],
        (error): Failure[] => [{ message: messageOf(error), outage: isUnavailable(error) }],
      );
      if (signal.aborted) return;
      const messages = failures.map(({ message }) => `${name}: ${message}`);
      warnings.report(`${name} ${space}`, messages);
      outage ||= failures.some((failure) => failure.outage);
    }
    // After an outage, the next pass tries again.
    if (!outage) visits.set(space, { revision, at: clock() });
  }

  async function pass(): Promise<void> {
    for (const space of await log.spaces()) if (!signal.aborted) await warnings.watch(`visit ${space}`, visit(space));
  }

  // This is what fills a read model whose version has risen, before each space is next used.
  const catchingUp = log.spaces().then((spaces) => catchUpSpaces(background, spaces, signal, 1));
  void warnings.watch("start", catchingUp);
  while (await sleep(everyMs, true, { signal }).catch(() => false)) {
    await new Deadline(Infinity, signal).waitFor(warnings.watch("jobs", pass()));
  }
}
