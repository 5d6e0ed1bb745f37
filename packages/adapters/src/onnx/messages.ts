// What a model's process and its parent say to each other.

import type { DenseLayer } from "./dense-layers.ts";
import type { SentenceSettings } from "./sentence-settings.ts";

/** Texts to embed, or texts to score against a query. An urgent job goes before the others. */
export type Job = { texts: string[]; urgent?: boolean } & (Pick<SentenceSettings, "pooling"> | { query: string });

/**
 * A process is first told how to run its model, and answers once it has loaded the runtime. Then it takes jobs.
 * It reads its model for the first job, or earlier if it is told to `load`.
 */
export type Request = { setup: Setup } | { job: Job } | { load: true };

export interface Setup {
  layers?: DenseLayer[];
}

export interface Reply {
  id: number;
  outputs: Float32Array[];
  error?: string;
}
