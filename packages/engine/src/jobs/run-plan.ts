import {
  AnnalistError,
  byteLength,
  inRuns,
  type MemoryEvent,
  type Snapshot,
  type Step,
  targetsOf,
  type WriteOptions,
} from "@annalist/core";
import { Chain } from "../log/chain.ts";
import { readEvents } from "../log/read.ts";
import type { Ports } from "../ports/index.ts";
import type { LastReturned } from "../read/last-returned.ts";
import { type ReadContext, snapshotOf } from "../read/snapshot.ts";
import type { Outcome } from "../write/decide-command.ts";
import type { WriteContext } from "../write/handlers.ts";

/** What every job is given. A job changes a space only by ordinary commands. */
export interface JobContext extends WriteContext, Pick<Ports, "chat" | "extractionInstructions" | "retention"> {
  lastReturned: LastReturned;
}

/** The most that one of a job's commits holds, which leaves room for a long reason on each event. */
const COMMIT_BYTES = 400_000;
/** Small groups share a commit only up to this size, since other spaces' writes wait while it is made. */
const SHARED_BYTES = 100_000;

/** How often a new plan may be no shorter than the last, before the job is taken to be fighting another. */
const SETBACKS = 3;

export interface Plan {
  /** Gives the steps that are left to do, in groups. A group is split between commits only if it is too large for one. */
  steps(snapshot: Snapshot): Promise<Step[][]>;
  /**
   * Whether the steps, which act on `targets`, are still right after an event. Without this, any event outdates them,
   * so `steps` must be quick to call again: beside a busy writer, that is done under the write lock.
   */
  survives?(event: MemoryEvent, targets: Set<string>): boolean;
}

/**
 * Commits whatever a plan says is left to do. If it is outdated by another write, the plan is made again, so a step never
 * rests on a stale read. The same makes a job safe to repeat, to resume and to run twice at once.
 */
export async function runPlan(
  context: JobContext,
  space: string,
  options: WriteOptions,
  plan: Plan,
): Promise<{ done: { step: Step; outcome: Outcome }[]; revision: number }> {
  const overhead = 1_000 + byteLength(options);
  const sizeOf = (steps: Step[]): number => steps.reduce((sum, step) => sum + overhead + byteLength(step), 0);
  const done: { step: Step; outcome: Outcome }[] = [];
  const first = await snapshotOf(context, space);
  let groups = await plan.steps(first);
  let targets = targetsIn(groups);
  let planned = first.revision;
  let steps: Step[] = [];
  let shortest = Infinity;
  let setbacks = 0;
  let committed = new Set<Step>();

  async function holdsAt(revision: number): Promise<boolean> {
    if (revision === planned) return true;
    if (!plan.survives) return false;
    for await (const page of readEvents(context, new Chain(space, { revision: planned }), revision)) {
      if (!page.every((event) => plan.survives?.(event, targets))) return false;
    }
    planned = revision;
    return true;
  }

  function checkProgress(left: number): void {
    if (left >= shortest && ++setbacks === SETBACKS) {
      const help = "run it again when that has ended";
      throw new AnnalistError("conflict", `${space}: another writer keeps undoing this job's work; ${help}`);
    }
    shortest = Math.min(shortest, left);
  }

  async function nextSteps(): Promise<Step[]> {
    const snapshot = await snapshotOf(context, space);
    if (!(await holdsAt(snapshot.revision))) {
      groups = await plan.steps(snapshot);
      targets = targetsIn(groups);
      planned = snapshot.revision;
      if (committed.size > 0) checkProgress(groups.flat().length);
    }
    committed.clear();
    const [whole = []] = inRuns(groups, SHARED_BYTES, sizeOf);
    [steps = []] = inRuns(whole.flat(), COMMIT_BYTES, (step) => sizeOf([step]));
    return steps;
  }

  while (groups.length > 0) {
    stopIfClosing(context);
    // The caller's expectation then moves along with the job's own commits.
    const expectedRevision =
      options.expectedRevision !== undefined && done.length > 0 ? planned : options.expectedRevision;
    const receipt = await context.submit(space, {
      steps: [],
      plan: { nextSteps, holdsAt, isQuick: !plan.survives },
      options: { ...options, expectedRevision },
    });
    done.push(...receipt.outcomes.map((outcome, index) => ({ step: steps[index] as Step, outcome })));
    committed = new Set(steps);
    const begun = groups.findIndex(([step]) => step && !committed.has(step));
    const rests = groups
      .splice(0, begun < 0 ? groups.length : begun)
      .map((group) => group.filter((step) => !committed.has(step)));
    groups.unshift(...rests.filter(({ length }) => length > 0));
    planned = receipt.revision;
  }
  return { done, revision: planned };
}

function targetsIn(groups: Step[][]): Set<string> {
  return new Set(groups.flatMap((steps) => steps.flatMap(targetsOf)));
}

export function stopIfClosing({ closing }: ReadContext): void {
  if (closing.aborted)
    throw new AnnalistError("unavailable", "the store closed before the job finished; run it again to continue");
}
