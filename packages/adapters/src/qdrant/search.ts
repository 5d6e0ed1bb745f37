import { inRuns, type Search, type SearchResult } from "@annalist/core";
import { favouredRows, scan } from "@annalist/engine";
import type { Pointer } from "../remote/generations.ts";
import { splitVectors } from "../stored.ts";
import type { Collection } from "./collection.ts";
import { anyOf, type Condition, ownedBy, within } from "./filters.ts";
import type { Loaded } from "./journal.ts";
import { alwaysFits } from "./multivector.ts";
import { pointerId } from "./pointers.ts";
import { IS_EMBEDDED, IS_OVERSIZED, type VectorPayload, vectorId } from "./vectors.ts";

// Qdrant finds the nearest vectors among the memories that a search can see. The exact bytes of those, and of the other
// candidates, go into the corpus, which is then scanned as in the embedded store. So both give the same scores.

/** Qdrant scores in single precision. */
const ROUNDING = 1e-5;
/** How many more than the depth are asked for at first, to get past a tie for the last place. */
const SPARE = 25;
const PAGE = 2_000;

/** Gives nothing if a rebuild has replaced the generation meanwhile. */
export async function searchLoaded(
  collection: Collection,
  loaded: Loaded,
  search: Search,
): Promise<SearchResult | undefined> {
  const { corpus, revision } = loaded;
  const seen = corpus.seen(search);
  const [shown, hidden]: [number[], number[]] = [[], []];
  for (const [row, mark] of seen.entries()) (mark ? shown : hidden).push(corpus.revisions[row] as number);
  const last = shown.at(-1) ?? 0;
  const filter =
    shown.length < hidden.length
      ? [anyOf("revision", shown)]
      : [within("revision", { lte: last }), { must_not: hidden.length > 0 ? [anyOf("revision", hidden)] : [] }];

  const recent = shown.filter((revision) => revision > loaded.embeddedUpTo);
  const isRecent = within("revision", { gt: loaded.embeddedUpTo });
  let unembedded = await countUnembedded(collection, loaded, recent.length, [...filter, isRecent]);
  const { vector, depth } = search;
  if (!vector || shown.length === 0) return { revision, ...scan(corpus, search, seen), unembedded };

  const oversized = await fetchOversized(collection, loaded, filter, vector.length);
  const among = shown.length - unembedded - oversized.found;
  const omitted = oversized.omitted + (await fetchNearest(collection, loaded, filter, { vector, depth, among }));
  if (omitted > 0) loaded.embeddedUpTo = 0;
  unembedded += omitted;

  const favoured = favouredRows(corpus, search, seen)
    .flat()
    .flatMap((row) => (corpus.vectors.has(row) ? [] : (corpus.revisions[row] as number)));
  if (favoured.length > 0) await fetchVectors(collection, loaded, favoured, vector.length);
  const { candidates } = scan(corpus, search, seen);
  const lacking = candidates.filter(({ cosines }) => cosines.length === 0).map(({ revision }) => revision);
  const pointer = await fetchVectors(collection, loaded, lacking, vector.length);
  if (pointer?.generation !== loaded.generation) return undefined;
  const result = scan(corpus, search, seen);
  // The replica that answered may be behind the quorum that counted.
  const unfetched = result.candidates.filter(({ cosines }) => cosines.length === 0).length;
  return { revision, ...result, unembedded: Math.max(unembedded, unfetched) };
}

/** How many of some entries have no vectors that a quorum agrees on. */
export async function countUnembedded(
  collection: Collection,
  loaded: Loaded,
  entries: number,
  filter: Condition[],
): Promise<number> {
  return entries && entries - (await collection.count([...ownedBy(loaded), IS_EMBEDDED, ...filter], "quorum"));
}

/** Qdrant cannot score the entries that have no multivector, so the corpus needs the vectors of them all. */
async function fetchOversized(
  collection: Collection,
  loaded: Loaded,
  filter: Condition[],
  dimensions: number,
): Promise<{ found: number; omitted: number }> {
  if (alwaysFits(dimensions)) return { found: 0, omitted: 0 };
  const { revisions, vectors } = loaded.corpus;
  const must = [...ownedBy(loaded), IS_OVERSIZED, ...filter];
  const query = { query: { order_by: "state" }, filter: { must }, with_payload: ["revision"], limit: revisions.length };
  const found = await collection.query<Pick<VectorPayload, "revision">>(query, "quorum");
  const oversized = new Set(found.map(({ payload }) => payload.revision));
  const lacking = (): number[] => revisions.filter((revision, row) => oversized.has(revision) && !vectors.has(row));
  // One at a time, since each takes megabytes.
  for (const revision of lacking()) await fetchVectors(collection, loaded, [revision], dimensions);
  return { found: found.length, omitted: lacking().length };
}

/** Asks for more until nothing that Qdrant has held back could be among the best. It says how many were left out. */
async function fetchNearest(
  collection: Collection,
  loaded: Loaded,
  filter: Condition[],
  { vector, depth, among }: { vector: Int8Array; depth: number; among: number },
): Promise<number> {
  const query = {
    using: "dense",
    query: [[...vector]],
    filter: { must: [...ownedBy(loaded), IS_EMBEDDED, ...filter] },
  };
  for (let limit = depth + SPARE; ; limit *= 4) {
    const found = await collection.query<VectorPayload>({ ...query, limit }, "quorum");
    for (const { payload } of found) embed(loaded, payload, vector.length);
    const bar = Math.max(found[depth - 1]?.score ?? 0, 0);
    const heldBack = found[limit - 1]?.score ?? -Infinity;
    if (heldBack < bar - ROUNDING) return Math.max(Math.min(limit, among) - found.length, 0);
  }
}

/** It also gives the pointer, which is therefore read after all that came before. */
async function fetchVectors(
  collection: Collection,
  loaded: Loaded,
  revisions: number[],
  dimensions: number,
): Promise<Pointer | undefined> {
  let pointer: Pointer | undefined;
  for (const ids of inRuns([...revisions.map((it) => vectorId(loaded, it)), pointerId(loaded.space)], PAGE)) {
    for (const payload of await collection.retrieve<VectorPayload | { pointer: Pointer }>(ids)) {
      if ("pointer" in payload) pointer = payload.pointer;
      else embed(loaded, payload, dimensions);
    }
  }
  return pointer;
}

function embed({ corpus }: Loaded, { revision, embedding }: VectorPayload, dimensions: number): void {
  if (embedding) corpus.embed(revision, splitVectors(Buffer.from(embedding, "base64"), dimensions));
}
