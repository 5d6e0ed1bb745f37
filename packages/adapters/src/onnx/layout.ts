// The files of a model, as they lie in a repository on Hugging Face.

import { existsSync } from "node:fs";
import { join } from "node:path";

export const GRAPH = "onnx/model.onnx";

/** Exporters put the weights of a large model beside its graph, under one of these names. */
export const EXTERNAL_WEIGHTS = ["onnx/model.onnx_data", "onnx/model.onnx.data"];

export const REQUIRED_SETTINGS = ["config.json", "tokenizer_config.json", "tokenizer.json"];

/** What sentence-transformers adds, to say how a text becomes one vector. */
export const SENTENCE_SETTINGS = {
  modules: "modules.json",
  pooling: "1_Pooling/config.json",
  prompts: "config_sentence_transformers.json",
};

/** What to do about a model that has no ONNX file, or one that the runtime cannot load. */
export const HOW_TO_EXPORT =
  "export it with `optimum-cli export onnx --opset 18 --model ORG/NAME FOLDER`, move FOLDER/model.onnx* into FOLDER/onnx, and use that folder";

export function checkLayout(folder: string): void {
  const lacking = [...REQUIRED_SETTINGS, GRAPH].filter((file) => !existsSync(join(folder, file)));
  if (lacking.length > 0) throw new Error(`it lacks ${lacking.join(", ")}`);
}
