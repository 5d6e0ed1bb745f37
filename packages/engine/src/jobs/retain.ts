import {
  addToGroup,
  effectsOf,
  inRuns,
  isVisible,
  isWithin,
  jobTagOf,
  label,
  type MemoryEvent,
  meets,
  millis,
  type Rule,
  type Snapshot,
  type Step,
  type StoreOutput,
  showsEarly,
  spanOf,
  type Version,
} from "@annalist/core";
import { digestOf, hashLabel } from "../log/hashes.ts";
import { timeOf } from "../log/present.ts";
import { clearEventsAt, eventAt } from "../log/read.ts";
import type { RowQuery } from "../ports/index.ts";
import { scan } from "../read/memories.ts";
import { openRows } from "../read/rows.ts";
import { snapshotOf, viewOf } from "../read/snapshot.ts";
import { type JobContext, runPlan } from "./run-plan.ts";

type Report = StoreOutput<"retain">["spaces"][number];
type Options = { rules: Rule[]; dryRun?: boolean; actor?: string; reason?: string };

export async function retain(context: JobContext, space: string, options: Options): Promise<Report> {
  const { dryRun, actor = "retention", reason } = options;
  const rules = options.rules.filter(({ prefix = space }) => isWithin(space, prefix));
  if (rules.length === 0) return { space, forgotten: [], erased: [] };
  if (dryRun) return select(context, space, rules, await snapshotOf(context, space));

  async function steps(snapshot: Snapshot): Promise<Step[][]> {
    const { forgotten, erased } = await select(context, space, rules, snapshot);
    // An id starts with its time. The newest go first, so that no one step has all that is derived to take along.
    const erasures = [...inRuns(erased.toReversed(), 1_000)].map((ids): Step => ({ type: "erase", ids }));
    return [...forgotten.map((id): Step => ({ type: "forget", id, keepSummaries: true })), ...erasures].map((step) => [
      step,
    ]);
  }
  const { done } = await runPlan(context, space, { actor, reason }, { steps, survives });
  const erased = [...new Set(done.flatMap(({ outcome }) => (outcome.type === "erased" ? outcome.ids : [])))].sort();
  if (erased.length > 0) await context.projections.finishErasures(space);
  return { space, forgotten: done.flatMap(({ outcome }) => (outcome.type === "forgotten" ? outcome.id : [])), erased };
}

/** Looks only at what was remembered since the last call, and applies the rules to the space if one of those meets any. */
export async function retainIfNewMemoriesQualify(
  context: JobContext,
  space: string,
  rules: Rule[],
): Promise<undefined> {
  const own = rules.filter(({ prefix = space }) => isWithin(space, prefix));
  if (own.length === 0) return;
  const name = `retain ${digestOf(own)}`;
  const after = Number((await context.bookmarks.get(space, name)) ?? 0);
  const { revision, at } = await snapshotOf(context, space);
  if (await anyMeets(context, space, own, { revision, after }, millis(at))) await retain(context, space, { rules });
  await context.bookmarks.set(space, name, revision);
}

async function anyMeets(
  context: JobContext,
  space: string,
  rules: Rule[],
  query: RowQuery,
  now: number,
): Promise<boolean> {
  for await (const rows of scan(context, space, query)) {
    for (const version of await openRows(context, space, rows)) {
      for (const rule of rules) if (await meets(rule, version, now, async () => 0)) return true;
    }
  }
  return false;
}

/** A selection holds until one of its memories is changed, cited or used, or anything is erased. */
function survives(event: MemoryEvent, targets: Set<string>): boolean {
  const { standings = [], origin, audited = [], erased } = effectsOf(event);
  const touched = [...standings.map(({ id }) => id), ...(origin?.derivedFrom ?? []), ...audited];
  return !erased && !touched.some((id) => targets.has(id));
}

/** A version that was recorded ahead of the clock is as old as its writer's clock said. */
async function byWritersClock(
  { log }: JobContext,
  space: string,
  versions: Version[],
  now: number,
): Promise<Version[]> {
  const ahead = versions.filter(({ recordedAt }) => millis(recordedAt) > now).map(({ revision }) => revision);
  const times = new Map((await clearEventsAt(log, space, ahead)).map((event) => [event.revision, timeOf(event)]));
  return versions.map((version) => ({ ...version, recordedAt: times.get(version.revision) ?? version.recordedAt }));
}

async function select(context: JobContext, space: string, rules: Rule[], snapshot: Snapshot): Promise<Report> {
  const { log, memories } = context;
  const { revision, moment } = viewOf(snapshot);
  const lastUse = async (id: string): Promise<number> => {
    const [used] = await memories.marks(space, hashLabel(space, label.usage(id)), revision, {
      order: "newest",
      limit: 1,
    });
    const logged = used === undefined ? 0 : millis(timeOf(await eventAt(log, space, used)));
    return Math.max(logged, await context.lastReturned.of(space, id));
  };

  const chosen = { forget: new Set<string>(), erase: new Set<string>() };
  const pinned = new Set<string>();
  const sources = new Map<string, string[]>();
  const derivatives = new Map<string, string[]>();
  const successors = new Map<string, string>();
  for await (const rows of scan(context, space, { revision })) {
    for (const version of await byWritersClock(context, space, await openRows(context, space, rows), moment.at)) {
      const { standing, content, derivedFrom = [] } = version;
      const { id } = standing;
      if (derivedFrom.length > 0) sources.set(id, derivedFrom);
      for (const source of derivedFrom) addToGroup(derivatives, source, id);
      // A job would only make its own notes and summaries again. Summaries are erased with their turns.
      const open = { erase: !jobTagOf(version), forget: isVisible(spanOf(standing), showsEarly(content), moment) };
      if (content.pinned) pinned.add(id);
      if (standing.supersededBy) successors.set(id, standing.supersededBy);
      for (const rule of content.pinned ? [] : rules) {
        if (open[rule.action] && (await meets(rule, version, moment.at, () => lastUse(id)))) {
          chosen[rule.action].add(id);
        }
      }
    }
  }

  // What was merged into another memory would take that one along, so it goes only when that one does.
  const mergedInto = (id: string): string[] =>
    (sources.get(id) ?? []).filter((source) => successors.get(source) === id);
  for (const id of sources.keys()) for (const source of mergedInto(id)) chosen.erase.delete(source);
  for (const id of chosen.erase) for (const source of mergedInto(id)) chosen.erase.add(source);
  // Erasure follows derivedFrom, so whatever a pinned memory stems from is exempt from it too.
  for (const id of pinned) for (const source of sources.get(id) ?? []) pinned.add(source);
  const erased = new Set([...chosen.erase].filter((id) => !pinned.has(id)));
  for (const id of erased) for (const derivative of derivatives.get(id) ?? []) erased.add(derivative);
  return { space, forgotten: [...chosen.forget].filter((id) => !erased.has(id)), erased: [...erased].sort() };
}
