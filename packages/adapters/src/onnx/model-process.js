// The process that runs the model. It is plain JavaScript so that Node starts it as it is, from source or from a build.
// It runs one text at a time, with no padding, so that an output never depends on the other texts of its batch.

import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { join, resolve } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import ort from "onnxruntime-node";

/** @import { Job, Reply } from "./model-runner.ts" */
/** @typedef {{ ids: number[], types: number[] }} Tokens */

/** What sentence-transformers reads of a text with the default model. */
const MAX_TEXT_TOKENS = 256;
/** What a cross-encoder reads of a query and a text together. The query gets half at most. */
const MAX_PAIR_TOKENS = 512;
const MAX_CHARACTERS_PER_TOKEN = 16;
const MAX_IR_VERSION = 9;
/** In protobuf, the tag of a model's first field, `ir_version`. */
const IR_VERSION_TAG = 0x08;

/** How each dimension's values, one for each token, become one. @type {Record<string, (values: number[]) => number>} */
const POOL = {
  mean: (values) => values.reduce((sum, value) => Math.fround(sum + value / values.length), 0),
  cls: (values) => values[0] ?? 0,
  max: (values) => Math.max(...values),
  lasttoken: (values) => values.at(-1) ?? 0,
};

const folder = resolve(process.argv[2] ?? "");

async function load() {
  const json = (/** @type {string} */ file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const tokenizer = new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json"));
  // One thread: the runtime's idle workers spin, which slows a small machine more than they speed up short texts.
  return { tokenizer, session: await openSession(join(folder, "onnx/model.onnx"), { intraOpNumThreads: 1 }) };
}

/**
 * The runtime refuses a newer IR version outright. Those versions add only number types and fields that a sentence
 * model has no use for, so such a file is loaded as version 9. If it does use them, the runtime still refuses it.
 *
 * @param {string} path
 * @param {ort.InferenceSession.SessionOptions} options
 */
function openSession(path, options) {
  const start = Buffer.alloc(2);
  const file = openSync(path, "r");
  readSync(file, start);
  closeSync(file);
  if (start[0] !== IR_VERSION_TAG || start.readUInt8(1) <= MAX_IR_VERSION) {
    return ort.InferenceSession.create(path, options);
  }
  // For a model given as bytes, the runtime seeks external weights in the working directory, and its optimiser cannot.
  process.chdir(join(path, ".."));
  const bytes = readFileSync(path).fill(MAX_IR_VERSION, 1, 2);
  return ort.InferenceSession.create(bytes, { ...options, graphOptimizationLevel: "disabled" });
}

/** @returns {Promise<Float32Array>} */
async function run(/** @type {Job} */ job, /** @type {string} */ text) {
  const { tokenizer, session } = await model;
  const { ids, types } = "query" in job ? encodePair(tokenizer, job.query, text) : encodeText(tokenizer, text);
  /** @type {Record<string, number[]>} */
  const inputs = { input_ids: ids, attention_mask: ids.map(() => 1), token_type_ids: types };
  const feeds = session.inputNames.map((name) => {
    const values = inputs[name];
    if (!values) throw new Error(`it needs the input ${name}, and only ${Object.keys(inputs).join(", ")} are given`);
    return [name, new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length])];
  });
  const outputs = await session.run(Object.fromEntries(feeds));
  const { data, dims } = /** @type {ort.TypedTensor<"float32">} */ (outputs[session.outputNames[0] ?? ""]);
  if ("query" in job) return data;
  if (dims.length !== 3) throw new Error("its first output is not a vector for each token, as an embedder's is");
  const pool = /** @type {(values: number[]) => number} */ (POOL[job.pooling]);
  const width = data.length / ids.length;
  return new Float32Array(width).map((_, at) => pool(ids.map((_, token) => data[token * width + at] ?? 0)));
}

/** @returns {Tokens} */
function encodeText(/** @type {Tokenizer} */ tokenizer, /** @type {string} */ text) {
  const { ids } = tokenizer.encode(text.slice(0, MAX_TEXT_TOKENS * MAX_CHARACTERS_PER_TOKEN));
  return shorten({ ids, types: ids.map(() => 0) }, ids.length, MAX_TEXT_TOKENS);
}

/** @returns {Tokens} */
function encodePair(/** @type {Tokenizer} */ tokenizer, /** @type {string} */ query, /** @type {string} */ text) {
  const [first = "", second] = [query, text].map((part) => part.slice(0, MAX_PAIR_TOKENS * MAX_CHARACTERS_PER_TOKEN));
  const { ids, token_type_ids } = tokenizer.encode(first, { text_pair: second, return_token_type_ids: true });
  const pair = { ids, types: token_type_ids ?? ids.map(() => 0) };
  const tokens = shorten(pair, tokenizer.encode(first).ids.length, MAX_PAIR_TOKENS / 2);
  return shorten(tokens, tokens.ids.length, MAX_PAIR_TOKENS);
}

/** Cuts the first `length` tokens down to `max`. The last of them stays, as it marks the end. @returns {Tokens} */
function shorten(/** @type {Tokens} */ { ids, types }, /** @type {number} */ length, /** @type {number} */ max) {
  const cut = (/** @type {number[]} */ values) => values.toSpliced(max - 1, Math.max(0, length - max));
  return { ids: cut(ids), types: cut(types) };
}

const model = load();
model.catch(() => {});

process.on("message", async (/** @type {{ id: number, job: Job }} */ { id, job }) => {
  /** @type {Reply} */
  const reply = { id, outputs: [] };
  try {
    for (const text of job.texts) reply.outputs.push(await run(job, text));
  } catch (error) {
    reply.error = String(error);
  }
  process.send?.(reply, () => {});
});
process.on("disconnect", () => process.exit());
// Ctrl-C reaches the whole process group. The parent decides when the work is over.
process.on("SIGINT", () => {});
