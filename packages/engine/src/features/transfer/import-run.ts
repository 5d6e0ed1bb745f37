import {
  causesOf,
  isFact,
  isReceipt,
  label,
  type Patch,
  type Provenance,
  type Step,
  type Version,
} from "@annalist/core";
import { type Context, type Reader, read, runPlan, type Stream, startDryRun } from "../../kernel/index.ts";

// An import changes only what nobody else has. It knows its own changes by their reason, so these two must stay as they are.

export const IMPORTED = "import";
export const GONE = "gone from the imported source";

export interface ImportRun {
  dryRun: boolean;
  actor?: string;
}

/** What came of an item. It is `kept` if its memory was changed here, and `absent` if it has none and should have none. */
export type Outcome =
  "imported" | "replaced" | "renamed" | "revised" | "forgotten" | "restored" | "kept" | "erased" | "present" | "absent";

/** What to do about one item, and its outcome if the first step has any effect. */
export interface Change {
  outcome: Outcome;
  steps?: Step[];
}

export interface ChangePlan {
  /** One for each item. */
  changes: Change[];
  /** Their steps, in the order in which to take them. */
  steps: Step[];
  dependsOn: string[];
}

/** Commits a plan, or only rehearses it. Returns each item's outcome, and the steps that had an effect. */
export async function runChanges(
  context: Context,
  space: Stream,
  { dryRun, ...options }: ImportRun & { reason: string },
  planFor: (reader: Reader) => Promise<ChangePlan>,
): Promise<{ outcomes: Outcome[]; effective: Step[] }> {
  // A plan that is made again lacks the steps that are done.
  const plans: Change[][] = [];
  async function plan(reader: Reader): Promise<{ groups: Step[][]; dependsOn: string[] }> {
    const { changes, steps, dependsOn } = await planFor(reader);
    plans.push(changes);
    return { groups: steps.map((step) => [step]), dependsOn };
  }

  const effective = new Set<Step | undefined>();
  if (dryRun) {
    const reader = await read(context, space);
    const steps = (await plan(reader)).groups.flat();
    const run = await startDryRun(context, reader, steps);
    for (const step of steps) {
      const decision = run.decide(step);
      run.accept(decision);
      if (!isReceipt(decision)) effective.add(step);
    }
  } else {
    const { done } = await runPlan(context, space, { actor: options.actor, reason: options.reason }, plan);
    for (const { step, outcome } of done) if (outcome.type !== "confirmed") effective.add(step);
  }
  const outcomes = (plans.at(-1) ?? []).map((last, index): Outcome => {
    const made = plans.find((changes) => effective.has(changes[index]?.steps?.[0]))?.[index];
    return made?.outcome ?? (last.steps?.length ? "present" : last.outcome);
  });
  return { outcomes, effective: [...effective] as Step[] };
}

/** The reason of the last change to a memory, if imports made every one. */
export async function lastImportOf(reader: Reader, { standing, content }: Version): Promise<string | undefined> {
  if (standing.version === 1) return IMPORTED;
  // A person's request is theirs, though an import brought it.
  if (content.uncut || causesOf(standing).some(({ by }) => by)) return undefined;
  const [, ...later] = await reader.history({ id: standing.id });
  const events = await reader.events(later.map(({ revision }) => revision));
  const reasons = events.map(({ payload }) => payload?.reason);
  return reasons.every((it) => it === IMPORTED || it === GONE) ? reasons.at(-1) : undefined;
}

/** Forgets a memory with what was drawn from it. The reply to a turn stays, since the source answers for that by itself. */
export async function forgetting(reader: Reader, { standing: { id }, content }: Version): Promise<Step[]> {
  if (content.kind !== "episodic") return [{ type: "forget", id }];
  const facts = (await reader.find({ labels: [label.derivedFrom(id)] })).filter((it) => isFact(it.content));
  return [
    { type: "forget", id, alone: true },
    ...facts.map(({ standing }): Step => ({ type: "forget", id: standing.id, alone: true, cause: { id } })),
  ];
}

export function revising({ standing: { id } }: Version, patch: Patch & { imported?: Provenance }): Step {
  return { type: "revise", id, patch };
}
