import { type Draft, decide, isReceipt, label, type Snapshot, type Step, type Version } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { snapshotOf } from "../read/snapshot.ts";
import { loadState } from "../write/load-state.ts";
import { type JobContext, runPlan, versionsOf } from "./run-plan.ts";

/** A memory from elsewhere, with a `source.fingerprint`. */
export interface ImportItem {
  draft: Draft;
  /** Its id, if it comes from a snapshot of ours, which may be of this very space. */
  original?: string;
}

/** Remembers those that have not arrived before, and says how many that was. One that has changed supersedes its earlier self. */
export async function importMemories(
  context: JobContext,
  space: string,
  items: ImportItem[],
  { dryRun, actor }: { dryRun: boolean; actor?: string },
): Promise<number> {
  const fingerprintOf = ({ source }: Pick<Draft, "source">): string => source?.fingerprint ?? "";

  async function plan({ revision }: Snapshot): Promise<Step[][]> {
    const labels = items.map(({ draft }) => hashLabel(space, label.imported(fingerprintOf(draft))));
    const earlier = await versionsOf(context, space, { revision, labels });
    const present = new Set(earlier.map(({ content }) => fingerprintOf(content)));
    const latest = new Map<string, Version>(earlier.map((it) => [label.imported(fingerprintOf(it.content)), it]));
    const ids = items.flatMap(({ original }) => original ?? []);
    const originals = new Set(
      (await context.memories.find(space, { revision, ids })).map(({ standing }) => standing.id),
    );
    return items.flatMap(({ draft, original = "" }): Step[][] => {
      const fingerprint = fingerprintOf(draft);
      if (originals.has(original) || present.size === present.add(fingerprint).size) return [];
      const old = latest.get(label.imported(fingerprint));
      return [[{ type: "remember", draft: old ? { ...draft, supersedes: [old.standing.id] } : draft }]];
    });
  }

  if (!dryRun) {
    const { done } = await runPlan(context, space, { actor }, plan);
    return done.filter(({ outcome }) => outcome.type === "remembered").length;
  }
  const snapshot = await snapshotOf(context, space, undefined);
  const steps = (await plan(snapshot)).flat();
  const { revision, at: now } = snapshot;
  const state = await loadState(context, space, revision, steps, now);
  return steps.filter((step, index) => {
    const decision = decide(state, step, { now, newId: `new ${index}` });
    state.fold(decision, { revision, recordedAt: now });
    return !isReceipt(decision);
  }).length;
}
