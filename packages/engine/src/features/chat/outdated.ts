import {
  addToGroup,
  blanked,
  findQuote,
  hasCome,
  inRuns,
  isFact,
  isSummary,
  isVisible,
  label,
  type Memory,
  type Moment,
  mergeRanges,
  type OutdatedRange,
  passagesIn,
  remainderOf,
  spanOf,
  type TextRange,
  type Version,
} from "@annalist/core";
import type { Reader, Row } from "../../kernel/index.ts";

// A turn is outdated once a fact that was derived from it has been superseded or corrected, and so is a summary of it.
// Nothing records this. It is read from the facts as the snapshot has them, so the past stays as it was.

export interface Update {
  /** The facts that hold instead. There are none if those are gone. */
  facts: Memory[];
  /** Where the text says what has changed. A change whose place is not known covers all of it. */
  changes: OutdatedRange[];
}

interface TurnUpdate extends Update {
  changes: (OutdatedRange & { words: string })[];
}

/** What has become of each of the memories that is outdated. */
export async function outdatedAmong(readers: Reader[], memories: Memory[]): Promise<Map<Memory, Update>> {
  const outdated = new Map<Memory, Update>();
  for (const reader of readers) {
    const own = memories.filter(({ space }) => space === reader.space.name);
    const quoted = await Promise.all(own.map((memory) => turnsIn(reader, memory)));
    const updates = await updatesOf(reader, await derivedFrom(reader, quoted.flat()));
    for (const [index, memory] of own.entries()) {
      const own = quoted[index]?.flatMap((turn) => updates.get(turn) ?? []) ?? [];
      if (own.length === 0) continue;
      const changes = own.flatMap((it) => it.changes);
      const facts = distinct(own.flatMap((it) => it.facts));
      outdated.set(memory, { facts, changes: memory.kind === "episodic" ? changes : quotedIn(memory, changes) });
    }
  }
  return outdated;
}

/** Where a summary quotes what has changed. Unless it quotes all of that, any of its words may be a paraphrase. */
function quotedIn({ text }: Memory, changes: TurnUpdate["changes"]): OutdatedRange[] {
  const found = changes.map(({ words, by }) => findQuote(text, words).map((range) => ({ ...range, by })));
  const quotesAll = found.every((ranges) => ranges.length > 0);
  return quotesAll ? found.flat() : changes.map(({ by }) => ({ start: 0, end: text.length, by }));
}

/** The ids of the turns whose words a memory has: its own, or for a summary those beneath it. */
export async function turnsIn(reader: Reader, memory: Memory): Promise<string[]> {
  if (memory.kind === "episodic") return [memory.id];
  if (!isSummary({ derivedFrom: memory.derivedFrom, content: memory })) return [];
  const turns: string[] = [];
  for (let ids = memory.derivedFrom ?? []; ids.length > 0; ) {
    const rows = await reader.rows({ ids });
    for (const { standing, content } of rows) if (content.early) turns.push(standing.id);
    ids = rows.flatMap(({ content, derivedFrom = [] }) => (content.early ? [] : derivedFrom));
  }
  return turns;
}

/** The rows of what was derived from some turns. */
export async function derivedFrom(reader: Reader, turns: string[]): Promise<Row[]> {
  const found = new Map<string, Row>();
  for (const ids of inRuns([...new Set(turns)], 500)) {
    for (const row of await reader.rows({ labels: ids.map(label.derivedFrom) })) found.set(row.standing.id, row);
  }
  return [...found.values()];
}

/** For each turn that some derived rows show to be outdated, what holds in place of its facts that have changed. */
async function updatesOf(reader: Reader, derived: Row[]): Promise<Map<string, TurnUpdate>> {
  const { moment } = reader;
  const changes = new Map<string, Change[]>();
  for await (const fact of reader.each(derived.filter(({ standing }) => standing.version > 1))) {
    if (!isFact(fact.content)) continue;
    const superseded = isSuperseded(fact, moment);
    const current = superseded ? await successorOf(reader, fact) : fact;
    const shown = current && isVisible(spanOf(current.standing), false, moment) ? [reader.present(current)] : [];
    const past = await reader.open(await reader.history({ id: fact.standing.id }));
    for (const [index, turn] of (fact.derivedFrom ?? []).entries()) {
      // Sources are only ever added, and the copy of a shortened turn takes that turn's place among them.
      const drawn = past.find(({ derivedFrom = [] }) => index < derivedFrom.length);
      // A turn may tell of the change itself, and a fact may come back to what it was.
      const stands =
        (superseded && current?.derivedFrom?.includes(turn)) || current?.content.text === drawn?.content.text;
      if (!stands) addToGroup(changes, turn, { fact, shown });
    }
  }
  const updates = new Map<string, TurnUpdate>();
  for (const ids of inRuns([...changes.keys()], 500)) {
    for await (const turn of reader.each(await reader.rows({ ids }))) {
      const update = updateOf(turn, changes.get(turn.standing.id) ?? []);
      if (update) updates.set(turn.standing.id, update);
    }
  }
  return updates;
}

/** A fact that has changed, and what holds in its place. */
interface Change {
  fact: Version;
  shown: Memory[];
}

/** There is none if the turn has lost each passage that changed. */
function updateOf(turn: Version, changes: Change[]): TurnUpdate | undefined {
  const { text } = turn.content;
  const located = changes.flatMap(({ fact, shown }) => {
    const known = passagesIn(turn, fact);
    if (known.length === 0) return { shown, ranges: [{ start: 0, end: text.length }] };
    // A fact's offsets count the passages that have been taken out of the text.
    const ranges = turn.content.uncut ? known.flatMap((it) => whatIsLeft(turn, it)) : known;
    return ranges.length > 0 ? { shown, ranges } : [];
  });
  if (located.length === 0) return undefined;
  return {
    facts: distinct(located.flatMap(({ shown }) => shown)),
    changes: located.flatMap(({ shown, ranges }) =>
      ranges.map(({ start, end }) => ({ start, end, by: shown.map(({ id }) => id), words: text.slice(start, end) })),
    ),
  };
}

function whatIsLeft({ content }: Version, { start, end }: TextRange): TextRange[] {
  return findQuote(content.text, remainderOf(content).slice(start, end));
}

/** Some ranges of a text, in order and apart, unless it says nothing else. */
export function partOf(text: string, ranges: TextRange[]): TextRange[] | undefined {
  return /[\p{L}\p{N}]/u.test(blanked(text, ranges)) ? mergeRanges(text, ranges) : undefined;
}

function distinct(facts: Memory[]): Memory[] {
  return [...new Map(facts.map((fact) => [fact.id, fact])).values()];
}

function isSuperseded({ standing }: Version | Row, moment: Moment): boolean {
  const { from, to } = spanOf(standing);
  return standing.supersededBy !== undefined && (hasCome(to, moment) || to === from);
}

/** The last in a line of successors, unless one has been erased. A key leads straight to its latest holder. */
async function successorOf(reader: Reader, fact: Version): Promise<Version | undefined> {
  const { moment } = reader;
  const next = ({ standing }: Version | Row): Promise<Row[]> => reader.rows({ ids: [standing.supersededBy as string] });
  const { key } = fact.content;
  const [holder] = key === undefined ? [] : await reader.holders(key, moment.validAt ?? moment.at);
  let [row] = holder && holder.created > fact.created ? [holder] : await next(fact);
  for (const seen = new Set<number>(); row && isSuperseded(row, moment) && !seen.has(row.created); ) {
    seen.add(row.created);
    [row] = await next(row);
  }
  return row && (await reader.open([row]))[0];
}
