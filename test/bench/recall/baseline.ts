import { bm25, dot, embeddedTextOf, normOf, quantize, stemsOf, termsOf } from "@annalist/core";
import type { Embedder } from "annalist";
import type { Conversation, Turn } from "./conversation.ts";
import type { System } from "./measures.ts";

/** Plain hybrid search: BM25 and the cosine of one embedding for each turn, each divided by its best and then added. */
export async function baseline(conversations: Conversation[], embedder: Embedder): Promise<System> {
  const searches: Search[] = [];
  for (const { turns } of conversations) searches.push(await searchOf(turns, embedder));
  return async (conversation, question) => ({ hits: await (searches[conversation] as Search)(question) });
}

type Search = (query: string) => Promise<string[]>;

async function searchOf(turns: Turn[], embedder: Embedder): Promise<Search> {
  const texts = turns.map(embeddedTextOf);
  const documents = texts.map(termsOf);
  const vectors = (await embedder.embed(texts, "passage")).map(quantize);

  return async (query) => {
    const [vector] = (await embedder.embed([query], "query")).map(quantize) as [Int8Array];
    const keywords = relative(keywordScores(documents, stemsOf(query)));
    const meaning = relative(vectors.map((own) => dot(own, vector) / normOf(own)));
    return turns
      .map(({ id }, index) => ({ id, score: (keywords[index] ?? 0) + (meaning[index] ?? 0) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, 10)
      .map(({ id }) => id);
  };
}

function keywordScores(documents: string[][], terms: string[]): number[] {
  const weigh = bm25({
    memories: documents.length,
    length: documents.reduce((sum, { length }) => sum + length, 0),
    holding: terms.map((term) => documents.filter((document) => document.includes(term)).length),
  });
  return documents.map((document) =>
    terms.reduce(
      (sum, term, index) => sum + weigh(index, document.filter((it) => it === term).length, document.length),
      0,
    ),
  );
}

function relative(scores: number[]): number[] {
  const best = Math.max(...scores) || 1;
  return scores.map((score) => score / best);
}
