import { type Entry, NEVER } from "@annalist/core";
import type { SearchChange } from "../../kernel/index.ts";
import { keyOf, PackedPostings } from "./packed-postings.ts";
import { isEndless } from "./visibility.ts";

/** All that an entry says besides its terms. Many rows have the same. */
export type Description = Omit<Entry, "terms">;

/** A change with its entry's description in place of the entry. */
export interface Outline extends Omit<SearchChange, "entry"> {
  entry?: Description | null;
}

/** Consecutive changes, in a form that a corpus takes in without a look at any term. */
export interface PackedChanges {
  columns: Columns;
  /** Its rows are the changes that have an entry. */
  postings: PackedPostings;
}

/** Plain JSON. Each list but the first has an item for each change. */
interface Columns {
  descriptions: Description[];
  revisions: number[];
  ids: string[];
  /** The place of its entry's description, or -1. */
  described: number[];
  /** Its entry's number of terms. */
  lengths: number[];
  /** What else it does. Most only make their memory true from some time on, and have that time here. */
  effects: (number | Omit<Outline, "revision" | "id">)[];
}

export function packChanges(changes: SearchChange[]): PackedChanges {
  const descriptions: Description[] = [];
  const places = new Map<string, number>();
  function placeOf({ terms, ...description }: Entry): number {
    const json = JSON.stringify(description);
    if (!places.has(json)) places.set(json, descriptions.push(description) - 1);
    return places.get(json) as number;
  }
  const columns = {
    descriptions,
    revisions: changes.map(({ revision }) => revision),
    ids: changes.map(({ id }) => id),
    described: changes.map(({ entry }) => (entry ? placeOf(entry) : -1)),
    lengths: changes.map(({ entry }) => entry?.terms.length ?? 0),
    effects: changes.map(effectsOf),
  };
  return { columns, postings: PackedPostings.of(changes.flatMap(({ entry }) => (entry ? [entry.terms] : []))) };
}

function effectsOf({ id, entry, spans, purge, used }: SearchChange): Columns["effects"][number] {
  const only = entry && !purge && !used && spans?.length === 1 ? spans[0] : undefined;
  return only?.id === id && isEndless(only) ? only.from : { entry: entry ? undefined : entry, spans, purge, used };
}

export function outlineAt({ descriptions, revisions, ids, described, effects }: Columns, index: number): Outline {
  const revision = revisions[index] as number;
  const id = ids[index] as string;
  const entry = descriptions[described[index] as number];
  const effect = effects[index];
  if (typeof effect !== "number") return { revision, id, entry, ...effect };
  return { revision, id, entry, spans: [{ id, from: effect, to: NEVER, expires: NEVER }] };
}

/** The changes as they were, but for the order of each entry's terms. */
export function unpackChanges({ columns, postings }: PackedChanges): SearchChange[] {
  const rows = columns.described.filter((place) => place >= 0).map((): string[] => []);
  for (const term of postings.terms()) postings.find(keyOf(term), (row) => rows[row]?.push(term));
  return columns.ids.map((_, index) => {
    const { entry, ...change } = outlineAt(columns, index);
    return { ...change, entry: entry && { ...entry, terms: rows.shift() as string[] } };
  });
}
