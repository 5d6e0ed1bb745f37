import { hash } from "node:crypto";
import type { Embedder } from "@annalist/engine";

/** A stand-in for a model: texts are similar when they share runs of three letters. */
export function trigramEmbedder(id = "trigrams", dimensions = 70): Embedder {
  const embedOne = (text: string) => {
    const vector = new Float32Array(dimensions);
    for (let i = 0; i + 3 <= text.length; i++) {
      const digest = hash("md5", id + text.slice(i, i + 3).toLowerCase(), "buffer");
      vector[digest.readUInt16LE(0) % dimensions] += digest[2] % 2 ? 1 : -1;
    }
    return vector;
  };
  return { id, dimensions, embed: async (texts) => texts.map(embedOne) };
}
