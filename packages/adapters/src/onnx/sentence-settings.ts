import { z } from "zod";
import { howToExport, readSettings, SENTENCE_SETTINGS } from "./layout.ts";

export const POOLINGS = ["mean", "cls", "max", "lasttoken"] as const;

/** How a text becomes one vector. Together with the weights, it decides every vector. */
export interface SentenceSettings {
  /** How the vectors of the tokens are combined. The default is what the model's files say. */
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

const anyFile = z.record(z.string(), z.unknown());

/** The settings that were given, completed from the model's own files. `known` stands in for a pooling file. */
export function sentenceSettingsOf(
  folder: string,
  given: Partial<SentenceSettings>,
  known?: SentenceSettings["pooling"],
): SentenceSettings {
  const { prompts, default_prompt_name } = readSettings(folder, SENTENCE_SETTINGS.prompts, promptsFile) ?? {};
  const prompt = (...names: string[]): string =>
    [...names, default_prompt_name ?? ""].map((name) => prompts?.[name]).find(Boolean) ?? "";
  const queryPrefix = given.queryPrefix ?? prompt("query");
  const passagePrefix = given.passagePrefix ?? prompt("document", "passage", "corpus");
  return {
    pooling: given.pooling ?? poolingOf(folder, Boolean(queryPrefix || passagePrefix), known),
    queryPrefix,
    passagePrefix,
  };
}

/** The length of a token's vector, if the files state it. */
export function statedDimensionsOf(folder: string): number | undefined {
  const pooling = readSettings(folder, SENTENCE_SETTINGS.pooling, anyFile);
  const config = readSettings(folder, "config.json", anyFile);
  const sizes = [config?.hidden_size, pooling?.embedding_dimension, pooling?.word_embedding_dimension];
  return sizes.find(Number.isInteger) as number | undefined;
}

function poolingOf(
  folder: string,
  prefixed: boolean,
  known?: SentenceSettings["pooling"],
): SentenceSettings["pooling"] {
  const remedy = `set pooling (ANNALIST_MODEL_POOLING) to one of ${POOLINGS.join(", ")}`;
  const file = readSettings(folder, SENTENCE_SETTINGS.pooling, anyFile);
  if (!file) {
    if (known) return known;
    const cause = `it has no ${SENTENCE_SETTINGS.pooling} to say how it pools`;
    throw new Error(
      `${cause}; ${remedy}, and any queryPrefix and passagePrefix, as its model card says, or ${howToExport()}`,
    );
  }
  if (prefixed && file.include_prompt === false) {
    throw new Error(`its pooling leaves the prefix out, which is not supported; to pool the prefix too, ${remedy}`);
  }
  const flags = Object.keys(file).flatMap((key) => (file[key] === true && key.match(/(?<=^pooling_mode_).*/)) || []);
  // Newer files name the mode, and older ones have a flag for each.
  const mode = String(file.pooling_mode ?? flags);
  const pooling = POOLING_FLAGS[mode] ?? POOLINGS.find((name) => name === mode);
  if (pooling) return pooling;
  throw new Error(`its pooling, "${mode}", is not supported; ${remedy}`);
}
