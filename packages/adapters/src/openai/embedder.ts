import { hash } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Embedder } from "@annalist/engine";
import { z } from "zod";
import { type Answer, type Api, BAD_INPUT, route } from "./api.ts";

interface Endpoint extends Api, Pick<Embedder, "dimensions" | "minSimilarity"> {
  queryPrefix?: string;
  passagePrefix?: string;
}

const TIMEOUT_MS = 60_000;
/** How long to send nothing after a 429 that does not say. */
const RATE_LIMIT_MS = 1_000;
/** Keeps ordinary text within the 8,192 tokens that OpenAI's models take. Keywords cover the rest. */
const MAX_CHARACTERS = 8_000;

/** Gemini leaves out an index of 0. If a server leaves them all out, its order stands. */
const reply = z.object({ data: z.array(z.object({ index: z.int().catch(0), embedding: z.array(z.number()) })) });

/** Any server that speaks OpenAI's embeddings API. `close` aborts the requests that are under way. */
export function openAiEmbedder(endpoint: Endpoint): Embedder & { close(): Promise<void> } {
  const { model, dimensions, minSimilarity, queryPrefix = "", passagePrefix = "" } = endpoint;
  const { post, say, down } = route(endpoint, "/embeddings", "the embedder", TIMEOUT_MS);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const fits = (vector: number[]): boolean => vector.length === dimensions;

  let limitedUntil = 0;
  /** The fields that have made this server give vectors of the right length. */
  let sizing: object | undefined;

  async function ask(input: string[], fields: object): Promise<Answer & { vectors?: number[][] }> {
    if (Date.now() < limitedUntil) return down("answered 429");
    const answer = await post({ input, ...fields }, closing.signal);
    if (answer.status === 429) limitedUntil = Date.now() + (answer.retryAfterMs ?? RATE_LIMIT_MS);
    const { data } = reply.safeParse(answer.body).data ?? {};
    const vectors = data?.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
    if (vectors?.every(fits)) sizing = fields;
    return { ...answer, vectors };
  }

  /** A model of one size may refuse `dimensions`, some gateways with a 500. Mistral has its own name for the field. */
  async function findSizing(input: string[]): ReturnType<typeof ask> {
    const standard = await ask(input, { dimensions });
    if (!BAD_INPUT.has(standard.status) && standard.status !== 500) return standard;
    const plain = await ask(input, {});
    if (!plain.vectors || plain.vectors.every(fits)) return plain;
    const renamed = await ask(input, { output_dimension: dimensions });
    return renamed.ok ? renamed : plain;
  }

  const prefixes = JSON.stringify([queryPrefix, passagePrefix]);
  const variant = queryPrefix || passagePrefix ? `:${hash("sha256", prefixes).slice(0, 16)}` : "";
  return {
    id: `openai:${model}${variant}`,
    dimensions,
    minSimilarity,
    async embed(texts, purpose) {
      const prefix = purpose === "query" ? queryPrefix : passagePrefix;
      const input = texts.map((text) => (prefix + text).slice(0, MAX_CHARACTERS).toWellFormed());
      const { ok, status, vectors } = await (sizing ? ask(input, sizing) : findSizing(input));
      if (BAD_INPUT.has(status)) throw new Error(say(`refused the text with ${status}`));
      if (!ok) return down(`answered ${status}`);
      if (!vectors) return down("did not answer with embeddings");
      const odd = vectors.find((vector) => !fits(vector));
      if (odd) return down(`returns ${odd.length} dimensions, but ${dimensions} are configured`);
      return vectors.map((vector) => Float32Array.from(vector));
    },
    close: async () => closing.abort(),
  };
}
