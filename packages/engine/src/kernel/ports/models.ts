/** Whether a text is being searched for, or is to be found. Some models embed the two differently. */
export type Purpose = "query" | "passage";

/** A call for no more passages than this is a small write, and is not kept waiting behind bulk. */
export const SMALL_WRITE = 16;

/** Turns texts into vectors. A text's vector must not depend on the others in the call. */
export interface Embedder {
  /** Names the model and its precision. Another id means another index. */
  id: string;
  dimensions: number;
  /** The cosine that unrelated texts rarely pass with this model. The default is 0.2. */
  minSimilarity?: number;
  /** The most texts that it takes in one call. The default is 32. */
  batchSize?: number;
  /** The model for the spaces that are mostly not in English, if this one knows only English. */
  multilingual?: Omit<Embedder, "multilingual">;
  /** Called when a query is about to come, so that a model can load while the search index does. */
  warmUp?(): void;
  /** Throw an `AnnalistError` with the code `unavailable` to say that no text would succeed just now. */
  embed(texts: string[], purpose?: Purpose): Promise<Float32Array[]>;
}

/**
 * Scores how well each text answers a query, as logits or as probabilities. For the past to stay fixed, it must be
 * deterministic.
 */
export interface Reranker {
  rerank(query: string, texts: string[]): Promise<number[]>;
}

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** A chat model, for extraction and summaries. Nothing else calls it, and replay never does. */
export interface LanguageModel {
  /** Recorded with what it writes. */
  id: string;
  /**
   * `schema` is the JSON Schema that the reply should follow, in the form that strict structured outputs take. Throw if the
   * reply was cut off. Throw `refused` if this request is at fault, with the server's own words as a string in `cause`, and
   * `unavailable` if no request would succeed just now.
   */
  complete(messages: ChatMessage[], options: { schema?: object; signal: AbortSignal }): Promise<string>;
}
