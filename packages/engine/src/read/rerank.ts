import { calibrate, embeddedTextOf, type Hit, isQuestion, type Memory, sentencesOf } from "@annalist/core";
import type { Reranker } from "../ports/index.ts";

/** How many of the best hits a reranker is shown, at the least, when its scores replace theirs. */
const REPLACED = 50;
/** How many of the best hits a reranker is shown when its scores are blended with theirs. */
const BLENDED = 30;
/** What one unit of a logit adds to a score, as a share of the best score. */
const BLEND = 0.035;

/** A hit and, for a turn that follows a question, the turn that asked it. */
export interface Found {
  hit: Hit;
  question?: Memory;
}

/** How many hits `rerank` needs, to return the best `limit`. */
export function rerankDepth({ blend }: Reranker, limit: number): number {
  return Math.max(blend ? BLENDED : REPLACED, limit);
}

export async function rerank(reranker: Reranker, query: string, found: Found[]): Promise<Hit[]> {
  const hits = found.map(({ hit }) => hit);
  const texts = reranker.blend
    ? found.slice(0, BLENDED).map(excerptOf)
    : hits.map(({ memory }) => embeddedTextOf(memory));
  const scores = await reranker.rerank(query, texts);
  if (scores?.length !== texts.length || !scores.every(Number.isFinite)) {
    throw new Error("the reranker must return one finite score for each text");
  }
  return reranker.blend ? blend(hits, scores) : replace(hits, scores);
}

/** A cross-encoder reads little, so it is shown the passage that matched. An answer may need its question to make sense. */
function excerptOf({ hit: { memory, passage }, question }: Found): string {
  const text = embeddedTextOf({ speaker: memory.speaker, text: (passage ?? memory).text });
  const asked = question && sentencesOf(question.text).at(-1);
  return asked && isQuestion(asked) ? `${asked} ${text}` : text;
}

/** Logits count from the lowest, so no hit falls behind one that the reranker was not shown. */
function blend(hits: Hit[], logits: number[]): Hit[] {
  const lowest = Math.min(...logits);
  const unit = BLEND * (hits[0]?.score ?? 0);
  const blended = hits.map((hit, index) => {
    const share = unit * ((logits[index] ?? lowest) - lowest);
    return { ...hit, score: hit.score + share, why: share > 0 ? { ...hit.why, reranker: share } : hit.why };
  });
  return calibrate(blended.sort((a, b) => b.score - a.score));
}

/** Such scores may be on any scale, so each hit keeps the relevance that it had. */
function replace(hits: Hit[], scores: number[]): Hit[] {
  return hits
    .map((hit, index) => ({ ...hit, score: scores[index] as number, why: { reranker: scores[index] as number } }))
    .sort((a, b) => b.score - a.score);
}
