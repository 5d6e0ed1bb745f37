import { availableParallelism } from "node:os";
import { inRuns } from "@annalist/core";
import { SMALL_WRITE } from "@annalist/engine";
import { type LocalModel, ModelRunner, type RunnerOptions } from "./model-runner.ts";

/** Each process holds its own copy of the model. */
const MOST_BULK_PROCESSES = 4;

/** One process takes queries and small writes. Bulk is spread over others, one for each core, that give way to it. */
export function modelPool(folder: string, options: RunnerOptions): LocalModel {
  const foreground = new ModelRunner(folder, options);
  const length = Math.min(availableParallelism(), MOST_BULK_PROCESSES);
  const bulk = Array.from({ length }, () => new ModelRunner(folder, { ...options, background: true }));
  return {
    async run(job) {
      if (job.urgent || job.texts.length <= SMALL_WRITE) return foreground.run(job);
      const lengths = job.texts.map((text) => text.length);
      const share = lengths.reduce((sum, length) => sum + length) / bulk.length + Math.max(...lengths);
      const shares = [...inRuns(job.texts, share, (text) => text.length)];
      const outputs = shares.map((texts, index) => (bulk[index] as ModelRunner).run({ ...job, texts }));
      return (await Promise.all(outputs)).flat();
    },
    async close() {
      await Promise.all([foreground, ...bulk].map((runner) => runner.close()));
    },
  };
}
