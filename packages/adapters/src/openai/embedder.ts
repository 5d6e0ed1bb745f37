import { AnnalistError, messageOf } from "@annalist/core";
import type { Embedder } from "@annalist/engine";
import { z } from "zod";
import { type Api, BAD_INPUT, retryAfterMs, route } from "./api.ts";

export interface Endpoint extends Api {
  /** The length of the model's vectors. */
  dimensions: number;
}

const TIMEOUT_MS = 60_000;
/** How long to send nothing after a 429 that does not say. */
const RATE_LIMIT_MS = 1_000;
/** Keeps ordinary text within the 8,192 tokens that OpenAI's models take. Keywords cover the rest. */
const MAX_CHARACTERS = 8_000;

const reply = z.object({ data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()) })) });

/** Any server that speaks OpenAI's embeddings API. */
export function openAiEmbedder({ dimensions, ...endpoint }: Endpoint): Embedder {
  const { post, say } = route(endpoint, "embeddings", "the embedder");
  const down = (what: string, cause?: unknown): never => {
    throw new AnnalistError("unavailable", say(what), { cause });
  };

  let limitedUntil = 0;

  return {
    id: `openai:${endpoint.model}`,
    dimensions,
    async embed(texts) {
      if (Date.now() < limitedUntil) return down("answered 429");
      const input = texts.map((text) => text.slice(0, MAX_CHARACTERS).toWellFormed());
      const response = await post({ input }, AbortSignal.timeout(TIMEOUT_MS)).catch((error: Error) =>
        down(`cannot be reached (${messageOf(error.cause ?? error)})`, error),
      );
      const { data } = reply.safeParse(await response.json().catch(() => undefined)).data ?? {};
      if (response.status === 429) limitedUntil = Date.now() + (retryAfterMs(response) ?? RATE_LIMIT_MS);
      if (BAD_INPUT.has(response.status)) throw new Error(say(`refused the text with ${response.status}`));
      if (!response.ok) return down(`answered ${response.status}`);
      if (!data) return down("did not answer with embeddings");
      const odd = data.find(({ embedding }) => embedding.length !== dimensions);
      if (odd) return down(`returns ${odd.embedding.length} dimensions, but ${dimensions} are configured`);
      return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
    },
  };
}
