// The process that runs the model. It is plain JavaScript so that Node starts it as it is, from source or from a build.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import ort from "onnxruntime-node";

/** What sentence-transformers reads of a text with these models. Keywords cover the rest. */
const MAX_TOKENS = 256;
const MAX_CHARACTERS = MAX_TOKENS * 16;

const [folder = "", weights = ""] = process.argv.slice(2);

/** @returns {Promise<(text: string) => Promise<Float32Array>>} */
async function load() {
  const json = (/** @type {string} */ file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const tokenizer = new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json"));
  // One thread: the runtime's idle workers spin, which slows a small machine more than they speed up short texts.
  const session = await ort.InferenceSession.create(weights, { intraOpNumThreads: 1 });

  // One text a run, with no padding, so that a vector never depends on the other texts of its batch.
  return async (text) => {
    const { ids } = tokenizer.encode(text.slice(0, MAX_CHARACTERS));
    ids.splice(MAX_TOKENS - 1, Math.max(0, ids.length - MAX_TOKENS));
    /** @type {Record<string, number[]>} */
    const inputs = { input_ids: ids, attention_mask: ids.map(() => 1), token_type_ids: ids.map(() => 0) };
    const feeds = session.inputNames.map((name) => [
      name,
      new ort.Tensor("int64", BigInt64Array.from(inputs[name] ?? [], BigInt), [1, ids.length]),
    ]);
    const [output] = Object.values(await session.run(Object.fromEntries(feeds)));
    const states = /** @type {Float32Array} */ (output?.data);
    const mean = new Float32Array(states.length / ids.length);
    for (let i = 0; i < states.length; i++) {
      mean[i % mean.length] = (mean[i % mean.length] ?? 0) + (states[i] ?? 0) / ids.length;
    }
    return mean;
  };
}

const model = load();
model.catch(() => {});

process.on("message", async (/** @type {{ id: number, texts: string[] }} */ { id, texts }) => {
  /** @type {{ id: number, vectors: Float32Array[], error?: string }} */
  const reply = { id, vectors: [] };
  try {
    for (const text of texts) reply.vectors.push(await (await model)(text));
  } catch (error) {
    reply.error = String(error);
  }
  process.send?.(reply, () => {});
});
process.on("disconnect", () => process.exit());
// Ctrl-C reaches the whole process group. The parent decides when the work is over.
process.on("SIGINT", () => {});
