import {
  AnnalistError,
  type Degraded,
  embeddedTextOf,
  type Hit,
  type Moment,
  type Output,
  parseQuery,
  type Ranked,
  type Request,
  rank,
  revisionIn,
  type Scope,
  type SearchResult,
  type Snapshot,
  type SpaceCandidates,
  weightsFor,
} from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import type { Reranker } from "../ports/index.ts";
import { embed } from "../projections/embeddings.ts";
import { linkedTo } from "./graph.ts";
import { memoriesById } from "./memories.ts";
import { jointSnapshotOf, momentOf, type ReadContext } from "./snapshot.ts";

/** How many candidates each way of searching contributes, at the least. */
const DEPTH = 100;
/** How many of the best hits a reranker is shown, at the least. */
const RERANKED = 50;
/** Unrelated sentences rarely pass this with the default model. */
const MIN_SIMILARITY = 0.2;

export type Query = Omit<Request<"recall">, "trace" | "actor">;

export async function recall(context: ReadContext, spaces: string[], request: Query): Promise<Output<"recall">> {
  const { query, limit, asOf, validAt, mode, weights: given, minSimilarity, rerank, ...filter } = request;
  const { projections, embedder, reranker } = context;
  if (mode === "semantic" && !embedder) {
    throw new AnnalistError("invalid", 'mode: "semantic" needs an embedder, and this store has none');
  }
  const snapshot = await jointSnapshotOf(context, spaces, asOf);
  const moment = momentOf(snapshot, validAt);
  const scopeOf = (space: string): Scope => ({ revision: revisionIn(snapshot, space), moment, filter });

  const deadline = new Deadline(context.waitMs, context.closing);
  await deadline.waitFor(Promise.all(spaces.map((space) => projections.catchUp("search", space))));
  const speakers = await Promise.all(spaces.map((space) => context.search.speakers(space, scopeOf(space))));
  const parsed = parseQuery(query, [...new Set(speakers.flat())], moment.at);

  const degraded: Degraded = [];
  const embedding =
    embedder && mode !== "keyword"
      ? await deadline.attempt("the embedder", embed(embedder, [parsed.topic], "query"))
      : undefined;
  const vector = embedding?.value?.[0];
  if (embedding?.trouble) {
    degraded.push({ lacks: "embeddings", message: `Searched by keywords alone: ${embedding.trouble}` });
  }
  // Whatever this fails to embed is counted by the search, and reported from there.
  if (vector) await deadline.waitFor(Promise.allSettled(spaces.map((space) => projections.backlog("search", space))));

  const weights = weightsFor(given, !vector ? "keywords" : mode === "semantic" ? "semantic" : undefined);
  const depth = Math.max(DEPTH, limit);
  const search = { terms: weights.keywords > 0 ? parsed.terms : [], periods: parsed.periods, vector, depth };
  const sources = await Promise.all(
    spaces.map(async (space): Promise<SpaceCandidates> => {
      const scope = scopeOf(space);
      const linked: SpaceCandidates["linked"] =
        weights.graph > 0 ? await linkedTo(context, space, scope, query) : new Map();
      const result = await context.search.search(space, { ...scope, ...search, ids: [...linked.keys()] });
      degraded.push(...shortfallOf(space, scope, result, vector !== undefined));
      return { ...result, linked };
    }),
  );

  const ranked = rank(sources, {
    parsed,
    weights,
    depth,
    minSimilarity: minSimilarity ?? embedder?.minSimilarity ?? MIN_SIMILARITY,
  });
  const reranking = reranker && rerank && ranked.length > 0;
  const hits = await hitsOf(
    context,
    spaces,
    snapshot,
    moment,
    ranked.slice(0, reranking ? Math.max(RERANKED, limit) : limit),
  );
  if (!reranking) return { hits, snapshot, degraded };

  const { value, trouble } = await deadline.attempt("the reranker", rescore(reranker, query, hits));
  if (trouble) degraded.push({ lacks: "reranker", message: `Not reranked: ${trouble}` });
  return { hits: (value ?? hits).slice(0, limit), snapshot, degraded };
}

function* shortfallOf(
  space: string,
  scope: Scope,
  { revision, unembedded }: SearchResult,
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
  context: ReadContext,
  spaces: string[],
  snapshot: Snapshot,
  moment: Moment,
  ranked: Ranked[],
): Promise<Hit[]> {
  const memories = await Promise.all(
    spaces.map((space, source) => {
      const ids = ranked.filter((it) => it.source === source).map(({ id }) => id);
      return memoriesById(context, space, snapshot, { ids, moment });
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
