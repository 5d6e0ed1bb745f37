import {
  ALWAYS,
  dedupKeys,
  label,
  millis,
  State,
  type Step,
  splitDraft,
  targetsOf,
  type Version,
} from "@annalist/core";
import { eventAt } from "../log/chain.ts";
import { hashLabel } from "../log/hashes.ts";
import type { Row, RowQuery, Storage } from "../ports/index.ts";
import { openRows } from "../read/rows.ts";

/** Any one twin will do; the rest are there in case it ends sooner than the write does. */
const DUPLICATES = 16;

/** Loads what some steps touch, as of a revision. The cost follows the steps, not the size of the space. */
export async function loadState(
  { log, memories, keys }: Storage,
  space: string,
  revision: number,
  steps: Step[],
  now: string,
): Promise<State> {
  const state = new State();
  const find = (query: Partial<RowQuery>): Promise<Row[]> => memories.find(space, { revision, ...query });
  const load = async (lookups: Promise<Row[]>[]): Promise<Version[]> => {
    const rows = new Map((await Promise.all(lookups)).flat().map((row) => [row.standing.id, row]));
    const versions = await openRows(
      keys,
      space,
      [...rows.values()].filter(({ standing }) => !state.find(standing.id)),
    );
    for (const version of versions) state.put(version);
    return versions;
  };

  const named = [...new Set([...steps.flatMap(targetsOf), ...steps.flatMap(sourcesOf)])];
  if (named.length > 0) await load([find({ ids: named })]);

  const holders = (key: string | undefined, from: string): Promise<Row[]> | [] =>
    key === undefined
      ? []
      : memories.holders(space, hashLabel(space, label.key(key)), { revision, at: millis(from), later: 1 });
  // A target may stop holding its key, and then the holder after it is somebody's neighbour.
  const moving = steps
    .filter(({ type }) => type === "remember" || type === "merge" || type === "revise")
    .flatMap(targetsOf);
  const successors = [...new Set(moving)].flatMap((id) => {
    const version = state.find(id);
    return version ? holders(version.content.key, version.standing.validFrom) : [];
  });
  const duplicates: { label: string; validAt: number }[] = [];
  const neighbours = (step: Step): Promise<Row[]> | [] => {
    if (step.type === "revise" && step.patch.validFrom) {
      return holders(state.find(step.id)?.content.key, step.patch.validFrom);
    }
    if (step.type === "checkpoint") return holders(step.key, now);
    if (step.type === "merge") return holders(state.find(step.keep)?.content.key, now);
    if (step.type !== "remember") return [];
    const { content, origin, validFrom } = splitDraft(state, step.draft, now);
    if (content.key !== undefined) return holders(content.key, validFrom);
    const dedupKey = dedupKeys(content, origin, step.draft.expiresAt).at(-1);
    if (dedupKey) duplicates.push({ label: hashLabel(space, dedupKey), validAt: millis(validFrom) });
    return [];
  };
  await load([...successors, ...steps.flatMap(neighbours)]);
  // Most batches repeat nothing, and one question shows that.
  if (duplicates.length < 2 || (await find({ labels: duplicates.map(({ label }) => label), limit: 1 })).length > 0) {
    await load(
      duplicates.map(({ label, validAt }) =>
        find({ labels: [label], moment: { at: ALWAYS, validAt }, limit: DUPLICATES }),
      ),
    );
  }

  const marked = async (name: string): Promise<number | undefined> =>
    (await memories.marks(space, hashLabel(space, name), revision))[0];
  for (const step of steps) {
    if (step.type === "eraseAll") state.count = await memories.count(space, { revision });
    if (step.type === "markUsed" && step.trace !== undefined) {
      const at = await marked(label.trace(step.trace));
      const event = at && (await eventAt(log, space, at)).clear;
      if (event && event.type === "recalled") state.traced = new Set(event.ids);
    }
    if (step.type !== "erase") continue;
    for (const id of step.ids) if (!state.find(id) && (await marked(label.erased(id)))) state.erased.add(id);
    for (let sources = step.ids; sources.length > 0; ) {
      const derived = await load([find({ labels: sources.map((id) => hashLabel(space, label.derivedFrom(id))) })]);
      sources = derived.map(({ standing }) => standing.id);
    }
  }
  return state;
}

function sourcesOf(step: Step): string[] {
  return (step.type === "remember" ? step.draft : step.type === "revise" ? step.patch : {}).derivedFrom ?? [];
}
