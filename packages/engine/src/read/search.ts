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
import type { Head, SearchView } from "../ports/index.ts";
import { linkedTo } from "./graph.ts";
import type { ReadContext } from "./snapshot.ts";
import { zoneOf } from "./zone.ts";

/** How many candidates each way of searching contributes, at the least. */
const DEPTH = 100;
/** Unrelated sentences rarely pass this with the default model. */
const MIN_SIMILARITY = 0.2;

/** A space to search. Even a search of its past needs the index at its head, to honour today's erasures. */
export interface Target {
  space: string;
  head: Head;
  scope: Scope;
}
type Opened = Target & { view: SearchView };

export interface Searched {
  ranked: Ranked[];
  /** The part of the query that found the best match. A short query is its only part. */
  bestPart: string;
  degraded: Degraded;
}

/** Searches the indexes of some spaces and ranks what they find. The scopes share one moment. */
export async function searchSpaces(
  context: ReadContext,
  targets: Target[],
  request: Pick<Request<"recall">, "query" | "limit" | "mode" | "weights" | "minSimilarity">,
  now: number,
  deadline: Deadline,
): Promise<Searched> {
  const { embedder, sharedEmbedder } = context;
  const { query, mode, minSimilarity = embedder?.minSimilarity ?? MIN_SIMILARITY } = request;
  let opened = await Promise.all(targets.map((target) => openCaughtUp(context, target, deadline)));
  const speakers = new Set(opened.flatMap(({ view, scope }) => view.speakers(scope)));
  const partsIn = (zone: string): { text: string; parsed: ReturnType<typeof parseQuery> }[] =>
    partsOf(query).map((text) => ({ text, parsed: parseQuery(text, [...speakers], now, zone) }));
  let parts = partsIn(context.timeZone ?? "UTC");
  // Most queries name no date, and so need not look the zone up.
  if (!context.timeZone && parts.some(({ parsed }) => parsed.periods.length > 0)) {
    parts = partsIn(
      await zoneOf(
        context,
        targets.map(({ space, scope }) => ({ space, revision: scope.revision })),
      ),
    );
  }

  const degraded: Degraded = [];
  const topics = parts.map(({ parsed }) => parsed.topic);
  const { value: vectors, trouble } =
    sharedEmbedder && mode !== "keyword" ? await sharedEmbedder.queries(topics, deadline) : {};
  if (trouble) degraded.push({ lacks: "embeddings", message: `Searched by keywords alone: ${trouble}` });
  if (vectors) opened = await Promise.all(opened.map((each) => withBacklogDone(context, each, deadline)));

  const weights = weightsFor(request.weights, !vectors ? "keywords" : mode === "semantic" ? "semantic" : undefined);
  const depth = Math.max(DEPTH, request.limit);
  const rankings: Ranked[][] = [];
  for (const [part, { text, parsed }] of parts.entries()) {
    const terms = weights.keywords > 0 ? parsed.terms : [];
    const search = { terms, periods: parsed.periods, vector: vectors?.[part], depth };
    const sources = opened.map(async ({ space, scope, view }): Promise<SpaceCandidates> => {
      const linked: Links = weights.graph > 0 ? await linkedTo(context, space, scope, text) : new Map();
      const result = await view.search({ ...scope, ...search, ids: [...linked.keys()] });
      // An index only gains, so the first search lacks the most.
      if (part === 0) degraded.push(...shortfallOf(space, scope, result, vectors !== undefined));
      return { ...result, linked };
    });
    rankings.push(rank(await Promise.all(sources), { parsed, weights, depth, minSimilarity }));
  }
  const best = rankings.map(([first]) => first?.relevance ?? 0);
  return { ranked: mergeParts(rankings), bestPart: parts[best.indexOf(Math.max(...best))]?.text ?? query, degraded };
}

async function openCaughtUp({ search, projections }: ReadContext, target: Target, deadline: Deadline): Promise<Opened> {
  const { space, head } = target;
  const view = await search.open(space, head);
  if (view.checkpoint.hash === head.hash) return { ...target, view };
  await deadline.waitFor(projections.catchUp("search", space));
  return { ...target, view: await search.open(space) };
}

/** Whatever this fails to embed is counted by the search, and reported from there. */
async function withBacklogDone(
  { search, projections }: ReadContext,
  opened: Opened,
  deadline: Deadline,
): Promise<Opened> {
  if (!opened.view.hasBacklog) return opened;
  await deadline.waitFor(projections.backlog("search", opened.space).catch(() => {}));
  return { ...opened, view: await search.open(opened.space, opened.head) };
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
