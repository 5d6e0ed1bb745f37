import {
  addToGroup,
  type Filter,
  type Hit,
  hasCome,
  inRuns,
  isFact,
  isSummary,
  isVisible,
  label,
  type Memory,
  type Moment,
  matcher,
  millis,
  present,
  revisionIn,
  type Snapshot,
  spanOf,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Row } from "../ports/index.ts";
import { openRows } from "./rows.ts";
import type { ReadContext } from "./snapshot.ts";

// A turn is outdated once a fact that was derived from it has been superseded or corrected, and so is a summary of it.
// Nothing records this. It is read from the facts as the snapshot has them, so the past stays as it was.

/** One space at one point. */
interface View {
  context: ReadContext;
  space: string;
  revision: number;
  moment: Moment;
}

/** For each of the memories that is outdated, the facts that hold instead. There are none if those are gone. */
export async function outdatedAmong(
  context: ReadContext,
  snapshot: Snapshot,
  moment: Moment,
  memories: Memory[],
): Promise<Map<Memory, Memory[]>> {
  const outdated = new Map<Memory, Memory[]>();
  for (const space of new Set(memories.map(({ space }) => space))) {
    const view = { context, space, revision: revisionIn(snapshot, space), moment };
    const own = memories.filter((memory) => memory.space === space);
    const quoted = await Promise.all(own.map((memory) => turnsIn(view, memory)));
    const updates = await updatesOf(view, new Set(quoted.flat()));
    for (const [index, memory] of own.entries()) {
      const found = quoted[index]?.flatMap((turn) => updates.get(turn) ?? []) ?? [];
      const current = new Map(found.flatMap((fact) => (fact ? [[fact.id, fact]] : [])));
      if (found.length > 0) outdated.set(memory, [...current.values()]);
    }
  }
  return outdated;
}

/** Marks the outdated hits, and puts the facts that update a turn just above it, if the filter lets them through. */
export function withUpdates(hits: Hit[], outdated: Map<Memory, Memory[]>, filter: Filter): Hit[] {
  const matches = matcher(filter);
  const nameOf = ({ space, id }: Memory): string => `${id} ${space}`;
  const byName = new Map(hits.map((hit) => [nameOf(hit.memory), hit]));
  const placed = new Map<string, Hit>();
  for (const hit of hits) {
    const { memory, score, relevance } = hit;
    const facts = outdated.get(memory);
    for (const fact of (memory.kind === "episodic" && facts) || []) {
      if (placed.has(nameOf(fact)) || !matches(fact, millis(fact.validFrom))) continue;
      const own = byName.get(nameOf(fact));
      const why = { ...own?.why, update: score - (own?.score ?? 0) };
      placed.set(nameOf(fact), { ...own, memory: fact, score, relevance, why });
    }
    if (placed.has(nameOf(memory))) continue;
    placed.set(nameOf(memory), facts ? { ...hit, outdatedBy: facts.map(({ id }) => id) } : hit);
  }
  return [...placed.values()];
}

/** The ids of the turns whose words a memory has: its own, or for a summary those beneath it. */
async function turnsIn(view: View, memory: Memory): Promise<string[]> {
  if (memory.kind === "episodic") return [memory.id];
  if (!isSummary({ ...memory, content: memory })) return [];
  const turns: string[] = [];
  for (let ids = memory.derivedFrom ?? []; ids.length > 0; ) {
    const rows = await view.context.memories.find(view.space, { revision: view.revision, ids });
    for (const { standing, content } of rows) if (content.early) turns.push(standing.id);
    ids = rows.flatMap(({ content, derivedFrom = [] }) => (content.early ? [] : derivedFrom));
  }
  return turns;
}

/** For each outdated turn, what holds in place of each of its facts that has changed. */
async function updatesOf(view: View, turns: Set<string>): Promise<Map<string, (Memory | undefined)[]>> {
  const { context, space, revision, moment } = view;
  const changed = new Map<string, Row>();
  for (const ids of inRuns([...turns], 500)) {
    const labels = ids.map((id) => hashLabel(space, label.derivedFrom(id)));
    for (const row of await context.memories.find(space, { revision, labels })) {
      if (row.standing.version > 1) changed.set(row.standing.id, row);
    }
  }

  const updates = new Map<string, (Memory | undefined)[]>();
  for (const fact of await openRows(context, space, [...changed.values()])) {
    if (!isFact(fact.content)) continue;
    const superseded = isSuperseded(fact, moment);
    const current = superseded ? await successorOf(view, fact) : fact;
    const shown = current && isVisible(spanOf(current.standing), false, moment) ? current : undefined;
    const history = await context.memories.versions(space, { id: fact.standing.id }, revision);
    const past = await openRows(context, space, history);
    for (const turn of fact.derivedFrom?.filter((id) => turns.has(id)) ?? []) {
      const drawn = past.find(({ derivedFrom }) => derivedFrom?.includes(turn));
      // A turn may tell of the change itself, and a fact may come back to what it was.
      const stands =
        (superseded && current?.derivedFrom?.includes(turn)) || current?.content.text === drawn?.content.text;
      if (!stands) addToGroup(updates, turn, shown && present(space, shown, moment.at));
    }
  }
  return updates;
}

function isSuperseded({ standing }: Version | Row, moment: Moment): boolean {
  const { from, to } = spanOf(standing);
  return standing.supersededBy !== undefined && (hasCome(to, moment) || to === from);
}

/** The last in a line of successors, unless one has been erased. A key leads straight to its latest holder. */
async function successorOf({ context, space, revision, moment }: View, fact: Version): Promise<Version | undefined> {
  const { memories } = context;
  const { key } = fact.content;
  const latest = { revision, at: moment.validAt ?? moment.at, later: 0 };
  const [holder] = key === undefined ? [] : await memories.holders(space, hashLabel(space, label.key(key)), latest);
  let [row] = holder && holder.created > fact.created ? [holder] : await next(fact);
  for (const seen = new Set<number>(); row && isSuperseded(row, moment) && !seen.has(row.created); ) {
    seen.add(row.created);
    [row] = await next(row);
  }
  return row && (await openRows(context, space, [row]))[0];

  function next({ standing }: Version | Row): Promise<Row[]> {
    return memories.find(space, { revision, ids: [standing.supersededBy as string] });
  }
}
