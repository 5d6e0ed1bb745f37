import { fraction, name, parse } from "@annalist/core";
import type { Embedder, Progress, Reranker } from "@annalist/engine";
import { z } from "zod";
import { type LifeCycleOptions, lifeCycleOptions } from "./life-cycle.ts";
import { type ServerOptions, serverOptions } from "./servers.ts";
import { callback, httpUrl, secret } from "./variables.ts";

/** Where embeddings come from. */
export type EmbedderOption =
  /** The default: all-MiniLM-L6-v2, downloaded once and cached for the user. */
  | "local"
  /** Keywords only. */
  | "none"
  /** An ONNX sentence model in a folder, laid out as on Hugging Face. */
  | { folder: string }
  /** An OpenAI-compatible endpoint, such as `https://api.openai.com/v1`. */
  | { url: string; model: string; dimensions: number; apiKey?: string }
  | Embedder;

export interface MemoryOptions extends ServerOptions, LifeCycleOptions {
  /** The store's folder, made if need be. The default is `ANNALIST_DIR`, else `.annalist`. */
  dir?: string;
  /** The default is what the `ANNALIST_EMBEDDER` variables say, else `"local"`. */
  embedder?: EmbedderOption;
  /** Reorders the best hits of every recall. There is none by default. */
  reranker?: Reranker;
  /** Counts a context's tokens as your model does. The default is OpenAI's o200k_base. */
  countTokens?: (text: string) => number;
  /** How long recall waits for the index and the embedder before it answers as `degraded`. The default is 15 seconds. */
  waitMs?: number;
  /** The budget for search indexes held in memory. The default is 512. */
  cacheMb?: number;
  /** The time, in milliseconds since the epoch. The default is `Date.now`. */
  clock?: () => number;
  /** Told once of each thing that goes wrong in the background. The default prints it on standard error. */
  onWarning?: (message: string) => void;
  /** Told how long work is going. The default shows the model's download on standard error, and nothing else. */
  onProgress?: (progress: Progress) => void;
}

const dimensions = z.int().min(1).max(16_384);
const path = z.string().min(1, "must not be empty");

const options = z.strictObject({
  ...serverOptions,
  ...lifeCycleOptions,
  dir: path.optional(),
  embedder: z.unknown().optional(),
  reranker: z.object({ rerank: callback }).optional(),
  countTokens: callback.optional(),
  waitMs: z.union([z.number().min(0), z.literal(Infinity)], "must be 0 or more").optional(),
  cacheMb: z.number().positive().optional(),
  clock: callback.optional(),
  onWarning: callback.optional(),
  onProgress: callback.optional(),
});

const endpoint = z.strictObject({
  url: httpUrl,
  model: name,
  dimensions,
  apiKey: secret.optional(),
});

const variables = z.object({
  ANNALIST_EMBEDDER_URL: endpoint.shape.url,
  ANNALIST_EMBEDDER_MODEL: name,
  ANNALIST_EMBEDDER_DIMENSIONS: z.coerce.number().pipe(dimensions),
  ANNALIST_EMBEDDER_KEY: endpoint.shape.apiKey,
});

export function storeDir(dir?: string): string {
  return dir ?? (process.env.ANNALIST_DIR || ".annalist");
}

export function checkOptions(given: MemoryOptions): void {
  parse(options, given);
}

/** The embedder to use, validated. Each form is checked against its own schema, so that an error names the field. */
export function chooseEmbedder(given: EmbedderOption = embedderFromEnvironment()): EmbedderOption {
  const forms = 'must be "local", "none", { folder }, { url, model, dimensions } or { id, dimensions, embed }';
  if (typeof given !== "object" || given === null) return parse(z.enum(["local", "none"], forms), given, "embedder");
  if ("embed" in given) {
    parse(z.object({ id: name, dimensions, minSimilarity: fraction.optional(), embed: callback }), given, "embedder");
  } else {
    parse("folder" in given ? z.strictObject({ folder: path }) : endpoint, given, "embedder");
  }
  return given;
}

function embedderFromEnvironment(): EmbedderOption {
  const { ANNALIST_EMBEDDER, ANNALIST_EMBEDDER_URL, ANNALIST_MODEL_DIR: folder } = process.env;
  const choice = ANNALIST_EMBEDDER || (ANNALIST_EMBEDDER_URL ? "openai" : "local");
  const kind = parse(z.enum(["local", "none", "openai"]), choice, "ANNALIST_EMBEDDER");
  if (kind !== "openai") return kind === "local" && folder ? { folder } : kind;
  const env = parse(variables, { ...process.env });
  return {
    url: env.ANNALIST_EMBEDDER_URL,
    model: env.ANNALIST_EMBEDDER_MODEL,
    dimensions: env.ANNALIST_EMBEDDER_DIMENSIONS,
    apiKey: env.ANNALIST_EMBEDDER_KEY,
  };
}
