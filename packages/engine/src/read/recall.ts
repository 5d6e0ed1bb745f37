import {
  AnnalistError,
  compact,
  type Degraded,
  embeddedTextOf,
  type Hit,
  type Moment,
  type Output,
  type Ranked,
  type Request,
  rank,
  readQuery,
  type Scope,
  type Snapshot,
  type Source,
  WEIGHTS,
} from "@annalist/core";
import { Patience } from "../patience.ts";
import type { Reranker } from "../ports.ts";
import { embed } from "../project/embeddings.ts";
import { linkedTo } from "./graph.ts";
import { presentRows } from "./memories.ts";
import { jointSnapshotOf, momentOf, type Reader, revisionIn } from "./snapshot.ts";

/** How many candidates each way of searching contributes, at the least. */
const DEPTH = 100;
/** How many of the best hits a reranker is shown, at the least. */
const RERANKED = 50;
/** Unrelated sentences rarely pass this with the default model. */
const MIN_SIMILARITY = 0.2;

export type Query = Omit<Request<"recall">, "trace" | "actor">;

export async function recall(reader: Reader, spaces: string[], request: Query): Promise<Output<"recall">> {
  const { query, limit, asOf, validAt, mode, weights: given, minSimilarity, rerank, ...filter } = request;
  const { projectors, embedder, reranker } = reader;
  if (mode === "semantic" && !embedder)
    throw new AnnalistError("invalid", 'mode: "semantic" needs an embedder, and this store has none');
  const snapshot = await jointSnapshotOf(reader, spaces, asOf);
  const moment = momentOf(snapshot, validAt);
  const scopeOf = (space: string): Scope => ({ revision: revisionIn(snapshot, space), moment, filter });

  const patience = new Patience(reader.waitMs, reader.closing);
  await patience.waitFor(Promise.all(spaces.map(projectors.search)));
  const speakers = await Promise.all(spaces.map((space) => reader.search.speakers(space, scopeOf(space))));
  const reading = readQuery(query, [...new Set(speakers.flat())], moment.at);

  const degraded: Degraded = [];
  const lacking = (lacks: Degraded[number]["lacks"], message: string): void => void degraded.push({ lacks, message });
  const embedding =
    embedder && mode !== "keyword"
      ? await patience.attempt("the embedder", embed(embedder, [reading.topic]))
      : undefined;
  const vector = embedding?.value?.[0];
  if (embedding?.trouble) lacking("embeddings", `Searched by keywords alone: ${embedding.trouble}`);
  // Whatever this fails to embed is counted by the search, and reported from there.
  if (vector) await patience.waitFor(Promise.allSettled(spaces.map(projectors.embeddings)));

  // One measure alone takes the weight of both, so that the other signals keep their proportion to it.
  const weights = { ...WEIGHTS, ...compact(given ?? {}) };
  const both = weights.keywords + weights.semantic;
  if (!vector) Object.assign(weights, { keywords: both, semantic: 0 });
  else if (mode === "semantic") Object.assign(weights, { keywords: 0, semantic: both });

  const depth = Math.max(DEPTH, limit);
  const search = { terms: weights.keywords > 0 ? reading.terms : [], periods: reading.periods, vector, depth };
  const sources = await Promise.all(
    spaces.map(async (space): Promise<Source> => {
      const scope = scopeOf(space);
      const ids = weights.graph > 0 ? await linkedTo(reader, space, scope, query) : [];
      const findings = await reader.search.search(space, { ...scope, ...search, ids });
      if (findings.revision < scope.revision)
        lacking(
          "index",
          `The search index of ${space} has reached revision ${findings.revision} of ${scope.revision}.`,
        );
      if (vector && findings.unembedded > 0)
        lacking(
          "embeddings",
          `Memories of ${space} with no embedding yet, found by keywords alone: ${findings.unembedded}.`,
        );
      return { ...findings, linked: new Set(ids) };
    }),
  );

  const ranked = rank(sources, {
    reading,
    weights,
    depth,
    minSimilarity: minSimilarity ?? embedder?.minSimilarity ?? MIN_SIMILARITY,
  });
  const reranking = reranker && rerank && ranked.length > 0;
  const hits = await hitsOf(
    reader,
    spaces,
    snapshot,
    moment,
    ranked.slice(0, reranking ? Math.max(RERANKED, limit) : limit),
  );
  if (!reranking) return { hits, snapshot, degraded };

  const { value, trouble } = await patience.attempt("the reranker", rescore(reranker, query, hits));
  if (trouble) lacking("reranker", `Not reranked: ${trouble}`);
  return { hits: (value ?? hits).slice(0, limit), snapshot, degraded };
}

/** The memories model has the last word on what is visible, so a lagging index can miss a memory but never revive one. */
async function hitsOf(
  reader: Reader,
  spaces: string[],
  snapshot: Snapshot,
  moment: Moment,
  ranked: Ranked[],
): Promise<Hit[]> {
  const memories = await Promise.all(
    spaces.map(async (space, source) => {
      const ids = ranked.filter((it) => it.source === source).map(({ id }) => id);
      const rows = await reader.memories.find(space, { revision: revisionIn(snapshot, space), ids, moment });
      return new Map((await presentRows(reader, space, rows, snapshot)).map((memory) => [memory.id, memory]));
    }),
  );
  return ranked.flatMap(({ source, id, score, why }): Hit | [] => {
    const memory = memories[source]?.get(id);
    return memory
      ? { memory, score, why: Object.fromEntries(Object.entries(why).filter(([, share]) => share > 0)) }
      : [];
  });
}

async function rescore(reranker: Reranker, query: string, hits: Hit[]): Promise<Hit[]> {
  const scores = await reranker.rerank(
    query,
    hits.map(({ memory }) => embeddedTextOf(memory)),
  );
  if (scores?.length !== hits.length || !scores.every(Number.isFinite))
    throw new Error("the reranker must return one finite score for each text");
  return hits
    .map(({ memory }, index) => ({
      memory,
      score: scores[index] as number,
      why: { reranker: scores[index] as number },
    }))
    .sort((a, b) => b.score - a.score);
}
