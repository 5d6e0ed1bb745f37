// The process that runs the model. It is plain JavaScript so that Node starts it as it is, from source or from a build.
// Each text has a run of its own, since in a shared run of a quantised model its output would depend on the others.

import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Tokenizer } from "@huggingface/tokenizers";
import { loadRuntime } from "./runtime.js";

/** @import { InferenceSession, TypedTensor } from "onnxruntime-common" */
/** @import { DenseLayer } from "./dense-layers.ts" */
/** @import { Job, Reply, Request, Setup } from "./messages.ts" */
/** @typedef {{ ids: number[], types: number[] }} Tokens */
/** @typedef {Tokens & { job: Job, done(output: Float32Array): void, fail(error: unknown): void }} Task */

/** What sentence-transformers reads of a text with the default model. */
const MAX_TEXT_TOKENS = 256;
/** What a cross-encoder reads of a query and a text together. The query gets half at most. */
const MAX_PAIR_TOKENS = 512;
const MAX_CHARACTERS_PER_TOKEN = 16;
const MAX_IR_VERSION = 9;
/** In protobuf, the tag of a model's first field, `ir_version`. */
const IR_VERSION_TAG = 0x08;
/** RoBERTa and its descendants count positions from just after the padding token's id. All others count from 0. */
const COUNTS_AFTER_PADDING = /roberta|camembert|mpnet|longformer/;

/**
 * How a dimension takes in the value of one more token, of `count`.
 * @type {Record<string, (pooled: number, value: number, token: number, count: number) => number>}
 */
const POOL = {
  mean: (pooled, value, _, count) => pooled + value / count,
  cls: (pooled, value, token) => (token === 0 ? value : pooled),
  max: (pooled, value, token) => (token === 0 ? value : Math.max(pooled, value)),
  lasttoken: (_, value) => value,
};

const folder = resolve(process.argv[2] ?? "");
/** As in layout.ts. */
const GRAPHS = ["onnx/model.onnx", "onnx/model_quantized.onnx", "model.annalist.onnx"];
const runtime = loadRuntime();
runtime.catch(() => {});
/** @type {Setup} */
let setup = {};
/** It is not loaded at once, as its files may not be there yet. @type {ReturnType<typeof load>} */
let model;

async function load() {
  const json = (/** @type {string} */ file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const tokenizer = new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json"));
  const { model_type = "", pad_token_id = 1 } = json("config.json");
  const firstPosition = COUNTS_AFTER_PADDING.test(model_type) ? pad_token_id + 1 : 0;
  const graphs = GRAPHS.map((file) => join(folder, file));
  // One thread: the runtime's idle workers spin, which slows a small machine more than they speed up short texts.
  return {
    tokenizer,
    firstPosition,
    session: await openSession(graphs.find(existsSync) ?? graphs[0] ?? "", { intraOpNumThreads: 1 }),
  };
}

/**
 * The runtime refuses a newer IR version outright. Those versions add only number types and fields that a sentence
 * model has no use for, so such a file is loaded as version 9. If it does use them, the runtime still refuses it.
 *
 * @param {string} path
 * @param {InferenceSession.SessionOptions} options
 */
async function openSession(path, options) {
  const ort = await runtime;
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

/** A text's embedding, or its logits. @returns {Promise<Float32Array>} */
async function run(/** @type {Task} */ { ids, types, job }) {
  const ort = await runtime;
  const { session, firstPosition } = await model;
  /** @type {Record<string, number[]>} */
  const inputs = {
    input_ids: ids,
    attention_mask: ids.map(() => 1),
    token_type_ids: types,
    position_ids: ids.map((_, index) => firstPosition + index),
  };
  const feeds = session.inputNames.map((name) => {
    const values = inputs[name];
    if (!values) throw new Error(`it needs the input ${name}, and only ${Object.keys(inputs).join(", ")} are given`);
    return [name, new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length])];
  });
  const outputs = await session.run(Object.fromEntries(feeds));
  const { data, dims } = /** @type {TypedTensor<"float32">} */ (outputs[session.outputNames[0] ?? ""]);
  if ("query" in job) return data;
  if (dims.length !== 3) throw new Error("its first output is not a vector for each token, as an embedder's is");
  return (setup.layers ?? []).reduce(projected, pooled(data, ids.length, job.pooling));
}

function pooled(/** @type {Float32Array} */ values, /** @type {number} */ count, /** @type {string} */ pooling) {
  const pool = /** @type {(typeof POOL)[string]} */ (POOL[pooling]);
  const vector = new Float32Array(values.length / count);
  for (let token = 0, at = 0; token < count; token++) {
    for (let i = 0; i < vector.length; i++) vector[i] = pool(vector[i] ?? 0, values[at++] ?? 0, token, count);
  }
  return vector;
}

/** @returns {Float32Array} */
function projected(/** @type {Float32Array} */ vector, /** @type {DenseLayer} */ { weight, bias, tanh }) {
  if (weight.length !== bias.length * vector.length) throw new Error("its Dense layer does not fit its vectors");
  return bias.map((sum, row) => {
    for (let i = 0, at = row * vector.length; i < vector.length; i++) sum += (weight[at++] ?? 0) * (vector[i] ?? 0);
    return tanh ? Math.tanh(sum) : sum;
  });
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

/** @type {Task[]} */
const urgent = [];
/** @type {Task[]} */
const others = [];
let working = false;

/** Between runs it takes in the messages that have come. */
async function work() {
  for (working = true; urgent.length + others.length > 0; await yieldToEventLoop()) {
    const task = /** @type {Task} */ (urgent.shift() ?? others.shift());
    await run(task).then(task.done, task.fail);
  }
  working = false;
}

/** @returns {Promise<Float32Array[]>} */
async function answer(/** @type {Request} */ request) {
  if ("setup" in request) {
    setup = request.setup;
    return runtime.then(() => []);
  }
  model ??= load();
  const { tokenizer } = await model;
  if ("load" in request) return [];
  const { job } = request;
  const encoded = job.texts.map((text) =>
    "query" in job ? encodePair(tokenizer, job.query, text) : encodeText(tokenizer, text),
  );
  const waiting = job.urgent ? urgent : others;
  const outputs = encoded.map((tokens) => new Promise((done, fail) => waiting.push({ ...tokens, job, done, fail })));
  if (!working) void work();
  return Promise.all(outputs);
}

process.on("message", async (/** @type {{ id: number } & Request} */ request) => {
  /** @type {Reply} */
  const reply = { id: request.id, outputs: [] };
  try {
    reply.outputs = await answer(request);
  } catch (error) {
    reply.error = (error instanceof Error && error.message) || String(error);
  }
  process.send?.(reply, () => {});
});
process.on("disconnect", () => process.exit());
// Ctrl-C reaches the whole process group. The parent decides when the work is over.
process.on("SIGINT", () => {});
