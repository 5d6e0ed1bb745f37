import type { Release } from "./release.ts";

/** all-MiniLM-L6-v2 (Apache 2.0) with 8-bit weights, pinned by commit and by content. */
export const DEFAULT_MODEL = {
  name: "all-MiniLM-L6-v2-int8",
  path: "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9",
  dimensions: 384,
  bytes: 23_685_047,
  files: {
    "config.json": "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
  },
} satisfies Release & { dimensions: number };

/** The names of that repository's graphs, by their checksums. It has no file that gives their pooling, which is the mean. */
export const DEFAULT_GRAPHS = new Map([
  [DEFAULT_MODEL.files["onnx/model_quantized.onnx"], DEFAULT_MODEL.name],
  ["759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e", "all-MiniLM-L6-v2"],
]);

/** granite-embedding-97m-multilingual-r2 (Apache 2.0), pinned by commit and by content. */
export const MULTILINGUAL_MODEL = {
  name: "granite-embedding-97m-multilingual-r2",
  path: "ibm-granite/granite-embedding-97m-multilingual-r2/resolve/d0638e6c9b1f30388df3fd3187951b547c422883",
  dimensions: 384,
  /** As many pairs of texts pass this as pass 0.2 with the default model. */
  minSimilarity: 0.8,
  bytes: 220_205_316,
  files: {
    "config.json": "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
    "tokenizer_config.json": "6ed69389e30a8ecabfce2f9ebcdf0c908b34056f24d994340f2f216521c057d5",
    "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
    "model.safetensors": "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
  },
} satisfies Release & { dimensions: number; minSimilarity: number };
