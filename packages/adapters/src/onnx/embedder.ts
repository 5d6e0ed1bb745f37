import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Embedder } from "@annalist/engine";
import { z } from "zod";
import { DEFAULT_MODEL, type Download, downloadDefaultModel } from "./default-model.ts";
import { ModelRunner } from "./model-runner.ts";

const WEIGHTS = "onnx/model.onnx";
const RETRY_MS = 5 * 60_000;

export interface LocalEmbedder extends Embedder {
  close(): Promise<void>;
}

/** A model is known by its weights, so the same one shares an index whether it was downloaded or put in a folder. */
function idOf(sha256: string): string {
  return `onnx:${sha256 === DEFAULT_MODEL.files[WEIGHTS] ? DEFAULT_MODEL.name : sha256.slice(0, 16)}`;
}

/** The default model. It is downloaded into `cache` when it is first needed, and not before. */
export function defaultEmbedder({
  cache,
  ...download
}: { cache: string } & Pick<Download, "hub" | "progress">): LocalEmbedder {
  const folder = join(cache, DEFAULT_MODEL.name);
  const runner = new ModelRunner(folder, join(folder, WEIGHTS));
  const closing = new AbortController();
  let ready: Promise<void> | undefined;

  const fail = (cause: Error): never => {
    setTimeout(() => {
      ready = undefined;
    }, RETRY_MS).unref();
    const found = `the embedding model could not be downloaded from ${download.hub} (${messageOf(cause.cause ?? cause)})`;
    const remedy = "set ANNALIST_MODEL_DIR to a copy of it, or ANNALIST_EMBEDDER=none";
    throw new AnnalistError("unavailable", `${found}, so recall uses keywords only; ${remedy}`, { cause });
  };
  return {
    id: idOf(DEFAULT_MODEL.files[WEIGHTS]),
    dimensions: DEFAULT_MODEL.dimensions,
    async embed(texts) {
      ready ??= downloadDefaultModel({ ...download, folder, signal: closing.signal }).catch(fail);
      await ready;
      closing.signal.throwIfAborted();
      return runner.embed(texts);
    },
    async close() {
      closing.abort();
      runner.close();
      await Promise.allSettled([ready]);
    },
  };
}

/** A mean-pooled sentence model in a folder, laid out as on Hugging Face. */
export async function folderEmbedder(path: string): Promise<LocalEmbedder> {
  const folder = resolve(path);
  try {
    const lacking = Object.keys(DEFAULT_MODEL.files).filter((file) => !existsSync(join(folder, file)));
    if (lacking.length > 0) throw new Error(`it lacks ${lacking.join(", ")}`);
    const config = z
      .object({ hidden_size: z.int() })
      .parse(JSON.parse(await readFile(join(folder, "config.json"), "utf8")));
    const runner = new ModelRunner(folder, join(folder, WEIGHTS));
    return {
      id: idOf(hash("sha256", await readFile(join(folder, WEIGHTS)))),
      dimensions: config.hidden_size,
      embed: (texts) => runner.embed(texts),
      close: async () => runner.close(),
    };
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? "its config.json has no hidden_size" : messageOf(cause);
    throw new AnnalistError("invalid", `embedder: ${folder} is not a model folder: ${reason}`, { cause });
  }
}
