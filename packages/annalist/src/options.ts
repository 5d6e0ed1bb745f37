import { callback, parse, type RetentionRule, retentionRules, timeZone } from "@annalist/core";
import type { Progress } from "@annalist/engine";
import { z } from "zod";
import { type ChatOptions, chatOptions } from "./chat-options.ts";
import { type MasterKeyOptions, masterKeyOptions } from "./master-keys.ts";
import type { EmbedderOption, RerankerOption } from "./model-options.ts";
import type { SecretsOption } from "./secret-options.ts";
import { type ServerOptions, serverOptions } from "./servers.ts";
import { path } from "./variables.ts";

export interface MemoryOptions extends ServerOptions, ChatOptions, MasterKeyOptions {
  /** The store's folder. The default is `ANNALIST_DIR`, else `.annalist`. */
  dir?: string;
  /**
   * What turns text into vectors: `"local"` (the default) for all-MiniLM-L6-v2 and, where needed, a multilingual model,
   * `"none"` for keywords only, `{ model, revision }`, `{ folder }`, `{ url, model, dimensions, apiKey }`, or your own
   * `{ id, dimensions, embed(texts, purpose) }`, which may have a `batchSize` and a second embedder as `multilingual`.
   */
  embedder?: EmbedderOption;
  /**
   * What reorders the best hits of every recall: `"none"` (the default), `"local"` for the English
   * ms-marco-MiniLM-L6-v2, `{ folder }`, or your own `{ rerank(query, texts) }`, which gives a logit or a probability
   * for each text.
   */
  reranker?: RerankerOption;
  /**
   * What to do with a memory that holds a secret: `"refuse"`, `"redact"` or `"allow"`. Or a list of your own patterns,
   * each a regular expression or `{ kind, pattern }`, or `{ action, patterns }`. The default is `ANNALIST_SECRETS`,
   * else `"refuse"`, with the patterns in the JSON file that `ANNALIST_SECRET_PATTERNS` names.
   */
  secrets?: SecretsOption;
  /** The rules that `retain` applies. The default is the JSON file that `ANNALIST_RETENTION` names. */
  retention?: RetentionRule[];
  /** A function that counts a text's tokens as your model does. The default is OpenAI's `o200k_base`. */
  countTokens?: (text: string) => number;
  /**
   * How long a search waits for the index and the models before it answers as `degraded`. The default is
   * `ANNALIST_WAIT_MS`, else 15,000.
   */
  waitMs?: number;
  /**
   * The budget for search indexes in memory, which one very large space can exceed. The default is `ANNALIST_CACHE_MB`,
   * else 512.
   */
  cacheMb?: number;
  /** A function that gives the time in milliseconds. The default is `Date.now`. */
  clock?: () => number;
  /** The zone of bare dates and of "yesterday". The default is `ANNALIST_TIME_ZONE`, else each space's own. */
  timeZone?: string;
  /** Called once with each failure in the background. The default prints it on standard error. */
  onWarning?: (message: string) => void;
  /** Called with `{ task, done, total }` during long work. The default shows only a model's download. */
  onProgress?: (progress: Progress) => void;
}

const options = z.strictObject({
  ...serverOptions,
  ...chatOptions,
  ...masterKeyOptions,
  dir: path.optional(),
  embedder: z.unknown().optional(),
  reranker: z.unknown().optional(),
  secrets: z.unknown().optional(),
  retention: retentionRules.optional(),
  countTokens: callback().optional(),
  waitMs: z.union([z.number().min(0), z.literal(Infinity)], "must be 0 or more").optional(),
  cacheMb: z.number().positive().optional(),
  clock: callback().optional(),
  timeZone: timeZone.optional(),
  onWarning: callback().optional(),
  onProgress: callback().optional(),
});

export function storeDir(dir?: string): string {
  return dir ?? (process.env.ANNALIST_DIR || ".annalist");
}

export function checkOptions(given: MemoryOptions): void {
  parse(options, given);
}
