import { createHash, hash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { AnnalistError, canonical, messageOf } from "@annalist/core";
import type { Embedder } from "@annalist/engine";
import { DEFAULT_MODEL } from "./default-model.ts";
import { downloadedModel } from "./downloaded-model.ts";
import { checkLayout, EXTERNAL_WEIGHTS, GRAPH } from "./layout.ts";
import { modelPool } from "./model-pool.ts";
import type { LocalModel } from "./model-runner.ts";
import { type Downloads, download, folderOf, type ModelName, pin, type Release } from "./release.ts";
import {
  dimensionsOf,
  PLAIN,
  type SentenceSettings,
  sentenceSettingsOf,
  skippedLayersOf,
} from "./sentence-settings.ts";

const WEIGHTS = [GRAPH, ...EXTERNAL_WEIGHTS];
/** Enough for several texts of each length. */
const BATCH_SIZE = 128;
const PIN_TIMEOUT_MS = 120_000;

export interface LocalEmbedder extends Embedder {
  close(): Promise<void>;
}

/** What can be set for a model that is named or in a folder. */
export type ModelSettings = Partial<SentenceSettings> & Pick<Embedder, "minSimilarity">;

type Warn = (message: string) => void;

/** The default model. Nothing is downloaded until it is first needed. */
export function defaultEmbedder(downloads: Downloads): LocalEmbedder {
  const model = modelOf(DEFAULT_MODEL, join(downloads.cache, DEFAULT_MODEL.name), downloads);
  return embedderOf(model, DEFAULT_MODEL.files, DEFAULT_MODEL.dimensions, PLAIN);
}

/** A model on the hub. Its settings are fetched now, as they name its index, and its weights when first needed. */
export async function namedEmbedder(
  option: ModelName & ModelSettings,
  downloads: Downloads,
  warn: Warn,
): Promise<LocalEmbedder> {
  const folder = folderOf(option, downloads);
  const release = await pin(option, downloads, AbortSignal.timeout(PIN_TIMEOUT_MS)).catch((cause: unknown) => {
    const code = cause instanceof AnnalistError ? cause.code : "unavailable";
    throw new AnnalistError(code, `embedder: cannot download ${option.model}: ${messageOf(cause)}`, { cause });
  });
  try {
    return configured(modelOf(release, folder, downloads), release.files, folder, option, warn);
  } catch (cause) {
    throw new AnnalistError("invalid", `embedder: cannot use ${option.model}: ${messageOf(cause)}`, { cause });
  }
}

/** A sentence model in a folder, laid out as on Hugging Face. */
export async function folderEmbedder(option: { folder: string } & ModelSettings, warn: Warn): Promise<LocalEmbedder> {
  const folder = resolve(option.folder);
  try {
    checkLayout(folder);
    const checksums = await checksumsIn(folder);
    return configured(poolOf(folder, checksums), checksums, folder, option, warn);
  } catch (cause) {
    throw new AnnalistError("invalid", `embedder: ${folder} is not a model folder: ${messageOf(cause)}`, { cause });
  }
}

function modelOf(release: Release, folder: string, downloads: Downloads): LocalModel {
  const remedy = "set ANNALIST_MODEL_DIR to a copy of it, or ANNALIST_EMBEDDER=none";
  return downloadedModel(
    poolOf(folder, release.files),
    (signal) => download(release, folder, downloads, signal),
    (reason) => `the embedding model could not be downloaded (${reason}), so recall uses keywords only; ${remedy}`,
  );
}

/** The default model is known to give the same vectors, bit for bit, in a shared run. A quantised one does not. */
function poolOf(folder: string, checksums: Release["files"]): LocalModel {
  return modelPool(folder, { sharesRuns: checksums[GRAPH] === DEFAULT_MODEL.files[GRAPH] });
}

function configured(
  model: LocalModel,
  checksums: Release["files"],
  folder: string,
  given: ModelSettings,
  warn: Warn,
): LocalEmbedder {
  for (const layer of skippedLayersOf(folder)) {
    warn(`the model in ${folder} has a ${layer} layer, which is not applied, so it may match less well than it should`);
  }
  const embedder = embedderOf(model, checksums, dimensionsOf(folder), sentenceSettingsOf(folder, given));
  return { ...embedder, minSimilarity: given.minSimilarity };
}

function embedderOf(
  model: LocalModel,
  checksums: Release["files"],
  dimensions: number,
  settings: SentenceSettings,
): LocalEmbedder {
  const { pooling, queryPrefix, passagePrefix } = settings;
  return {
    id: idOf(checksums, settings),
    dimensions,
    batchSize: BATCH_SIZE,
    embed(texts, purpose) {
      const prefix = purpose === "query" ? queryPrefix : passagePrefix;
      return model.run({ texts: texts.map((text) => prefix + text), pooling, urgent: purpose === "query" });
    },
    close: () => model.close(),
  };
}

/** A model is known by its weights and settings, so it has one index whether it was downloaded or put in a folder. */
function idOf(checksums: Release["files"], settings: SentenceSettings): string {
  const weights = WEIGHTS.flatMap((file) => checksums[file] ?? []).map((sha256) =>
    sha256 === DEFAULT_MODEL.files[GRAPH] ? DEFAULT_MODEL.name : sha256.slice(0, 16),
  );
  const variant = canonical(settings) === canonical(PLAIN) ? [] : [hash("sha256", canonical(settings)).slice(0, 16)];
  return ["onnx", ...weights, ...variant].join(":");
}

async function checksumsIn(folder: string): Promise<Release["files"]> {
  const checksums: Release["files"] = {};
  for (const file of WEIGHTS.filter((file) => existsSync(join(folder, file)))) {
    const digest = createHash("sha256");
    for await (const chunk of createReadStream(join(folder, file), { highWaterMark: 2 ** 20 })) digest.update(chunk);
    checksums[file] = digest.digest("hex");
  }
  return checksums;
}
