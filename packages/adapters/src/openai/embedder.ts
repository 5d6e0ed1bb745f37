import { AnnalistError, messageOf } from "@annalist/core";
import type { Embedder } from "@annalist/engine";
import { z } from "zod";

export interface Endpoint {
  /** The API's base, such as `https://api.openai.com/v1`. */
  url: string;
  model: string;
  /** The length of the model's vectors. */
  dimensions: number;
  apiKey?: string;
}

const TIMEOUT_MS = 60_000;
/** Keeps ordinary text within the 8,192 tokens that OpenAI's models take. Keywords cover the rest. */
const MAX_CHARACTERS = 8_000;
/** The statuses that blame a text rather than the endpoint. */
const BAD_INPUT = new Set([400, 413, 422]);

const reply = z.object({ data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()) })) });

/** Any server that speaks OpenAI's embeddings API. */
export function openAiEmbedder({ url, model, dimensions, apiKey }: Endpoint): Embedder {
  const endpoint = new URL(url);
  endpoint.pathname = `${endpoint.pathname.replace(/\/$/, "")}/embeddings`;
  // Messages leave the response's body out: servers quote the input there, and messages end up in logs.
  const say = (what: string): string => `the embedder at ${endpoint.origin} ${what}`;
  const down = (what: string, cause?: unknown): never => {
    throw new AnnalistError("unavailable", say(what), { cause });
  };

  return {
    id: `openai:${model}`,
    dimensions,
    async embed(texts) {
      const response = await fetch(endpoint, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input: texts.map((text) => text.slice(0, MAX_CHARACTERS).toWellFormed()) }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      }).catch((error: Error) => down(`cannot be reached (${messageOf(error.cause ?? error)})`, error));
      const { data } = reply.safeParse(await response.json().catch(() => undefined)).data ?? {};
      if (BAD_INPUT.has(response.status)) throw new Error(say(`refused the text with ${response.status}`));
      if (!response.ok) return down(`answered ${response.status}`);
      if (!data) return down("did not answer with embeddings");
      const odd = data.find(({ embedding }) => embedding.length !== dimensions);
      if (odd) return down(`returns ${odd.embedding.length} dimensions, but ${dimensions} are configured`);
      return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
    },
  };
}
