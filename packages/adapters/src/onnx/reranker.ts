import { AnnalistError } from "@annalist/core";
import type { Reranker } from "@annalist/engine";
import { type CachedFiles, cachedFiles } from "./cached-files.ts";
import { modelFolder } from "./layout.ts";
import { ModelRunner } from "./model-runner.ts";
import { type Downloads, download, folderOf, isCached, type ModelName, pin } from "./release.ts";

/** An English cross-encoder (Apache 2.0), pinned by commit so that every process gives the same scores. */
const DEFAULT_RERANKER: ModelName = {
  model: "cross-encoder/ms-marco-MiniLM-L6-v2",
  revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
};

interface LocalReranker extends Reranker {
  close(): Promise<void>;
}

/** The included cross-encoder. Nothing is downloaded until it is first needed. */
export function defaultReranker(downloads: Downloads): LocalReranker {
  const folder = folderOf(DEFAULT_RERANKER, downloads);
  const remedy = "set ANNALIST_RERANKER_DIR to a copy of it, or ANNALIST_RERANKER=none";
  return rerankerOf(
    folder,
    cachedFiles({
      areIntact: () => isCached(folder),
      download: async (signal) => download(await pin(DEFAULT_RERANKER, downloads, signal), folder, downloads, signal),
      explain: (reason) => `the reranker's model could not be downloaded (${reason}); ${remedy}`,
    }),
  );
}

/** A cross-encoder in a folder, laid out as on Hugging Face. */
export function folderReranker(path: string): LocalReranker {
  return rerankerOf(modelFolder(path, "reranker"));
}

function rerankerOf(folder: string, files?: CachedFiles): LocalReranker {
  const model = new ModelRunner(folder, { files, withoutRuntime: "hits are not reranked; set ANNALIST_RERANKER=none" });
  return {
    async rerank(query, texts) {
      const logits = await model.run({ query, texts });
      if (logits.every(({ length }) => length === 1)) return logits.flatMap((logit) => [...logit]);
      throw new AnnalistError(
        "unavailable",
        "the reranker's model is not a cross-encoder: it must give one score for each text",
      );
    },
    close: () => model.close(),
  };
}
