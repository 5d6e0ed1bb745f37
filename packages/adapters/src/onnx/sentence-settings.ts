import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, parse } from "@annalist/core";
import { z } from "zod";
import { SENTENCE_SETTINGS } from "./layout.ts";

export const POOLINGS = ["mean", "cls", "max", "lasttoken"] as const;

/** How a text becomes one vector. Together with the weights, it decides every vector. */
export interface SentenceSettings {
  /** How the vectors of the tokens are combined. The default is what the model's files say, else `mean`. */
  pooling: (typeof POOLINGS)[number];
  /** Put before each query, such as `"query: "`. The default is what the model's files say, else nothing. */
  queryPrefix: string;
  /** Put before each stored text, such as `"passage: "`. It has the same default. */
  passagePrefix: string;
}

export const PLAIN: SentenceSettings = { pooling: "mean", queryPrefix: "", passagePrefix: "" };

/** The flags of a pooling file, after `pooling_mode_`. A cosine cannot tell the two means apart. */
const POOLING_FLAGS: Record<string, SentenceSettings["pooling"]> = {
  mean_tokens: "mean",
  mean_sqrt_len_tokens: "mean",
  cls_token: "cls",
  max_tokens: "max",
  lasttoken: "lasttoken",
};

const promptsFile = z.object({
  prompts: z.record(z.string(), z.string().nullable()).default({}),
  default_prompt_name: z.string().nullish(),
});

/** The settings that were given, completed from the model's own files. */
export function sentenceSettingsOf(folder: string, given: Partial<SentenceSettings>): SentenceSettings {
  const { prompts, default_prompt_name } = read(folder, SENTENCE_SETTINGS.prompts, promptsFile) ?? {};
  const prompt = (...names: string[]): string =>
    [...names, default_prompt_name ?? ""].map((name) => prompts?.[name]).find(Boolean) ?? "";
  return {
    pooling: given.pooling ?? poolingOf(folder),
    queryPrefix: given.queryPrefix ?? prompt("query"),
    passagePrefix: given.passagePrefix ?? prompt("document", "passage", "corpus"),
  };
}

export function dimensionsOf(folder: string): number {
  const { hidden_size, dim } = read(folder, "config.json", z.record(z.string(), z.unknown())) ?? {};
  // DistilBERT has its own name for it.
  const size = hidden_size ?? dim;
  if (!Number.isInteger(size)) throw new Error("its config.json has no hidden_size");
  return size as number;
}

/** The layers that sentence-transformers would apply after pooling, and Annalist does not. */
export function skippedLayersOf(folder: string): string[] {
  const modules = read(folder, SENTENCE_SETTINGS.modules, z.array(z.object({ type: z.string() }))) ?? [];
  const layers = modules.map(({ type }) => type.replace(/.*\./, ""));
  return layers.filter((layer) => !["Transformer", "Pooling", "Normalize"].includes(layer));
}

function poolingOf(folder: string): SentenceSettings["pooling"] {
  const file = read(folder, SENTENCE_SETTINGS.pooling, z.record(z.string(), z.unknown()));
  if (!file) return PLAIN.pooling;
  const flags = Object.keys(file).flatMap((key) => (file[key] === true && key.match(/(?<=^pooling_mode_).*/)) || []);
  // Newer files name the mode, and older ones have a flag for each.
  const mode = String(file.pooling_mode ?? flags);
  const pooling = POOLING_FLAGS[mode] ?? POOLINGS.find((name) => name === mode);
  if (pooling) return pooling;
  throw new Error(`its pooling, "${mode}", is not supported; set pooling to one of ${POOLINGS.join(", ")}`);
}

function read<Schema extends z.ZodType>(folder: string, file: string, schema: Schema): z.output<Schema> | undefined {
  if (!existsSync(join(folder, file))) return undefined;
  try {
    return parse(schema, JSON.parse(readFileSync(join(folder, file), "utf8")));
  } catch (cause) {
    throw new Error(`its ${file} cannot be read: ${messageOf(cause)}`, { cause });
  }
}
