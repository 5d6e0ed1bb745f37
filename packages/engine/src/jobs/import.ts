import {
  type Draft,
  isReceipt,
  label,
  type MemoryEvent,
  type Snapshot,
  type Step,
  subjectsChangedBy,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { versionsOf } from "../read/memories.ts";
import { snapshotOf } from "../read/snapshot.ts";
import { startDryRun } from "../write/dry-run.ts";
import { type JobContext, runPlan } from "./run-plan.ts";

/** A memory from elsewhere, with a `source.fingerprint`. */
export interface ImportItem {
  draft: Draft;
  /** Its id, if it comes from a snapshot of ours, which may be of this very space. */
  original?: string;
}

/** Remembers those that have not been imported before, and says how many that was. One that has changed supersedes its earlier self. */
export async function importMemories(
  context: JobContext,
  space: string,
  items: ImportItem[],
  { dryRun, actor }: { dryRun: boolean; actor?: string },
): Promise<number> {
  const fingerprintOf = ({ source }: Pick<Draft, "source">): string => source?.fingerprint ?? "";

  async function steps({ revision }: Snapshot): Promise<Step[][]> {
    const labels = items.map(({ draft }) => hashLabel(space, label.imported(fingerprintOf(draft))));
    const earlier = await versionsOf(context, space, { revision, labels });
    const present = new Set(earlier.map(({ content }) => fingerprintOf(content)));
    const latest = new Map<string, Version>(earlier.map((it) => [label.imported(fingerprintOf(it.content)), it]));
    const ids = items.flatMap(({ original }) => original ?? []);
    const found = await context.memories.find(space, { revision, ids });
    const originals = new Set(found.map(({ standing }) => standing.id));
    return items.flatMap(({ draft, original = "" }): Step[][] => {
      const fingerprint = fingerprintOf(draft);
      if (originals.has(original) || present.has(fingerprint)) return [];
      present.add(fingerprint);
      const old = latest.get(label.imported(fingerprint));
      return [[{ type: "remember", draft: old ? { ...draft, supersedes: [old.standing.id] } : draft }]];
    });
  }

  if (!dryRun) {
    const survives = (event: MemoryEvent): boolean =>
      subjectsChangedBy(event) !== "all" && !event.payload?.content?.source?.fingerprint;
    const { done } = await runPlan(context, space, { actor }, { steps, survives });
    return done.filter(({ outcome }) => outcome.type === "remembered").length;
  }
  const snapshot = await snapshotOf(context, space);
  const planned = (await steps(snapshot)).flat();
  const run = await startDryRun(context, space, snapshot, planned);
  return planned.filter((step) => {
    const decision = run.decide(step);
    run.accept(decision);
    return !isReceipt(decision);
  }).length;
}
