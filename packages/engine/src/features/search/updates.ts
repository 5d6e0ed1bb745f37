import { handlesOf, outdatedBy, type Scope, type TurnUpdate } from "@annalist/core";
import type { Corpus } from "./corpus.ts";
import type { Description } from "./packed-changes.ts";

/** A word that is in no more turns than this names one thing in a person's life. */
const RARE = 4;

/** The later turns that take up what some turns said. No link is kept, so they follow whatever is forgotten or erased. */
export function turnUpdatesOf(
  corpus: Corpus,
  { revision, moment }: Omit<Scope, "filter">,
  ids: string[],
): TurnUpdate[] {
  const about = (row: number): Description => corpus.descriptions[row] as Description;
  const timeOf = (row: number): number | undefined => corpus.visibility.spanOf(row, revision, moment)?.from;
  const inOrder = (a: number, b: number): number =>
    (timeOf(a) as number) - (timeOf(b) as number) || corpus.placeOf(a) - corpus.placeOf(b);
  /** The same speaker's later turns that are in some lists and pass a test, the latest first. */
  function after(turn: number, lists: number[][], passes: (later: Description) => boolean): number[] {
    const { speaker } = about(turn);
    const found = new Set<number>();
    for (const list of new Set(lists)) {
      for (const it of list)
        if (about(it).speaker === speaker && passes(about(it)) && inOrder(turn, it) < 0) found.add(it);
    }
    return [...found].sort((a, b) => inOrder(b, a));
  }
  const seen = new Map<string, number[]>();
  const having = (handle: string): number[] => {
    const found = seen.get(handle) ?? (corpus.stating.get(handle) ?? []).filter((it) => timeOf(it) !== undefined);
    seen.set(handle, found);
    return found;
  };
  const isRare = (stem: string): boolean => having(stem).length <= RARE;

  /** The turns with a word, if they are few. */
  function naming(stem: string): number[] {
    const pairs = corpus.postings.of(stem);
    const turns: number[] = [];
    for (let at = 0; at < pairs.length && turns.length <= RARE; at += 2) {
      const row = pairs[at] as number;
      if (about(row).early && about(row).role !== "assistant" && timeOf(row) !== undefined) turns.push(row);
    }
    return turns.length <= RARE ? turns : [];
  }

  return ids.flatMap((id): TurnUpdate | TurnUpdate[] => {
    const turn = corpus.rowAt(id, revision);
    if (turn === undefined || timeOf(turn) === undefined) return [];
    const updates: TurnUpdate[] = [];
    let standing = about(turn).statements ?? [];
    // Each statement is linked to the latest turn that changes it.
    const changesAny = ({ statements = [] }: Description): boolean =>
      outdatedBy(statements, standing, isRare).length > 0;
    for (const later of after(turn, standing.flatMap(handlesOf).map(having), changesAny)) {
      const [by, statements] = [corpus.ids[later] as string, about(later).statements ?? []];
      const outdated = outdatedBy(statements, standing, isRare);
      if (outdated.length === 0) continue;
      updates.push({ id, by, outdated, telling: statements.find((it) => outdatedBy([it], outdated, isRare)[0]) });
      standing = standing.filter((it) => !outdated.includes(it));
    }
    if (updates.length > 0) return updates;
    // Most changes are only implied: "My last shift at Acme was on Friday". The reader can judge if it sees both.
    const stems = standing.filter(({ kind }) => kind !== "deed").flatMap(handlesOf);
    const [sequel] = after(turn, stems.map(naming), ({ asks, role }) => !asks && role === about(turn).role);
    return sequel === undefined ? [] : { id, by: corpus.ids[sequel] as string, outdated: [] };
  });
}
