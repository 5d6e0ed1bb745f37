import {
  addToGroup,
  findQuote,
  type Hit,
  type Memory,
  type OutdatedRange,
  overlaps,
  type Passage,
  statementsOf,
  type TextRange,
  type TurnUpdate,
} from "@annalist/core";
import type { Deadline, Head, JointRead, Reader } from "../../kernel/index.ts";
import { outdatedAmong, partOf, turnsIn } from "../chat/outdated.ts";
import { unlessRejected } from "../chat/rejected.ts";
import type { Indexed } from "../search/indexer.ts";

/** What has become of an outdated memory. */
export interface Outdating {
  /** The facts that hold instead and the turns that tell of the change, each of those with its sentence. */
  by: { memory: Memory; passage?: Passage }[];
  changes: OutdatedRange[];
  /** Absent unless the memory also says something that still holds. */
  passages?: TextRange[];
}

export interface Updates {
  outdated: Map<Memory, Outdating>;
  /** For a turn that is not outdated, the person's latest word on the same thing. */
  sequels: Map<Memory, Memory>;
  /** Whether an index was not loaded in time, so that only facts have been heeded. */
  lacksIndex: boolean;
}

/**
 * Those of some memories that are outdated, by the facts that were drawn from them or by a later turn's wording. The
 * wording takes the search index. A read that `canDoWithout` that waits for it to load only until the deadline.
 */
export async function updatesAmong(
  { indexer }: Indexed,
  { readers, heads }: JointRead,
  memories: Memory[],
  deadline: Deadline,
  canDoWithout = false,
): Promise<Updates> {
  let lacksIndex = false;
  const found = new Map<Memory, Outdating>();
  const sequels = new Map<Memory, Memory>();
  for (const [memory, { facts, changes }] of await outdatedAmong(readers, memories)) {
    found.set(memory, { by: facts.map((fact) => ({ memory: fact })), changes, passages: partOf(memory.text, changes) });
  }
  const mayHold = (turn: Memory): boolean => !found.has(turn) || found.get(turn)?.passages !== undefined;
  for (const [index, reader] of readers.entries()) {
    const own = memories.filter((it) => it.space === reader.space.name && mayHold(it));
    const quoted = await Promise.all(own.map((memory) => turnsIn(reader, memory)));
    const ids = [...new Set(quoted.flat())];
    if (ids.length === 0) continue;
    const opening = indexer.openAt(reader.space, heads[index] as Head, deadline);
    const view = await (canDoWithout ? deadline.waitFor(opening) : opening);
    lacksIndex ||= !view;
    if (!view) continue;
    const links = await linksOf(reader, await unlessRejected(reader, view.updates(reader, ids)));
    for (const [place, memory] of own.entries()) {
      const its = (quoted[place] ?? []).flatMap((id) => links.get(id) ?? []);
      const byFacts = found.get(memory);
      const outdating = byFacts ? withWording(memory, byFacts, its) : outdatingOf(memory, its);
      if (outdating) found.set(memory, outdating);
      else if (its[0]?.earlier.id === memory.id) sequels.set(memory, its[0].later);
    }
  }
  return { outdated: found, sequels, lacksIndex };
}

type Link = TurnUpdate & { earlier: Memory; later: Memory };

/** By the id of the earlier turn. The memories model has the last word on what is visible. */
async function linksOf(reader: Reader, updates: TurnUpdate[]): Promise<Map<string, Link[]>> {
  const links = new Map<string, Link[]>();
  if (updates.length === 0) return links;
  const turns = await reader.memories({ ids: updates.flatMap(({ id, by }) => [id, by]), moment: reader.moment });
  for (const update of updates) {
    const [earlier, later] = [turns.get(update.id), turns.get(update.by)];
    if (earlier && later) addToGroup(links, update.id, { ...update, earlier, later });
  }
  return links;
}

/** Wording may show that more of a turn has changed. Where a fact has spoken for a sentence, the fact is the more exact. */
function withWording(turn: Memory, byFacts: Outdating, links: Link[]): Outdating {
  const isNew = (range: TextRange): boolean => !byFacts.passages?.some((known) => overlaps(known, range));
  const more = links.flatMap((it) => (it.earlier.id === turn.id ? { ...it, outdated: it.outdated.filter(isNew) } : []));
  const byWording = outdatingOf(turn, more);
  const changes = [...byFacts.changes, ...(byWording?.changes ?? [])];
  return { by: [...byFacts.by, ...(byWording?.by ?? [])], changes, passages: partOf(turn.text, changes) };
}

/** A summary is outdated where it has the very sentence that is. */
function outdatingOf(memory: Memory, links: Link[]): Outdating | undefined {
  const placesOf = ({ earlier, outdated }: Link): TextRange[] =>
    earlier.id === memory.id
      ? outdated
      : outdated.flatMap(({ start, end }) => findQuote(memory.text, earlier.text.slice(start, end)));
  const telling = links.filter((link) => placesOf(link).length > 0);
  if (!telling[0]) return undefined;
  const by = telling.map(({ later, telling: { start = 0, end = 0 } = {} }) => ({
    memory: later,
    passage: { start, end, text: later.text.slice(start, end) },
  }));
  const changes = telling.flatMap((link) => placesOf(link).map(({ start, end }) => ({ start, end, by: [link.by] })));
  const ends = new Map(changes.map(({ start, end }) => [start, end]));
  const passages = [...ends].map(([start, end]) => ({ start, end })).sort((a, b) => a.start - b.start);
  const isSummary = telling[0].earlier.id !== memory.id;
  const saysMore = isSummary || statementsOf(memory).some(({ start, lasts }) => lasts && !ends.has(start));
  return saysMore ? { by, changes, passages } : { by, changes };
}

/** The fields by which an answer says that a memory is outdated. */
export function marksOf(outdating: Outdating | undefined): Pick<Hit, "outdatedBy" | "outdatedPassages"> {
  return { outdatedBy: outdating?.by.map(({ memory }) => memory.id), outdatedPassages: outdating?.passages };
}
