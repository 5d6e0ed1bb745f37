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
  /** The store's folder, made if need be. The default is `ANNALIST_DIR`, else `.annalist`. */
  dir?: string;
  /** The default is what the `ANNALIST_EMBEDDER` variables say, else `"local"`. */
  embedder?: EmbedderOption;
  /** Reorders the best hits of every recall. The default is what `ANNALIST_RERANKER` says, else `"none"`. */
  reranker?: RerankerOption;
  /**
   * What to do with a memory that holds a secret, or patterns for secrets of your own, or both. The default action is
   * `ANNALIST_SECRETS`, else to refuse it. The default patterns are in the JSON file that `ANNALIST_SECRET_PATTERNS` names.
   */
  secrets?: SecretsOption;
  /** The rules that `retain` applies. The default is the JSON file that `ANNALIST_RETENTION` names, else none. */
  retention?: RetentionRule[];
  /** Counts a context's tokens as your model does. The default is OpenAI's o200k_base. */
  countTokens?: (text: string) => number;
  /** How long recall waits for the index and the embedder before it answers as `degraded`. The default is `ANNALIST_WAIT_MS`, else 15,000. */
  waitMs?: number;
  /** The budget for search indexes held in memory. The default is `ANNALIST_CACHE_MB`, else 512. */
  cacheMb?: number;
  /** The time, in milliseconds since the epoch. The default is `Date.now`. */
  clock?: () => number;
  /** The zone of bare dates and of "yesterday". The default is `ANNALIST_TIME_ZONE`, else each space's own. */
  timeZone?: string;
  /** Told once of each thing that goes wrong in the background. The default prints it on standard error. */
  onWarning?: (message: string) => void;
  /** Told how long work is going. The default shows the model's download on standard error, and nothing else. */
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
