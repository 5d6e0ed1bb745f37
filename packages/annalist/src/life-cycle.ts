import { openAiChat } from "@annalist/adapters";
import { AnnalistError, callback, name, operations, parse, type RetentionRule, retentionRules } from "@annalist/core";
import { jobNames, type LanguageModel, type Ports, type Schedule } from "@annalist/engine";
import { z } from "zod";
import { chooseSecrets, type SecretsOption } from "./secret-options.ts";
import { refuseFields, refuseVariables } from "./unused-settings.ts";
import { fileIn, httpUrl, secret, variable } from "./variables.ts";

export interface LifeCycleOptions {
  /**
   * The model for extraction and summaries: an OpenAI-compatible endpoint, or your own. The default is what
   * `ANNALIST_CHAT_URL`, `_MODEL` and `_KEY` say, else none.
   */
  chat?: { url: string; model: string; apiKey?: string; timeoutMs?: number } | LanguageModel;
  /** The `instructions` of every extraction that gives none. The default is `ANNALIST_EXTRACTION_INSTRUCTIONS`. */
  extractionInstructions?: string;
  /**
   * What to do with a memory that holds a secret, or patterns for secrets of your own, or both. The default action is
   * `ANNALIST_SECRETS`, else to refuse it. The default patterns are in the JSON file that `ANNALIST_SECRET_PATTERNS` names.
   */
  secrets?: SecretsOption;
  /** The rules that `retain` applies. The default is the JSON file that `ANNALIST_RETENTION` names, else none. */
  retention?: RetentionRule[];
}

const { instructions } = operations.extract.input.shape;
const timeoutMs = z.int().min(1).max(3_600_000).optional();
const endpoint = z.strictObject({ url: httpUrl, model: name, apiKey: secret.optional(), timeoutMs });

export const lifeCycleOptions = {
  chat: z.object({}).optional(),
  extractionInstructions: instructions,
  secrets: z.unknown().optional(),
  retention: retentionRules.optional(),
};

export function chooseLifeCycle(
  given: LifeCycleOptions,
): Pick<Ports, "chat" | "extractionInstructions" | "secrets" | "retention"> {
  const secrets = chooseSecrets(given.secrets, () => jsonIn("SECRET_PATTERNS"));
  const rules = given.retention ?? jsonIn("RETENTION");
  const chat = modelOf(given.chat ?? chatFromEnvironment());
  if (!chat) {
    const why = "needs a language model; set ANNALIST_CHAT_URL, or the chat option";
    if (given.extractionInstructions) throw new AnnalistError("invalid", `extractionInstructions: ${why}`);
    refuseVariables(["CHAT_MODEL", "CHAT_KEY", "CHAT_TIMEOUT_MS", "EXTRACTION_INSTRUCTIONS"], why);
  }
  return {
    chat,
    extractionInstructions: given.extractionInstructions ?? variable("EXTRACTION_INSTRUCTIONS", instructions),
    secrets,
    retention: parse(retentionRules.optional(), rules, "ANNALIST_RETENTION"),
  };
}

function modelOf(chat: LifeCycleOptions["chat"]): LanguageModel | undefined {
  if (!chat || !("complete" in chat)) return chat && openAiChat(parse(endpoint, chat, "chat"));
  parse(z.object({ id: name, complete: callback() }), chat, "chat");
  refuseFields("chat", chat, "complete", Object.keys(endpoint.shape));
  return chat;
}

function chatFromEnvironment(): LifeCycleOptions["chat"] {
  const url = variable("CHAT_URL", httpUrl.optional());
  if (url === undefined) return undefined;
  return {
    url,
    model: variable("CHAT_MODEL", z.string("must be set when ANNALIST_CHAT_URL is set").pipe(name)),
    apiKey: variable("CHAT_KEY", secret.optional()),
    timeoutMs: variable("CHAT_TIMEOUT_MS", z.coerce.number().optional().pipe(timeoutMs)),
  };
}

function jsonIn(name: string): unknown {
  const bytes = fileIn(name);
  try {
    return bytes && JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new AnnalistError("invalid", `ANNALIST_${name}: the file must be JSON in UTF-8: ${(error as Error).message}`);
  }
}

const jobs = z
  .string()
  .transform((list) => (list === "none" ? [] : list.split(/\s*,\s*/)))
  .pipe(z.array(z.enum(jobNames)))
  .optional();

/** Which jobs run in the background, and how often. */
export function chooseSchedule({ chat, retention }: Pick<Ports, "chat" | "retention">): Schedule {
  const seconds = variable("JOBS_EVERY", z.coerce.number().min(0.1).max(86_400).default(60));
  const named = variable("JOBS", jobs);
  const lacking = {
    extract: !chat && "ANNALIST_CHAT_URL",
    compress: false,
    retain: !retention && "ANNALIST_RETENTION",
  };
  const idle = named?.find((job) => lacking[job]);
  if (idle) throw new AnnalistError("invalid", `ANNALIST_JOBS: ${idle} cannot run unless ${lacking[idle]} is set`);
  return { jobs: named ?? jobNames, everyMs: 1_000 * seconds };
}
