import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Engine } from "../engine.ts";
import { Patience } from "../patience.ts";
import { compress } from "./compress.ts";
import { extract } from "./extract.ts";
import { retain } from "./retain.ts";
import type { Workshop } from "./workshop.ts";

type Job = (
  workshop: Workshop,
  space: string,
) => Promise<{ space?: string; failures?: { message: string }[] } | undefined>;

/** In this order, so that turns are read and summarised before a rule removes them. */
const JOBS = {
  extract: async (workshop, space) => workshop.chat && extract(workshop, space, {}),
  compress: (workshop, space) => compress(workshop, space, { keep: 10 }, true),
  retain: (workshop, space) => retain(workshop, space, { rules: workshop.retention ?? [] }),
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
  const { workshop } = engine;
  const visits = new Map<string, { revision: number; at: number }>();
  const warn = (message: string): void => void (signal.aborted || workshop.warn(message));

  async function visit(space: string): Promise<void> {
    const [{ revision }, last] = [await workshop.log.head(space), visits.get(space)];
    if (last?.revision === revision && workshop.clock() - last.at < REVISIT_MS) return;
    let failed = false;
    for (const name of jobNames.filter((name) => jobs.includes(name))) {
      const job: Job = JOBS[name];
      const outcome = await engine
        .run(() => job(workshop, space))
        .catch((error) => {
          failed = error instanceof AnnalistError && error.code === "unavailable";
          return { failures: [{ message: messageOf(error) }] };
        });
      for (const { message } of outcome?.failures ?? []) warn(`${name}: ${message}`);
    }
    if (!failed) visits.set(space, { revision, at: workshop.clock() });
  }

  async function pass(): Promise<void> {
    for (const space of await workshop.log.spaces()) {
      if (!signal.aborted) await visit(space).catch((error) => warn(messageOf(error)));
    }
  }

  while (await sleep(everyMs, true, { signal }).catch(() => false)) {
    await new Patience(Infinity, signal).waitFor(pass().catch((error) => warn(messageOf(error))));
  }
}
