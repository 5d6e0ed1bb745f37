import { isSummary } from "../model/job-tag.ts";
import type { Version } from "../model/version.ts";
import { type Need, need, type State } from "./state.ts";

// Walks along `derivedFrom`. Each yields the lookups that it needs before it reads them, so `needsOf` runs a walk to
// load a state, and `decide` runs the same walk for its result.

export type Walk = Generator<Need[], Version[]>;

/** The result of a walk whose lookups are loaded. */
export function walked<T>(walk: Generator<Need[], T>): T {
  for (;;) {
    const { done, value } = walk.next();
    if (done) return value;
  }
}

/** Some memories, and those that were derived from them at any remove, for as far as `follows` holds. */
function* withDerived(state: State, roots: Version[], follows = (_: Version): boolean => true): Walk {
  const reached = new Set(roots);
  for (let sources = roots; sources.length > 0; ) {
    const needs = sources.map(({ standing }) => need.derived(standing.id));
    yield needs;
    const derived = new Set(needs.flatMap((it) => state.labelled(it)));
    sources = [...derived].filter((version) => follows(version) && !reached.has(version));
    for (const version of sources) reached.add(version);
  }
  return [...reached];
}

/** Some memories, and the turns that they were derived from. A merged memory has the turns of those that it replaced. */
function* withTurns(state: State, roots: Version[]): Walk {
  const reached = new Set(roots);
  const facts = new Set(roots);
  for (const { standing, derivedFrom = [] } of facts) {
    yield derivedFrom.map(need.memory);
    for (const source of derivedFrom.flatMap((id) => state.find(id) ?? [])) {
      if (source.content.kind === "episodic") reached.add(source);
      else if (source.standing.supersededBy === standing.id) facts.add(source);
    }
  }
  return [...reached];
}

/** The id of the memory that this one resumes, or its own. */
export function originalOf({ content, standing }: Version): string {
  return content.source?.resumes ?? standing.id;
}

/** Some memories, each with its other parts: the original that it resumes, and every copy that resumes that one. */
export function* withResumptions(state: State, memories: Version[]): Walk {
  const parted = memories.filter(
    ({ content, standing }) => content.source?.resumes || (content.key && standing.supersededBy),
  );
  const ids = parted.map(originalOf);
  yield [...ids.map(need.memory), ...ids.map(need.derived)];
  const parts = ids.flatMap((id) => [
    ...[state.find(id) ?? []].flat(),
    ...state.labelled(need.derived(id)).filter(({ content }) => content.source?.resumes === id),
  ]);
  return [...new Set([...memories, ...parts])];
}

/** What an erasure takes. A memory that was lost is gone already, but what was derived from it is not. */
export function* erasedBy(state: State, { ids, sources }: { ids: string[]; sources?: boolean }): Walk {
  const named = yield* withResumptions(
    state,
    ids.flatMap((id) => state.find(id) ?? []),
  );
  const ofLost = ids.filter((id) => !state.find(id)).map(need.derived);
  yield ofLost;
  const roots = sources ? yield* withTurns(state, named) : named;
  return yield* withDerived(state, [...roots, ...ofLost.flatMap((it) => state.labelled(it))]);
}

/** The ids that an erasure names, or reaches as sources, and that the space has no memory for. */
export function absentFrom(state: State, { ids, sources }: { ids: string[]; sources?: boolean }): string[] {
  const reached = sources ? ids.flatMap((id) => state.find(id)?.derivedFrom ?? []) : [];
  return [...new Set([...ids, ...reached])].filter((id) => !state.find(id));
}

/** What forgetting or reinstating a memory acts on: itself first, perhaps its turns, and the summaries that must go. */
export function* toggledBy(
  state: State,
  step: { type: "forget" | "reinstate"; id: string; sources?: boolean; keepSummaries?: boolean },
): Walk {
  const own = yield* withResumptions(state, [state.find(step.id) ?? []].flat());
  const named = step.sources ? yield* withTurns(state, own) : own;
  return step.type === "reinstate" || step.keepSummaries ? named : named.concat(yield* summariesOf(state, named));
}

/** The summaries that quote some turns, at any remove. Other kinds of memory are in none. */
export function* summariesOf(state: State, memories: Version[]): Walk {
  const turns = memories.filter(({ content }) => content.kind === "episodic");
  return (yield* withDerived(state, turns, isSummary)).slice(turns.length);
}
