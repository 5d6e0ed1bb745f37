import {
  type Candidate,
  type Degraded,
  type Filter,
  inTimeOrder,
  type Links,
  mergeParts,
  parseQuery,
  type Ranked,
  type Request,
  rank,
  type SearchResult,
  type SpaceCandidates,
  type TimeOrder,
  weightsFor,
} from "@annalist/core";
import { type Context, type Deadline, type Head, type JointRead, type Reader, zoneOf } from "../../kernel/index.ts";
import type { Indexed } from "../search/indexer.ts";
import { minSimilarityOf } from "../search/rescaled.ts";
import { linkedTo } from "./graph.ts";
import { withVectors } from "./vectors.ts";

/** How many candidates each way of searching contributes, at the least. */
const DEPTH = 100;
/** The first or the last match need not be among the closest. */
const DEPTH_IN_TIME = 1_000;

export interface Searched {
  ranked: Ranked[];
  /** The part of the query that found the best match. Absent if the hits are in order of time, and not to be reranked. */
  bestPart?: string;
  degraded: Degraded;
}

export interface SearchRequest
  extends Pick<Request<"recall">, "query" | "limit" | "mode" | "weights" | "minSimilarity"> {
  /** The ids of memories to rank even if they are not among the closest. */
  also?: string[];
}

/** `source` is the place of the candidate's space among those that are read. */
export type IsLeftOut = (candidate: Candidate, source: number) => boolean;

interface Sought {
  /** Each is searched for by itself. */
  texts: string[];
  order?: TimeOrder;
  isLeftOut: IsLeftOut;
}

/** Searches the indexes of some spaces and ranks what they find. */
export async function searchSpaces(
  context: Context & Indexed,
  { readers, heads }: JointRead,
  { texts, order, isLeftOut, also = [], ...request }: SearchRequest & Sought,
  filter: Filter,
  deadline: Deadline,
): Promise<Searched> {
  const { indexer } = context;
  const { query, mode, minSimilarity = minSimilarityOf(context.embedder) } = request;
  if (mode !== "keyword" && texts.length > 0) context.embedder?.warmUp?.();

  const opened = await Promise.all(
    readers.map(async (reader, index) => {
      const { space, revision, moment } = reader;
      const head = heads[index] as Head;
      return { reader, head, scope: { revision, moment, filter }, view: await indexer.openAt(space, head, deadline) };
    }),
  );
  const speakers = [...new Set(opened.flatMap(({ view, scope }) => view.speakers(scope)))];
  const partsIn = (zone: string): { text: string; parsed: ReturnType<typeof parseQuery> }[] =>
    texts.map((text) => ({ text, parsed: parseQuery(text, speakers, readers[0].moment.at, zone) }));
  let parts = partsIn(context.timeZone ?? "UTC");
  // Most queries name no date, and so need not look the zone up.
  if (!context.timeZone && parts.some(({ parsed }) => parsed.periods.length > 0))
    parts = partsIn(await zoneOf(...readers));

  const topics = parts.map(({ parsed }) => parsed.topic);
  const { targets, degraded } = await withVectors(indexer, opened, mode === "keyword" ? [] : topics, deadline);
  const byMeaning = targets.some(({ vectors }) => vectors);

  const weights = weightsFor(request.weights, !byMeaning ? "keywords" : mode === "semantic" ? "semantic" : undefined);
  const depth = Math.max(order ? DEPTH_IN_TIME : DEPTH, request.limit);
  const rankings: Ranked[][] = [];
  for (const [part, { text, parsed }] of parts.entries()) {
    const terms = weights.keywords > 0 ? parsed.terms : [];
    const wanted = { terms, periods: parsed.periods, depth };
    const sources = targets.map(async ({ reader, scope, view, vectors }, source): Promise<SpaceCandidates> => {
      const linked: Links = weights.graph > 0 && view.hasRelations ? await linkedTo(reader, text) : new Map();
      const result = await view.search({
        ...scope,
        ...wanted,
        vector: vectors?.[part],
        ids: [...linked.keys(), ...also],
      });
      // An index only gains, so the first search lacks the most.
      if (part === 0) degraded.push(...shortfallOf(reader, result, vectors !== undefined));
      return {
        candidates: result.candidates.filter((it) => !isLeftOut(it, source)),
        statistics: result.statistics,
        linked,
      };
    });
    rankings.push(rank(await Promise.all(sources), { parsed, weights, depth, minSimilarity }));
  }
  const ranked = mergeParts(rankings);
  if (order)
    return {
      ranked: inTimeOrder(
        ranked,
        order,
        parts.flatMap(({ parsed }) => parsed.periods),
      ),
      degraded,
    };
  const best = rankings.map(([first]) => first?.relevance ?? 0);
  return { ranked, bestPart: parts[best.indexOf(Math.max(...best))]?.text ?? query, degraded };
}

function* shortfallOf(
  { space, revision }: Reader,
  result: SearchResult,
  byMeaning: boolean,
): Generator<Degraded[number]> {
  if (result.revision < revision) {
    yield {
      lacks: "index",
      message: `The search index of ${space} has reached revision ${result.revision} of ${revision}.`,
    };
  }
  if (byMeaning && result.unembedded > 0) {
    const message = `Memories of ${space} with no embedding yet, found by keywords alone: ${result.unembedded}.`;
    yield { lacks: "embeddings", message };
  }
}
