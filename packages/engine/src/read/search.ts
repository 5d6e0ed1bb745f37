import {
  type Degraded,
  type Links,
  mergeParts,
  parseQuery,
  partsOf,
  type Ranked,
  type Request,
  rank,
  type Scope,
  type SearchResult,
  type SpaceCandidates,
  weightsFor,
} from "@annalist/core";
import type { Deadline } from "../async/deadline.ts";
import { linkedTo } from "./graph.ts";
import type { ReadContext } from "./snapshot.ts";

/** How many candidates each way of searching contributes, at the least. */
const DEPTH = 100;
/** Unrelated sentences rarely pass this with the default model. */
const MIN_SIMILARITY = 0.2;

export interface Searched {
  ranked: Ranked[];
  /** The part of the query that found the best match. A short query is its only part. */
  bestPart: string;
  degraded: Degraded;
}

/** Searches the indexes of some spaces and ranks what they find. The scopes share one moment. */
export async function searchSpaces(
  context: ReadContext,
  scopes: Map<string, Scope>,
  request: Pick<Request<"recall">, "query" | "limit" | "mode" | "weights" | "minSimilarity">,
  now: number,
  deadline: Deadline,
): Promise<Searched> {
  const { projections, embedder, sharedEmbedder, search: index } = context;
  const { query, mode, minSimilarity = embedder?.minSimilarity ?? MIN_SIMILARITY } = request;
  const spaces = [...scopes.keys()];
  await deadline.waitFor(Promise.all(spaces.map((space) => projections.catchUp("search", space))));
  const speakers = new Set((await Promise.all([...scopes].map((scoped) => index.speakers(...scoped)))).flat());
  const parts = partsOf(query).map((text) => ({ text, parsed: parseQuery(text, [...speakers], now) }));

  const degraded: Degraded = [];
  const topics = parts.map(({ parsed }) => parsed.topic);
  const { value: vectors, trouble } =
    sharedEmbedder && mode !== "keyword" ? await sharedEmbedder.queries(topics, deadline) : {};
  if (trouble) degraded.push({ lacks: "embeddings", message: `Searched by keywords alone: ${trouble}` });
  // Whatever this fails to embed is counted by the search, and reported from there.
  if (vectors) await deadline.waitFor(Promise.allSettled(spaces.map((space) => projections.backlog("search", space))));

  const weights = weightsFor(request.weights, !vectors ? "keywords" : mode === "semantic" ? "semantic" : undefined);
  const depth = Math.max(DEPTH, request.limit);
  const rankings: Ranked[][] = [];
  for (const [part, { text, parsed }] of parts.entries()) {
    const terms = weights.keywords > 0 ? parsed.terms : [];
    const search = { terms, periods: parsed.periods, vector: vectors?.[part], depth };
    const sources = [...scopes].map(async ([space, scope]): Promise<SpaceCandidates> => {
      const linked: Links = weights.graph > 0 ? await linkedTo(context, space, scope, text) : new Map();
      const result = await index.search(space, { ...scope, ...search, ids: [...linked.keys()] });
      // An index only gains, so the first search lacks the most.
      if (part === 0) degraded.push(...shortfallOf(space, scope, result, vectors !== undefined));
      return { ...result, linked };
    });
    rankings.push(rank(await Promise.all(sources), { parsed, weights, depth, minSimilarity }));
  }
  const best = rankings.map(([first]) => first?.relevance ?? 0);
  return { ranked: mergeParts(rankings), bestPart: parts[best.indexOf(Math.max(...best))]?.text ?? query, degraded };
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
