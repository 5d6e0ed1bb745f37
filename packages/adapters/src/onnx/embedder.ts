import { hash } from "node:crypto";
import { join } from "node:path";
import { AnnalistError, canonical, messageOf } from "@annalist/core";
import type { Embedder } from "@annalist/engine";
import { type CachedFiles, cachedFiles } from "./cached-files.ts";
import { type Checksums, checksumsIn } from "./checksums.ts";
import { DEFAULT_GRAPHS, DEFAULT_MODEL, MULTILINGUAL_MODEL } from "./default-model.ts";
import { denseLayersOf } from "./dense-layers.ts";
import { denseFilesOf, modelFolder, WEIGHTS, weightsIn } from "./layout.ts";
import { modelPool } from "./model-pool.ts";
import type { LocalModel, RunnerOptions } from "./model-runner.ts";
import { type Downloads, download, folderOf, isIntact, type ModelName, pin, type Release } from "./release.ts";
import { PLAIN, type SentenceSettings, sentenceSettingsOf, statedDimensionsOf } from "./sentence-settings.ts";

/** Enough to keep every process of a pool busy. */
const BATCH_SIZE = 128;
const PIN_TIMEOUT_MS = 120_000;

interface LocalEmbedder extends Embedder {
  close(): Promise<void>;
}

/** What can be set for a model that is named or in a folder. */
export type ModelSettings = Partial<SentenceSettings> & Pick<Embedder, "minSimilarity">;

/** The default model, with the multilingual one. Neither is downloaded until it is first needed. */
export function defaultEmbedder(downloads: Downloads): LocalEmbedder {
  const folder = join(downloads.cache, DEFAULT_MODEL.name);
  const model = poolOf(folder, { files: filesOf(DEFAULT_MODEL, folder, downloads) });
  const multilingual = multilingualEmbedder(downloads);
  return {
    ...embedderOf(model, idOf(DEFAULT_MODEL.files, [], PLAIN), DEFAULT_MODEL.dimensions, PLAIN),
    multilingual,
    close: async () => void (await Promise.all([model.close(), multilingual.close()])),
  };
}

function multilingualEmbedder(downloads: Downloads): LocalEmbedder {
  const { name, dimensions, minSimilarity } = MULTILINGUAL_MODEL;
  const folder = join(downloads.cache, name);
  const explain = (reason: string): string =>
    `the multilingual model could not be downloaded (${reason}); to work offline, put a copy of it in ${folder}`;
  const model = poolOf(folder, { files: filesOf(MULTILINGUAL_MODEL, folder, downloads, explain) });
  return { ...embedderOf(model, `onnx:${name}`, dimensions, { ...PLAIN, pooling: "cls" }), minSimilarity };
}

/** A model on the hub. Its settings are fetched now, as they name its index, and its weights when first needed. */
export async function namedEmbedder(option: ModelName & ModelSettings, downloads: Downloads): Promise<LocalEmbedder> {
  const folder = folderOf(option, downloads);
  const release = await pin(option, downloads, AbortSignal.timeout(PIN_TIMEOUT_MS)).catch((cause: unknown) => {
    const code = cause instanceof AnnalistError ? cause.code : "unavailable";
    throw new AnnalistError(code, `embedder: cannot download ${option.model}: ${messageOf(cause)}`, { cause });
  });
  try {
    return await configured(folder, release.files, option, filesOf(release, folder, downloads));
  } catch (cause) {
    throw refusal(option.model, cause);
  }
}

/** A sentence model in a folder, laid out as on Hugging Face. */
export async function folderEmbedder(option: { folder: string } & ModelSettings): Promise<LocalEmbedder> {
  const folder = modelFolder(option.folder, "embedder");
  try {
    const checksums = await checksumsIn(folder, [...weightsIn(folder), ...denseFilesOf(folder).flat()]);
    return await configured(folder, checksums, option);
  } catch (cause) {
    throw refusal(folder, cause);
  }
}

function refusal(model: string, cause: unknown): AnnalistError {
  const code = cause instanceof AnnalistError ? cause.code : "invalid";
  return new AnnalistError(code, `embedder: cannot use ${model}: ${messageOf(cause)}`, { cause });
}

function filesOf(release: Release, folder: string, downloads: Downloads, explain = withoutModel): CachedFiles {
  return cachedFiles({
    areIntact: () => isIntact(folder, release.files),
    download: (signal) => download(release, folder, downloads, signal),
    explain,
  });
}

function withoutModel(reason: string): string {
  const remedy = "set ANNALIST_MODEL_DIR to a copy of it in place of any ANNALIST_MODEL, or ANNALIST_EMBEDDER=none";
  return `the embedding model could not be downloaded (${reason}), so recall uses keywords only; ${remedy}`;
}

function poolOf(folder: string, options: Pick<RunnerOptions, "files" | "layers">): LocalModel {
  const withoutRuntime =
    "recall uses keywords only; set ANNALIST_EMBEDDER_URL to an endpoint, or ANNALIST_EMBEDDER=none";
  return modelPool(folder, { ...options, withoutRuntime });
}

async function configured(
  folder: string,
  checksums: Checksums,
  given: ModelSettings,
  files?: CachedFiles,
): Promise<LocalEmbedder> {
  const layers = denseLayersOf(folder);
  const isDefault = Object.values(checksums).some((sha256) => DEFAULT_GRAPHS.has(sha256));
  const settings = sentenceSettingsOf(folder, given, isDefault ? PLAIN.pooling : undefined);
  const model = poolOf(folder, { files, layers });
  const dimensions = layers.at(-1)?.bias.length ?? statedDimensionsOf(folder) ?? (await measure(model, settings));
  const id = idOf(checksums, denseFilesOf(folder).flat(), settings);
  return { ...embedderOf(model, id, dimensions, settings), minSimilarity: given.minSimilarity };
}

/** Each architecture has its own name for the length of its vectors, so the model itself is asked. */
async function measure(model: LocalModel, { pooling }: SentenceSettings): Promise<number> {
  try {
    const [vector] = await model.run({ texts: ["a"], pooling });
    return (vector as Float32Array).length;
  } catch (error) {
    await model.close();
    throw error;
  }
}

function embedderOf(model: LocalModel, id: string, dimensions: number, settings: SentenceSettings): LocalEmbedder {
  const { pooling, queryPrefix, passagePrefix } = settings;
  let isWarm = false;
  return {
    id,
    dimensions,
    batchSize: BATCH_SIZE,
    warmUp() {
      // If this fails, so does the query, which reports it.
      if (!isWarm) model.run({ texts: [], pooling, urgent: true }).catch(() => {});
      isWarm = true;
    },
    embed(texts, purpose) {
      const prefix = purpose === "query" ? queryPrefix : passagePrefix;
      return model.run({ texts: texts.map((text) => prefix + text), pooling, urgent: purpose === "query" });
    },
    close: () => model.close(),
  };
}

/** A model is known by its weights and settings, so it has one index whether it was downloaded or put in a folder. */
function idOf(checksums: Checksums, layerFiles: string[], settings: SentenceSettings): string {
  const weights = [...WEIGHTS, ...layerFiles]
    .flatMap((file) => checksums[file] ?? [])
    .map((sha256) => DEFAULT_GRAPHS.get(sha256) ?? sha256.slice(0, 16));
  const variant = canonical(settings) === canonical(PLAIN) ? [] : [hash("sha256", canonical(settings)).slice(0, 16)];
  return ["onnx", ...weights, ...variant].join(":");
}
