import { ALWAYS, FOLLOWING, momentOf, type Need, needsOf, State, type Step } from "@annalist/core";
import type { Present } from "../log/present.ts";
import { readHead } from "../log/read.ts";
import type { Stream } from "../log/stream.ts";
import type { ChainPosition, Head, Row } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import { Reader, type ReaderSource } from "../reader/reader.ts";
import { zoneOf } from "../reader/zone.ts";

/** Any one duplicate will do; the rest are there in case it ends sooner than the write does. */
const DUPLICATES = 16;

/** Gives a revision that the memories model has reached, and at which some subjects are as they are at the head. */
export type RevisionFor = (subjects: string[]) => Promise<number>;

/**
 * Finds the head. New facts and turns seldom bear on one another, so a run of them does not wait to be projected.
 * If it `mayGuess`, the head is taken to be where this process has just left it. The append finds out if it is not.
 */
export async function findHead(
  source: ReaderSource,
  projections: ProjectionRunner,
  space: Stream,
  mayGuess: boolean,
): Promise<{ head: Head; revisionFor: RevisionFor }> {
  const { appended } = projections;
  let { head, projected } = (mayGuess && appended.lastKnown(space.id)) || (await lookUp(source, projections, space));
  appended.noteProjected(space.id, projected);

  async function revisionFor(subjects: string[]): Promise<number> {
    if (projected.revision < head.revision && !appended.leaves(space.id, projected, head, subjects)) {
      await projections.catchUp("memories", space);
      projected = head;
      appended.noteProjected(space.id, projected);
    }
    return projected.revision;
  }
  return { head, revisionFor };
}

async function lookUp(
  { log, memories }: ReaderSource,
  projections: ProjectionRunner,
  space: Stream,
): Promise<{ head: Head; projected: ChainPosition }> {
  const { appended } = projections;
  if (appended.has(space.id)) {
    const projected = await memories.checkpoint(space.id);
    const head = await readHead(log, space);
    if (projected.hash === head.hash || appended.spans(space.id, projected, head)) return { head, projected };
  }
  const head = await projections.catchUp("memories", space);
  return { head, projected: head };
}

/** Loads what some steps need. The cost follows the steps, not the size of the space. */
export async function loadState(
  source: ReaderSource,
  space: Stream,
  steps: Step[],
  present: Present,
  revisionFor: RevisionFor,
): Promise<State> {
  const state = new State(momentOf(present).ahead);
  await loaderOf(
    source,
    space,
    present,
    revisionFor,
  )(
    state,
    steps.map((step) => needsOf(state, step, present.at)),
  );
  return state;
}

/** Loads into a state what some declarations ask for, round by round, and gives all that they asked. */
export type Loader = (state: State, declarations: Iterator<Need[], void>[]) => Promise<Need[]>;

export function loaderOf(source: ReaderSource, space: Stream, present: Present, revisionFor: RevisionFor): Loader {
  return async (state, declarations) => {
    const asked: Need[][] = [];
    for (;;) {
      const round = declarations.map((declaration) => declaration.next());
      if (round.every(({ done }) => done)) return asked.flat();
      const needs = round.flatMap(({ value }) => value ?? []).filter((need) => state.loads(need));
      if (needs.length === 0) continue;
      asked.push(needs);
      const revision = await revisionFor(needs.map(({ subject }) => subject));
      await load(new Reader(source, space, { revision, at: present.at, ahead: present.ahead }), state, needs);
    }
  };
}

async function load(reader: Reader, state: State, all: Need[]): Promise<void> {
  const labelsOf = (needs: Need[]): string[] => needs.map((need) => need.label);
  const each = async (needs: Need[], lookUp: (need: Need) => Promise<Row[]>): Promise<Row[]> =>
    (await Promise.all(needs.map(lookUp))).flat();
  const eventOf = async (need: Need, order: "oldest" | "newest"): Promise<Row[]> => {
    const [event] = await reader.clearEvents(await reader.marks(need.label, { order, limit: 1 }));
    if (event) state.putEvent(need, event);
    return [];
  };
  const lookups: Record<Need["type"], (needs: Need[]) => Promise<Row[]>> = {
    memory: (needs) => reader.rows({ ids: needs.map(({ subject }) => subject) }),
    labelled: (needs) => reader.rows({ labels: labelsOf(needs) }),
    following: (needs) => each(needs, ({ label, at }) => reader.rows({ labels: [label], after: at, limit: FOLLOWING })),
    key: (needs) =>
      each(needs, async ({ subject }) => {
        const ids = new Set((await reader.history({ key: subject })).map(({ standing }) => standing.id));
        return reader.rows({ ids: [...ids] });
      }),
    holders: (needs) => each(needs, ({ subject, at = 0 }) => reader.holders(subject, at, 1)),
    async duplicates(needs) {
      // Most writes repeat nothing, and one question shows that.
      if (!(await reader.mayHave(labelsOf(needs)))) return [];
      return each(needs, ({ label, at }) =>
        reader.rows({ labels: [label], moment: { at: ALWAYS, validAt: at }, limit: DUPLICATES }),
      );
    },
    ownEnd: (needs) =>
      each(needs, async (need) => {
        const versions = await reader.history({ id: need.subject });
        state.putOwnEnd(need, versions.findLast(({ standing }) => !standing.supersededBy)?.standing.validTo);
        return [];
      }),
    erasure: (needs) => each(needs, (need) => eventOf(need, "newest")),
    trace: (needs) => each(needs, (need) => eventOf(need, "oldest")),
    async zone() {
      state.putZone(await zoneOf(reader));
      return [];
    },
    async count() {
      state.putCount(await reader.count({}));
      return [];
    },
  };

  const types = [...new Set(all.map(({ type }) => type))];
  const found = await Promise.all(types.map((type) => lookups[type](all.filter((need) => need.type === type))));
  const rows = new Map(found.flat().map((row) => [row.standing.id, row]));
  const fresh = [...rows.values()].filter(({ standing }) => !state.has(standing.id));
  for (const version of await reader.open(fresh)) state.put(version);
}
