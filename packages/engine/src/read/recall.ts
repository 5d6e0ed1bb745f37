import {
  AnnalistError,
  compact,
  type Hit,
  isPrompt,
  type Moment,
  momentOf,
  type Output,
  type Ranked,
  type Request,
  revisionIn,
  type Snapshot,
} from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import { AnswerSize } from "./answer-size.ts";
import { memoriesById } from "./memories.ts";
import { outdatedAmong, withUpdates } from "./outdated.ts";
import { type Found, rerank, rerankDepth } from "./rerank.ts";
import { searchSpaces } from "./search.ts";
import { headsOf, jointSnapshotOf, type ReadContext } from "./snapshot.ts";

export type Query = Omit<Request<"recall">, "trace" | "actor" | "requestId">;

export async function recall(context: ReadContext, spaces: string[], request: Query): Promise<Output<"recall">> {
  const {
    query,
    limit,
    asOf,
    validAt,
    mode,
    weights,
    minSimilarity,
    minRelevance,
    rerank: reranks,
    timeZone,
    ...filter
  } = request;
  if (mode === "semantic" && !context.embedder) {
    throw new AnnalistError("invalid", 'mode: "semantic" needs an embedder, and this store has none');
  }
  const heads = await headsOf(context, spaces);
  const snapshot = await jointSnapshotOf(context, heads, asOf);
  const moment = momentOf(snapshot, validAt);
  const targets = [...heads].map(([space, head]) => {
    return { space, head, scope: { revision: revisionIn(snapshot, space), moment, filter } };
  });
  const deadline = new Deadline(context.waitMs, context.closing);
  const { ranked, bestPart, degraded } = await searchSpaces(context, targets, request, moment.at, deadline);

  const reranker = reranks ? context.reranker : undefined;
  const best = ranked.slice(0, reranker ? rerankDepth(reranker, limit) : limit);
  const found = await load(context, spaces, snapshot, moment, best);
  let hits = found.map(({ hit }) => hit);
  if (reranker && hits.length > 0) {
    const reranking = rerank(reranker, reranker.blend ? bestPart : query, found);
    const { value, trouble } = await deadline.attempt("the reranker", reranking);
    if (trouble) degraded.push({ lacks: "reranker", message: `Not reranked: ${trouble}` });
    hits = value ?? hits;
  }
  hits = hits.filter(({ relevance }) => relevance >= (minRelevance ?? 0)).slice(0, limit);
  const memories = hits.map(({ memory }) => memory);
  const outdated = await outdatedAmong(context, snapshot, moment, memories);
  return { hits: withUpdates(hits, outdated, filter).slice(0, limit), snapshot, degraded };
}

/** The memories model has the last word on what is visible, so a lagging index can miss a memory but never revive one. */
async function load(
  context: ReadContext,
  spaces: string[],
  snapshot: Snapshot,
  moment: Moment,
  ranked: Ranked[],
): Promise<Found[]> {
  const idsOf = ({ id, question }: Ranked): string[] => (question && context.reranker?.blend ? [id, question] : [id]);
  const size = new AnswerSize();
  const memories = await Promise.all(
    spaces.map((space, source) => {
      const ids = ranked.filter((it) => it.source === source).flatMap(idsOf);
      return memoriesById(context, space, snapshot, { ids, moment }, size);
    }),
  );
  return ranked.flatMap(({ source, id, score, relevance, why, question = "", passageIn }): Found | [] => {
    const memory = memories[source]?.get(id);
    if (!memory || isPrompt(memory)) return [];
    const shares = Object.fromEntries(Object.entries(why).filter(([, share]) => share !== 0));
    const hit: Hit = compact({ memory, score, relevance, why: shares, passage: passageIn(memory.text) });
    return { hit, question: memories[source]?.get(question) };
  });
}
