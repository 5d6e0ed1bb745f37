import { type Engine, jobNames, openJobs, type Schedule } from "@annalist/engine";

const sweeps = new WeakMap<Engine, () => Promise<unknown>>();

/** Does what a server does at each interval, and waits until that work has ended. The first call chooses the jobs. */
export async function passOfJobs(engine: Engine, jobs: Schedule["jobs"] = jobNames): Promise<void> {
  const sweep = sweeps.get(engine) ?? openJobs(engine.context, { jobs, everyMs: 60_000 });
  sweeps.set(engine, sweep);
  await sweep();
  await engine.context.work.idle();
}
