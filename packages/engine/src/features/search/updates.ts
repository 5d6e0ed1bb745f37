import { handlesOf, outdatedBy, type Scope, type TurnUpdate } from "@annalist/core";
import type { Corpus, Document } from "./corpus.ts";

/** A word that is in no more turns than this names one thing in a person's life. */
const RARE = 4;

/** The later turns that take up what some turns said. No link is kept, so they follow whatever is forgotten or erased. */
export function turnUpdatesOf(
  corpus: Corpus,
  { revision, moment }: Omit<Scope, "filter">,
  ids: string[],
): TurnUpdate[] {
  const timeOf = ({ row }: Document): number | undefined => corpus.visibility.spanOf(row, revision, moment)?.from;
  const inOrder = (a: Document, b: Document): number =>
    (timeOf(a) as number) - (timeOf(b) as number) || a.lineage.place - b.lineage.place;
  /** The same speaker's later turns that are in some lists and pass a test, the latest first. */
  function after(turn: Document, lists: Document[][], passes: (later: Document) => boolean): Document[] {
    const found = new Set<Document>();
    for (const list of lists) {
      for (const it of list) if (it.speaker === turn.speaker && passes(it) && inOrder(turn, it) < 0) found.add(it);
    }
    return [...found].sort((a, b) => inOrder(b, a));
  }
  const seen = new Map<string, Document[]>();
  const having = (handle: string): Document[] => {
    const found = seen.get(handle) ?? (corpus.stating.get(handle) ?? []).filter((it) => timeOf(it) !== undefined);
    seen.set(handle, found);
    return found;
  };
  const isRare = (stem: string): boolean => having(stem).length <= RARE;

  /** The turns with a word, if they are few. */
  function naming(stem: string): Document[] {
    const pairs = corpus.postings.get(stem) ?? [];
    const turns: Document[] = [];
    for (let at = 0; at < pairs.length && turns.length <= RARE; at += 2) {
      const document = corpus.documents[pairs[at] as number] as Document;
      if (document.early && document.role !== "assistant" && timeOf(document) !== undefined) turns.push(document);
    }
    return turns.length <= RARE ? turns : [];
  }

  return ids.flatMap((id): TurnUpdate | TurnUpdate[] => {
    const turn = corpus.documentAt(corpus.lineageOf(id), revision);
    if (!turn?.statements || timeOf(turn) === undefined) return [];
    const updates: TurnUpdate[] = [];
    let standing = turn.statements;
    // Each statement is linked to the latest turn that changes it.
    const changesAny = ({ statements = [] }: Document): boolean => outdatedBy(statements, standing, isRare).length > 0;
    for (const { id: by, statements = [] } of after(turn, standing.flatMap(handlesOf).map(having), changesAny)) {
      const outdated = outdatedBy(statements, standing, isRare);
      if (outdated.length === 0) continue;
      updates.push({ id, by, outdated, telling: statements.find((it) => outdatedBy([it], outdated, isRare)[0]) });
      standing = standing.filter((it) => !outdated.includes(it));
    }
    const ended = updates.flatMap(({ outdated }) => outdated.map(({ start }) => start));
    const saysMore = standing.some(({ start, lasts }) => lasts && !ended.includes(start));
    if (updates.length > 0) return updates.map((it) => ({ ...it, saysMore }));
    // Most changes are only implied: "My last shift at Acme was on Friday". The reader can judge if it sees both.
    const stems = standing.filter(({ kind }) => kind !== "deed").flatMap(handlesOf);
    const [sequel] = after(turn, stems.map(naming), ({ asks, role }) => !asks && role === turn.role);
    return sequel ? { id, by: sequel.id, outdated: [] } : [];
  });
}
