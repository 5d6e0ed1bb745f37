// The files of a model, as they lie in a repository on Hugging Face.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { AnnalistError, messageOf, parse } from "@annalist/core";
import { z } from "zod";

export const GRAPH = "onnx/model.onnx";
/** The same with 8-bit weights. A folder that has both is run from the first. */
const QUANTISED_GRAPH = "onnx/model_quantized.onnx";

/** Exporters put the weights of a large model beside its graph, under one of these names. */
export const EXTERNAL_WEIGHTS = ["onnx/model.onnx_data", "onnx/model.onnx.data"];

/** A model that has no ONNX file is downloaded as this, and its graph is built beside it. */
export const SAFETENSORS = "model.safetensors";
export const BUILT_GRAPH = "model.annalist.onnx";

export const WEIGHTS = [GRAPH, ...EXTERNAL_WEIGHTS, QUANTISED_GRAPH, SAFETENSORS];

/** Those of `WEIGHTS` that a folder's model is run from. */
export function weightsIn(folder: string): string[] {
  const graph = [GRAPH, QUANTISED_GRAPH, BUILT_GRAPH].find((file) => existsSync(join(folder, file))) ?? GRAPH;
  if (graph === GRAPH) return [GRAPH, ...EXTERNAL_WEIGHTS];
  return [graph === BUILT_GRAPH ? SAFETENSORS : graph];
}

export const TOKENIZER = ["tokenizer_config.json", "tokenizer.json"];

export const REQUIRED_SETTINGS = ["config.json", ...TOKENIZER];

/** What sentence-transformers adds, to say how a text becomes one vector. */
export const SENTENCE_SETTINGS = {
  modules: "modules.json",
  pooling: "1_Pooling/config.json",
  prompts: "config_sentence_transformers.json",
};

/**
 * Unlike `optimum-cli`, this export keeps the files of sentence-transformers, and puts the graph in `onnx`.
 * Version 6 needs a newer `transformers` than its own exporter accepts.
 */
export function howToExport(kind: "SentenceTransformer" | "CrossEncoder" = "SentenceTransformer"): string {
  const model = `${kind}('ORG/NAME', backend='onnx', model_kwargs={'export': True})`;
  const command = `python -c "from sentence_transformers import ${kind}; ${model}.save_pretrained('FOLDER')"`;
  return `export it from its makers' repository with \`pip install "sentence-transformers[onnx]<6"\` and \`${command}\`, and use that folder`;
}

/** The absolute path of a folder that has a model's files. `option` is the setting that named it. */
export function modelFolder(path: string, option: "embedder" | "reranker"): string {
  const folder = resolve(path);
  const lacking = [...REQUIRED_SETTINGS, ...weightsIn(folder).slice(0, 1)].filter(
    (file) => !existsSync(join(folder, file)),
  );
  if (lacking.length === 0) return folder;
  throw new AnnalistError("invalid", `${option}: ${folder} is not a model folder: it lacks ${lacking.join(", ")}`);
}

const modulesFile = z.array(z.object({ type: z.string(), path: z.string().regex(/^\w*$/).default("") }));

/** The steps that a text goes through, in order, each with the folder that holds its files. */
export function modulesOf(folder: string): z.output<typeof modulesFile> {
  const modules = readSettings(folder, SENTENCE_SETTINGS.modules, modulesFile) ?? [];
  return modules.map(({ type, path }) => ({ type: type.replace(/.*\./, ""), path }));
}

/** The two files of each Dense layer. */
export function denseFilesOf(folder: string): [config: string, weights: string][] {
  return modulesOf(folder)
    .filter(({ type }) => type === "Dense")
    .map(({ path }) => [`${path}/config.json`, `${path}/model.safetensors`]);
}

export function readSettings<Schema extends z.ZodType>(
  folder: string,
  file: string,
  schema: Schema,
): z.output<Schema> | undefined {
  if (!existsSync(join(folder, file))) return undefined;
  try {
    return parse(schema, JSON.parse(readFileSync(join(folder, file), "utf8")));
  } catch (cause) {
    throw new Error(`its ${file} cannot be read: ${messageOf(cause)}`, { cause });
  }
}
