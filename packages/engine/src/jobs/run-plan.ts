import {
  AnnalistError,
  byteLength,
  inRuns,
  type Snapshot,
  type Step,
  targetsOf,
  type Version,
  type WriteOptions,
} from "@annalist/core";
import { readPages } from "../log/chain.ts";
import type { RowQuery } from "../ports/index.ts";
import { scan } from "../read/memories.ts";
import { openRows } from "../read/rows.ts";
import { type ReadContext, snapshotOf } from "../read/snapshot.ts";
import type { Outcome } from "../write/command.ts";
import type { Writer } from "../write/group-commit.ts";

/** What every job is given. A job changes a space only by ordinary commands. */
export interface JobContext extends ReadContext {
  writer: Writer;
}

/** The size of one of a job's commits, which leaves room for a long reason on each event. */
const COMMIT_BYTES = 400_000;

/** How often a new plan may be no shorter than the last, before the job is taken to be fighting another. */
const SETBACKS = 3;

/** Gives the steps that are left to do, in groups. A group is split between commits only if it is too large for one. */
export type Plan = (snapshot: Snapshot) => Promise<Step[][]>;

/**
 * Commits whatever `plan` says is left to do. If anything else is written meanwhile the plan is made again, in the
 * writer's own turn, so a step never rests on a stale read. The same makes a job safe to repeat, to resume and to run
 * twice at once. A plan that is `local` is made again only if one of the memories that it acts on was touched.
 */
export async function runPlan(
  context: JobContext,
  space: string,
  { expectedRevision, local, ...options }: WriteOptions & { local?: boolean },
  plan: Plan,
): Promise<{ done: { step: Step; outcome: Outcome }[]; revision: number }> {
  const overhead = 1_000 + byteLength(options);
  const sizeOf = (steps: Step[]): number => steps.reduce((sum, step) => sum + overhead + byteLength(step), 0);
  const done: { step: Step; outcome: Outcome }[] = [];
  const first = await snapshotOf(context, space, undefined);
  let groups = await plan(first);
  let planned = first.revision;
  let shortest = Infinity;
  let setbacks = 0;

  async function replan(revision: number): Promise<void> {
    if (local) {
      const { ids, erased } = await changesBetween(context, space, planned, revision);
      if (
        erased === 0 &&
        !groups
          .flat()
          .flatMap(targetsOf)
          .some((id) => ids.has(id))
      ) {
        return;
      }
    }
    groups = await plan({ ...(await snapshotOf(context, space, undefined)), revision });
    if (done.length === 0) return;
    const { length } = groups.flat();
    if (length >= shortest && ++setbacks === SETBACKS) {
      throw new AnnalistError(
        "conflict",
        `${space}: another writer keeps undoing this job's work; run it again when that has ended`,
      );
    }
    shortest = Math.min(shortest, length);
  }

  let steps: Step[] = [];
  async function next(revision: number): Promise<Step[]> {
    if (revision !== planned) await replan(revision);
    planned = revision;
    const [whole = []] = inRuns(groups, COMMIT_BYTES, sizeOf);
    [steps = []] = inRuns(whole.flat(), COMMIT_BYTES, (step) => sizeOf([step]));
    return steps;
  }

  while (groups.length > 0) {
    stopIfClosing(context);
    // The caller's expectation then moves along with the job's own commits.
    const expecting = expectedRevision === undefined ? undefined : done.length > 0 ? planned : expectedRevision;
    const receipt = await context.writer.submit(space, {
      steps: [],
      plan: next,
      options: { ...options, expectedRevision: expecting },
    });
    done.push(...receipt.outcomes.map((outcome, index) => ({ step: steps[index] as Step, outcome })));
    const committed = new Set(steps);
    const begun = groups.findIndex(([step]) => step && !committed.has(step));
    const rests = groups
      .splice(0, begun < 0 ? groups.length : begun)
      .map((group) => group.filter((step) => !committed.has(step)));
    groups.unshift(...rests.filter(({ length }) => length > 0));
    planned = receipt.revision;
  }
  return { done, revision: planned };
}

/** The memories that some events changed, cited or used, and how many they erased. */
export async function changesBetween(
  { log }: ReadContext,
  space: string,
  after: number,
  until: number,
): Promise<{ ids: Set<string>; erased: number }> {
  const ids = new Set<string>();
  let erased = 0;
  for await (const page of readPages(log, space, after, until)) {
    for (const { clear } of page) {
      if ("standings" in clear) for (const { id } of clear.standings) ids.add(id);
      for (const id of "ids" in clear ? clear.ids : ("derivedFrom" in clear && clear.derivedFrom) || []) ids.add(id);
      erased += clear.type === "erased" ? clear.ids.length : clear.type === "cleared" ? clear.count : 0;
    }
  }
  return { ids, erased };
}

export function stopIfClosing({ closing }: ReadContext): void {
  if (closing.aborted) throw new AnnalistError("unavailable", "the store closed; the job goes on when it is run again");
}

/** All the versions that a query selects, unsealed, in order of creation. */
export async function versionsOf(context: ReadContext, space: string, query: RowQuery): Promise<Version[]> {
  const versions: Version[] = [];
  for await (const rows of scan(context, space, query)) versions.push(...(await openRows(context.keys, space, rows)));
  return versions;
}
