import {
  ALWAYS,
  type MemoryEvent,
  momentOf,
  type Need,
  needsOf,
  State,
  type Step,
  subjectsChangedBy,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Present } from "../log/present.ts";
import { eventAt } from "../log/read.ts";
import type { Head, Ports, Row, RowQuery } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import { openRows } from "../read/rows.ts";
import { zoneOf } from "../read/zone.ts";

/** Any one duplicate will do; the rest are there in case it ends sooner than the write does. */
const DUPLICATES = 16;

/** Gives a revision that the memories model has reached, and at which some subjects are as they are at the head. */
export type RevisionFor = (subjects: string[]) => Promise<number>;

type Source = Pick<Ports, "log" | "keys" | "memories" | "timeZone">;

/** Finds the head. New facts and turns seldom bear on one another, so a run of them does not wait to be projected. */
export async function findHead(
  { log, memories }: Source,
  projections: ProjectionRunner,
  space: string,
): Promise<{ head: Head; revisionFor: RevisionFor }> {
  const checkpoint = projections.appended.has(space) && (await memories.checkpoint(space));
  const seen = checkpoint && (await log.head(space));
  let unprojected = (checkpoint && seen && projections.appended.between(space, checkpoint, seen)) || [];
  const isKnown = checkpoint && seen && (unprojected.length > 0 || checkpoint.hash === seen.hash);
  const head = isKnown ? seen : await projections.catchUp("memories", space);

  async function revisionFor(subjects: string[]): Promise<number> {
    const asked = new Set<string | undefined>(subjects);
    const conflicts = (event: MemoryEvent): boolean => {
      const changed = subjectsChangedBy(event);
      return changed === "all" || asked.has(event.idempotency) || changed.some((subject) => asked.has(subject));
    };
    if (unprojected.some(conflicts)) {
      await projections.catchUp("memories", space);
      unprojected = [];
    }
    return head.revision - unprojected.length;
  }
  return { head, revisionFor };
}

/** Loads what some steps need. The cost follows the steps, not the size of the space. */
export async function loadState(
  source: Source,
  space: string,
  steps: Step[],
  present: Present,
  revisionFor: RevisionFor,
): Promise<State> {
  const state = new State(momentOf(present).ahead);
  const declarations = steps.map((step) => needsOf(state, step, present.at));
  for (;;) {
    const round = declarations.map((declaration) => declaration.next());
    if (round.every(({ done }) => done)) return state;
    const needs = round.flatMap(({ value }) => value ?? []).filter((need) => state.loads(need));
    if (needs.length > 0)
      await load(source, space, state, needs, await revisionFor(needs.map(({ subject }) => subject)));
  }
}

async function load(
  { log, memories, keys, timeZone }: Source,
  space: string,
  state: State,
  all: Need[],
  revision: number,
): Promise<void> {
  const hashed = (need: Need): string => hashLabel(space, need.label);
  const find = (query: Partial<RowQuery>): Promise<Row[]> => memories.find(space, { revision, ...query });
  const each = async (needs: Need[], lookUp: (need: Need) => Promise<Row[]>): Promise<Row[]> =>
    (await Promise.all(needs.map(lookUp))).flat();
  const eventOf = async (need: Need, order: "oldest" | "newest"): Promise<Row[]> => {
    const [mark] = await memories.marks(space, hashed(need), revision, { order, limit: 1 });
    if (mark) state.putEvent(need, await eventAt(log, space, mark));
    return [];
  };
  const lookups: Record<Need["type"], (needs: Need[]) => Promise<Row[]>> = {
    memory: (needs) => find({ ids: needs.map(({ subject }) => subject) }),
    derived: (needs) => find({ labels: needs.map(hashed) }),
    holders: (needs) =>
      each(needs, (need) => memories.holders(space, hashed(need), { revision, at: need.at ?? 0, later: 1 })),
    async duplicates(needs) {
      // Most batches repeat nothing, and one question shows that.
      if (needs.length > 1 && (await find({ labels: needs.map(hashed), limit: 1 })).length === 0) return [];
      return each(needs, (need) =>
        find({ labels: [hashed(need)], moment: { at: ALWAYS, validAt: need.at }, limit: DUPLICATES }),
      );
    },
    erasure: (needs) => each(needs, (need) => eventOf(need, "newest")),
    trace: (needs) => each(needs, (need) => eventOf(need, "oldest")),
    async zone() {
      state.putZone(await zoneOf({ memories, timeZone }, [{ space, revision }]));
      return [];
    },
    async count() {
      state.putCount(await memories.count(space, { revision }));
      return [];
    },
  };

  const types = [...new Set(all.map(({ type }) => type))];
  const found = await Promise.all(types.map((type) => lookups[type](all.filter((need) => need.type === type))));
  const rows = new Map(found.flat().map((row) => [row.standing.id, row]));
  const fresh = [...rows.values()].filter(({ standing }) => !state.has(standing.id));
  for (const version of await openRows({ log, keys }, space, fresh)) state.put(version);
}
