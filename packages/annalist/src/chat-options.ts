import { openAiChat } from "@annalist/adapters";
import { AnnalistError, callback, name, operations, parse, spaceName } from "@annalist/core";
import type { LanguageModel, Ports } from "@annalist/engine";
import { z } from "zod";
import { refuseFields, refuseVariables } from "./unused-settings.ts";
import { httpUrl, jsonIn, secret, variable } from "./variables.ts";

export interface ChatOptions {
  /**
   * The language model for extraction and summaries: `{ url, model, apiKey, timeoutMs }`, or your own `{ id,
   * complete(messages, { schema, signal }) }`. The default is none, unless `ANNALIST_CHAT_URL` is set.
   */
  chat?: { url: string; model: string; apiKey?: string; timeoutMs?: number } | LanguageModel;
  /**
   * The `instructions` of every extraction that gives none: one text, or texts by prefix, where the longest prefix wins
   * and `""` covers all. The default is `ANNALIST_EXTRACTION_INSTRUCTIONS`, with the JSON file that
   * `ANNALIST_EXTRACTION_INSTRUCTIONS_BY_PREFIX` names.
   */
  extractionInstructions?: string | Record<string, string>;
  /** The `replaces` of every extraction that gives none. The default is `ANNALIST_EXTRACTION_REPLACES`. */
  extractionReplaces?: Ports["extractionReplaces"];
}

const { instructions, replaces } = operations.extract.input.shape;
const prefix = z.string().refine((it) => it === "" || spaceName.safeParse(it).success);
const byPrefix = z
  .record(prefix, instructions.unwrap(), {
    error: ({ code }) => (code === "invalid_key" ? 'is not a prefix of spaces, such as "acme:user"' : undefined),
  })
  .optional();
const timeoutMs = z.int().min(1).max(3_600_000).optional();
const endpoint = z.strictObject({ url: httpUrl, model: name, apiKey: secret.optional(), timeoutMs });

export const chatOptions = {
  chat: z.object({}).optional(),
  extractionInstructions: z.preprocess((it) => (typeof it === "string" ? { "": it } : it), byPrefix),
  extractionReplaces: replaces,
};

export function chooseChat(given: ChatOptions): Pick<Ports, "chat" | "extractionInstructions" | "extractionReplaces"> {
  const chat = modelOf(given.chat ?? chatFromEnvironment());
  if (!chat) {
    const why = "needs a language model; set ANNALIST_CHAT_URL, or the chat option";
    if (given.extractionInstructions) throw new AnnalistError("invalid", `extractionInstructions: ${why}`);
    if (given.extractionReplaces) throw new AnnalistError("invalid", `extractionReplaces: ${why}`);
    refuseVariables(
      [
        "CHAT_MODEL",
        "CHAT_KEY",
        "CHAT_TIMEOUT_MS",
        "EXTRACTION_INSTRUCTIONS",
        "EXTRACTION_INSTRUCTIONS_BY_PREFIX",
        "EXTRACTION_REPLACES",
      ],
      why,
    );
  }
  return {
    chat,
    extractionInstructions:
      chatOptions.extractionInstructions.parse(given.extractionInstructions) ?? instructionsFromEnvironment(),
    extractionReplaces: given.extractionReplaces ?? variable("EXTRACTION_REPLACES", replaces),
  };
}

function instructionsFromEnvironment(): Record<string, string> {
  const forAll = variable("EXTRACTION_INSTRUCTIONS", instructions);
  const inFile = jsonIn("EXTRACTION_INSTRUCTIONS_BY_PREFIX");
  return { ...(forAll && { "": forAll }), ...parse(byPrefix, inFile, "ANNALIST_EXTRACTION_INSTRUCTIONS_BY_PREFIX") };
}

function modelOf(chat: ChatOptions["chat"]): LanguageModel | undefined {
  if (!chat || !("complete" in chat)) return chat && openAiChat(parse(endpoint, chat, "chat"));
  parse(z.object({ id: name, complete: callback() }), chat, "chat");
  refuseFields("chat", chat, "complete", Object.keys(endpoint.shape));
  return chat;
}

function chatFromEnvironment(): ChatOptions["chat"] {
  const url = variable("CHAT_URL", httpUrl.optional());
  if (url === undefined) return undefined;
  return {
    url,
    model: variable("CHAT_MODEL", z.string("must be set when ANNALIST_CHAT_URL is set").pipe(name)),
    apiKey: variable("CHAT_KEY", secret.optional()),
    timeoutMs: variable("CHAT_TIMEOUT_MS", z.coerce.number().optional().pipe(timeoutMs)),
  };
}
