import {
  AnnalistError,
  type Degraded,
  embeddedTextOf,
  type Findings,
  type Hit,
  type Moment,
  type Output,
  type Ranked,
  type Request,
  rank,
  readQuery,
  revisionIn,
  type Scope,
  type Snapshot,
  type Source,
  weightsFor,
} from "@annalist/core";
import { Patience } from "../patience.ts";
import type { Reranker } from "../ports.ts";
import { embed } from "../project/embeddings.ts";
import { linkedTo } from "./graph.ts";
import { memoriesById } from "./memories.ts";
import { jointSnapshotOf, momentOf, type Reader } from "./snapshot.ts";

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
  if (mode === "semantic" && !embedder) {
    throw new AnnalistError("invalid", 'mode: "semantic" needs an embedder, and this store has none');
  }
  const snapshot = await jointSnapshotOf(reader, spaces, asOf);
  const moment = momentOf(snapshot, validAt);
  const scopeOf = (space: string): Scope => ({ revision: revisionIn(snapshot, space), moment, filter });

  const patience = new Patience(reader.waitMs, reader.closing);
  await patience.waitFor(Promise.all(spaces.map(projectors.search)));
  const speakers = await Promise.all(spaces.map((space) => reader.search.speakers(space, scopeOf(space))));
  const reading = readQuery(query, [...new Set(speakers.flat())], moment.at);

  const degraded: Degraded = [];
  const embedding =
    embedder && mode !== "keyword"
      ? await patience.attempt("the embedder", embed(embedder, [reading.topic]))
      : undefined;
  const vector = embedding?.value?.[0];
  if (embedding?.trouble) {
    degraded.push({ lacks: "embeddings", message: `Searched by keywords alone: ${embedding.trouble}` });
  }
  // Whatever this fails to embed is counted by the search, and reported from there.
  if (vector) await patience.waitFor(Promise.allSettled(spaces.map(projectors.embeddings)));

  const weights = weightsFor(given, !vector ? "keywords" : mode === "semantic" ? "semantic" : undefined);
  const depth = Math.max(DEPTH, limit);
  const search = { terms: weights.keywords > 0 ? reading.terms : [], periods: reading.periods, vector, depth };
  const sources = await Promise.all(
    spaces.map(async (space): Promise<Source> => {
      const scope = scopeOf(space);
      const linked: Source["linked"] = weights.graph > 0 ? await linkedTo(reader, space, scope, query) : new Map();
      const findings = await reader.search.search(space, { ...scope, ...search, ids: [...linked.keys()] });
      degraded.push(...shortfallOf(space, scope, findings, vector !== undefined));
      return { ...findings, linked };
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
  if (trouble) degraded.push({ lacks: "reranker", message: `Not reranked: ${trouble}` });
  return { hits: (value ?? hits).slice(0, limit), snapshot, degraded };
}

function* shortfallOf(
  space: string,
  scope: Scope,
  { revision, unembedded }: Findings,
  byMeaning: boolean,
): Generator<Degraded[number]> {
  if (revision < scope.revision) {
    yield {
      lacks: "index",
      message: `The search index of ${space} has reached revision ${revision} of ${scope.revision}.`,
    };
  }
  if (byMeaning && unembedded > 0) {
    yield {
      lacks: "embeddings",
      message: `Memories of ${space} with no embedding yet, found by keywords alone: ${unembedded}.`,
    };
  }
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
    spaces.map((space, source) => {
      const ids = ranked.filter((it) => it.source === source).map(({ id }) => id);
      return memoriesById(reader, space, snapshot, { ids, moment });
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
  if (scores?.length !== hits.length || !scores.every(Number.isFinite)) {
    throw new Error("the reranker must return one finite score for each text");
  }
  return hits
    .map(({ memory }, index) => ({
      memory,
      score: scores[index] as number,
      why: { reranker: scores[index] as number },
    }))
    .sort((a, b) => b.score - a.score);
}
