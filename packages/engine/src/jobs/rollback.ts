import {
  AnnalistError,
  addToGroup,
  checkRevision,
  decide,
  inRuns,
  isReceipt,
  type Output,
  type Request,
  type Snapshot,
  State,
  type Step,
} from "@annalist/core";
import { snapshotOf } from "../read/snapshot.ts";
import { changesBetween, type JobContext, runPlan, versionsOf } from "./run-plan.ts";

export async function rollback(
  context: JobContext,
  space: string,
  request: Request<"rollback">,
): Promise<Output<"rollback">> {
  const { to, dryRun, ...options } = request;
  const [past, present] = [await snapshotOf(context, space, to, "to"), await snapshotOf(context, space, undefined)];
  checkRevision(space, present.revision, options.expectedRevision);
  if (present.revision === 0) throw new AnnalistError("not_found", `${space} has no events`);

  // Each new plan looks only at the events since the last.
  const undoing = new Map<string, Undoing>();
  let seen = past.revision;
  let erased = 0;
  const plan = async (snapshot: Snapshot): Promise<Step[][]> => {
    const since = await changesBetween(context, space, seen, snapshot.revision);
    [seen, erased] = [snapshot.revision, erased + since.erased];
    // Erasing a whole space names no memory.
    const ids = [...new Set([...since.ids, ...(since.erased > 0 ? undoing.keys() : [])])];
    for (const id of ids) undoing.delete(id);
    for await (const it of undoingOf(context, space, ids, past.revision, snapshot)) undoing.set(it.step.id, it);
    return grouped(undoing.values());
  };
  const reason = options.reason ?? `rollback to revision ${past.revision}`;
  const result = dryRun ? undefined : await runPlan(context, space, { ...options, reason }, plan);
  const steps = result?.done.map(({ step }) => step) ?? (await plan(present)).flat();
  const ids = (existed: boolean): string[] => [
    ...new Set(steps.flatMap((step) => (step.type === "restore" && Boolean(step.to) === existed ? step.id : []))),
  ];
  return { forgotten: ids(false), restored: ids(true), erased, dryRun, revision: (result ?? present).revision };
}

interface Undoing {
  step: Step & { type: "restore" };
  key?: string;
}

/** A step for each of the memories that is not as it was at `revision`. */
async function* undoingOf(
  context: JobContext,
  space: string,
  touched: string[],
  revision: number,
  present: Snapshot,
): AsyncGenerator<Undoing> {
  for (const ids of inRuns(touched, 400)) {
    const then = new Map((await versionsOf(context, space, { revision, ids })).map((it) => [it.standing.id, it]));
    for (const version of await versionsOf(context, space, { revision: present.revision, ids })) {
      const { id } = version.standing;
      const state = new State();
      const old = then.get(id);
      const step = { type: "restore", id, to: old && { standing: old.standing, content: old.content } } as const;
      state.put(version);
      if (!isReceipt(decide(state, step, { now: present.at, newId: id }))) yield { step, key: version.content.key };
    }
  }
}

/** A group for each key, in which the newcomers leave before the old holders return. So no reader sees a key with two. */
function grouped(all: Iterable<Undoing>): Step[][] {
  const groups = new Map<string, Undoing["step"][]>();
  for (const { step, key } of all) {
    const name = key === undefined ? step.id : `key:${key}`;
    addToGroup(groups, name, step);
  }
  return [...groups.values()].map((steps) => steps.sort((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to))));
}
