import {
  type Downloads,
  defaultEmbedder,
  defaultReranker,
  folderEmbedder,
  folderReranker,
  Hub,
  modelCache,
  namedEmbedder,
  openAiEmbedder,
} from "@annalist/adapters";
import type { Embedder, Progress, Reranker } from "@annalist/engine";
import { chooseEmbedder, chooseReranker, type EmbedderOption, type RerankerOption } from "./model-options.ts";

interface Models {
  embedder?: Embedder;
  reranker?: Reranker;
  /** Closes the models that were opened here. A caller's own are left alone. */
  close(): Promise<void>;
}

/** Opens the embedder and the reranker that the options, or else the variables, choose. */
export async function openModels(
  options: { embedder?: EmbedderOption; reranker?: RerankerOption },
  progress: (progress: Progress) => void,
): Promise<Models> {
  const downloads = modelDownloads(progress);
  const opened: { close(): Promise<void> }[] = [];
  const own = <Model extends (typeof opened)[number]>(model: Model): Model => {
    opened.push(model);
    return model;
  };

  async function openEmbedder(option: EmbedderOption): Promise<Embedder | undefined> {
    if (option === "none") return undefined;
    if (option === "local") return own(defaultEmbedder(downloads));
    if ("embed" in option) return option;
    if ("url" in option) return own(openAiEmbedder(option));
    return own(await ("folder" in option ? folderEmbedder(option) : namedEmbedder(option, downloads)));
  }

  function openReranker(option: RerankerOption): Reranker | undefined {
    if (option === "none") return undefined;
    if (option === "local") return own(defaultReranker(downloads));
    return "rerank" in option ? option : own(folderReranker(option.folder));
  }

  return {
    reranker: openReranker(chooseReranker(options.reranker)),
    embedder: await openEmbedder(chooseEmbedder(options.embedder)),
    async close() {
      await Promise.all(opened.map((model) => model.close()));
    },
  };
}

/** The hub that the variables name, and the folder in which models are cached for this user. */
export function modelDownloads(progress: (progress: Progress) => void): Downloads {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  return {
    hub: new Hub(HF_ENDPOINT || "https://huggingface.co", HF_TOKEN?.trim()),
    cache: modelCache(),
    progress,
  };
}
