import {
  AnnalistError,
  decide,
  inRuns,
  isReceipt,
  type Output,
  type Request,
  type Snapshot,
  State,
  type Step,
} from "@annalist/core";
import { readPages } from "../chain.ts";
import { snapshotOf } from "../read/snapshot.ts";
import { converge, versionsOf, type Workshop } from "./workshop.ts";

export async function rollback(
  workshop: Workshop,
  space: string,
  request: Request<"rollback">,
): Promise<Output<"rollback">> {
  const { to, dryRun, ...options } = request;
  const [past, present] = [await snapshotOf(workshop, space, to, "to"), await snapshotOf(workshop, space, undefined)];
  if ((options.expectedRevision ?? present.revision) !== present.revision) {
    throw new AnnalistError(
      "conflict",
      `${space} is at revision ${present.revision}, not ${options.expectedRevision}; read it again`,
    );
  }

  let erased = 0;
  const plan = async (snapshot: Snapshot): Promise<Step[][]> => {
    const since = await changesSince(workshop, space, past.revision, snapshot.revision);
    erased = since.erased;
    return undoing(workshop, space, since.ids, past.revision, snapshot);
  };
  const reason = options.reason ?? `rollback to revision ${past.revision}`;
  const result = dryRun ? undefined : await converge(workshop, space, { ...options, reason }, plan);
  const steps = result?.done.map(({ step }) => step) ?? (await plan(present)).flat();
  const ids = (existed: boolean): string[] => [
    ...new Set(steps.flatMap((step) => (step.type === "restore" && Boolean(step.to) === existed ? step.id : []))),
  ];
  return { forgotten: ids(false), restored: ids(true), erased, dryRun, revision: (result ?? present).revision };
}

/** The memories that some events touched, and how many they erased. */
async function changesSince(
  { log }: Workshop,
  space: string,
  after: number,
  until: number,
): Promise<{ ids: string[]; erased: number }> {
  const ids = new Set<string>();
  let erased = 0;
  for await (const page of readPages(log, space, after, until)) {
    for (const { clear } of page) {
      if ("standings" in clear) for (const { id } of clear.standings) ids.add(id);
      erased += clear.type === "erased" ? clear.ids.length : clear.type === "cleared" ? clear.count : 0;
    }
  }
  return { ids: [...ids], erased };
}

/** A group for each key, in which the newcomers leave before the old holders return. So no reader sees a key with two. */
async function undoing(
  workshop: Workshop,
  space: string,
  touched: string[],
  revision: number,
  present: Snapshot,
): Promise<Step[][]> {
  const groups = new Map<string, { leaving: Step[]; returning: Step[] }>();
  for (const ids of inRuns(touched, 400)) {
    const then = new Map((await versionsOf(workshop, space, { revision, ids })).map((it) => [it.standing.id, it]));
    for (const version of await versionsOf(workshop, space, { revision: present.revision, ids })) {
      const [{ id }, state] = [version.standing, new State()];
      const old = then.get(id);
      const step: Step = { type: "restore", id, to: old && { standing: old.standing, content: old.content } };
      state.put(version);
      if (isReceipt(decide(state, step, { now: present.at, newId: id }))) continue;
      const name = version.content.key === undefined ? id : `key:${version.content.key}`;
      const group = groups.get(name) ?? { leaving: [], returning: [] };
      groups.set(name, group);
      group[old ? "returning" : "leaving"].push(step);
    }
  }
  return [...groups.values()].map(({ leaving, returning }) => [...leaving, ...returning]);
}
