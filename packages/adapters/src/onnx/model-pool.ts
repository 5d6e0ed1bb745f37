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
      // Texts of one length share a run, so those that are alike go to the same process.
      const texts = job.texts.toSorted((a, b) => a.length - b.length);
      const share = texts.reduce((sum, text) => sum + text.length, 0) / bulk.length + (texts.at(-1) as string).length;
      const shares = [...inRuns(texts, share, (text) => text.length)];
      const outputs = await Promise.all(
        shares.map((texts, index) => (bulk[index] as ModelRunner).run({ ...job, texts })),
      );
      const byText = new Map(outputs.flat().map((output, index) => [texts[index], output]));
      return job.texts.map((text) => byText.get(text) as Float32Array);
    },
    async close() {
      await Promise.all([foreground, ...bulk].map((runner) => runner.close()));
    },
  };
}
