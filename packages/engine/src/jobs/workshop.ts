import {
  AnnalistError,
  byteLength,
  inRuns,
  type Snapshot,
  type Step,
  type Version,
  type WriteOptions,
} from "@annalist/core";
import type { RowQuery } from "../ports.ts";
import { scan } from "../read/memories.ts";
import { type Reader, snapshotOf } from "../read/snapshot.ts";
import { openRows } from "../rows.ts";
import type { Outcome } from "../write/command.ts";
import type { Writer } from "../write/writer.ts";

/** What every job is given. A job changes a space only by ordinary commands. */
export interface Workshop extends Reader {
  writer: Writer;
}

/** The size of one of a job's commits, which leaves room for a long reason on each event. */
const COMMIT_BYTES = 400_000;

/**
 * Commits whatever `plan` says is left to do. It gives groups of steps, and a group is split between commits only if
 * it is too large for one. If anything else is written meanwhile the plan is made again, in the writer's own turn, so a
 * step never rests on a stale read. The same makes a job safe to repeat, to resume and to run twice at once.
 */
export async function converge(
  workshop: Workshop,
  space: string,
  { expectedRevision, ...options }: WriteOptions,
  plan: (snapshot: Snapshot) => Promise<Step[][]>,
): Promise<{ done: { step: Step; outcome: Outcome }[]; revision: number }> {
  const overhead = 1_000 + byteLength(options);
  const sizeOf = (steps: Step[]): number => steps.reduce((sum, step) => sum + overhead + byteLength(step), 0);
  const commitsAt = async (snapshot: Snapshot): Promise<Step[][]> => {
    const groups = (await plan(snapshot)).flatMap((group) => [
      ...inRuns(group, COMMIT_BYTES, (step) => sizeOf([step])),
    ]);
    return [...inRuns(groups, COMMIT_BYTES, sizeOf)].map((run) => run.flat());
  };

  const first = await snapshotOf(workshop, space, undefined);
  let [left, planned] = [await commitsAt(first), first.revision];
  const next = async (revision: number): Promise<Step[]> => {
    if (revision !== planned) left = await commitsAt({ ...(await snapshotOf(workshop, space, undefined)), revision });
    planned = revision;
    return left[0] ?? [];
  };
  const done = [];
  while (left.length > 0) {
    stopIfClosing(workshop);
    // The caller's expectation then moves along with the job's own commits.
    const expecting = expectedRevision === undefined ? undefined : done.length > 0 ? planned : expectedRevision;
    const receipt = await workshop.writer.submit(space, {
      steps: [],
      plan: next,
      options: { ...options, expectedRevision: expecting },
    });
    const steps = left.shift() ?? [];
    done.push(...receipt.outcomes.map((outcome, index) => ({ step: steps[index] as Step, outcome })));
    planned = receipt.revision;
  }
  return { done, revision: planned };
}

export function stopIfClosing({ closing }: Reader): void {
  if (closing.aborted) throw new AnnalistError("unavailable", "the store closed; the job goes on when it is run again");
}

/** All the versions that a query selects, unsealed, in order of creation. */
export async function versionsOf(reader: Reader, space: string, query: RowQuery): Promise<Version[]> {
  const versions: Version[] = [];
  for await (const rows of scan(reader, space, query)) versions.push(...(await openRows(reader.keys, space, rows)));
  return versions;
}
