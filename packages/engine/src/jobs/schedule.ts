import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, messageOf } from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import type { Engine } from "../engine.ts";
import { compress } from "./compress.ts";
import { extract } from "./extract.ts";
import { retain } from "./retain.ts";
import type { JobContext } from "./run-plan.ts";

type Job = (
  context: JobContext,
  space: string,
) => Promise<{ space?: string; failures?: { message: string }[] } | undefined>;

/** In this order, so that turns are read and summarised before a rule removes them. */
const JOBS = {
  extract: async (context, space) => context.chat && extract(context, space, {}),
  compress: (context, space) => compress(context, space, { keep: 10 }, true),
  retain: (context, space) => retain(context, space, { rules: context.retention ?? [] }),
} satisfies Record<string, Job>;

export type JobName = keyof typeof JOBS;
export const jobNames = Object.keys(JOBS) as JobName[];

/** A space that nobody writes to is still visited this often, since memories age and a model may be back. */
const REVISIT_MS = 3_600_000;

/** Runs jobs on each space that has changed, at an interval, until the signal. A failure is a warning. */
export async function runJobs(
  engine: Engine,
  { jobs, everyMs }: { jobs: JobName[]; everyMs: number },
  signal: AbortSignal,
): Promise<void> {
  const context = engine.workshop;
  const visits = new Map<string, { revision: number; at: number }>();
  const warn = (message: string): void => void (signal.aborted || context.warn(message));

  async function visit(space: string): Promise<void> {
    const { revision } = await context.log.head(space);
    const last = visits.get(space);
    if (last?.revision === revision && context.clock() - last.at < REVISIT_MS) return;
    let failed = false;
    for (const name of jobNames.filter((name) => jobs.includes(name))) {
      const job: Job = JOBS[name];
      const outcome = await engine
        .run(() => job(context, space))
        .catch((error) => {
          failed = error instanceof AnnalistError && error.code === "unavailable";
          return { failures: [{ message: messageOf(error) }] };
        });
      for (const { message } of outcome?.failures ?? []) warn(`${name}: ${message}`);
    }
    if (!failed) visits.set(space, { revision, at: context.clock() });
  }

  async function pass(): Promise<void> {
    for (const space of await context.log.spaces()) {
      if (!signal.aborted) await visit(space).catch((error) => warn(messageOf(error)));
    }
  }

  while (await sleep(everyMs, true, { signal }).catch(() => false)) {
    await new Deadline(Infinity, signal).waitFor(pass().catch((error) => warn(messageOf(error))));
  }
}
