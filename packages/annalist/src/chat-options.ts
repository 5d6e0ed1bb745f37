import { openAiChat } from "@annalist/adapters";
import { AnnalistError, callback, name, operations, parse } from "@annalist/core";
import type { LanguageModel, Ports } from "@annalist/engine";
import { z } from "zod";
import { refuseFields, refuseVariables } from "./unused-settings.ts";
import { httpUrl, secret, variable } from "./variables.ts";

export interface ChatOptions {
  /**
   * The model for extraction and summaries: an OpenAI-compatible endpoint, or your own. The default is what
   * `ANNALIST_CHAT_URL`, `_MODEL` and `_KEY` say, else none.
   */
  chat?: { url: string; model: string; apiKey?: string; timeoutMs?: number } | LanguageModel;
  /** The `instructions` of every extraction that gives none. The default is `ANNALIST_EXTRACTION_INSTRUCTIONS`. */
  extractionInstructions?: string;
}

const { instructions } = operations.extract.input.shape;
const timeoutMs = z.int().min(1).max(3_600_000).optional();
const endpoint = z.strictObject({ url: httpUrl, model: name, apiKey: secret.optional(), timeoutMs });

export const chatOptions = {
  chat: z.object({}).optional(),
  extractionInstructions: instructions,
};

export function chooseChat(given: ChatOptions): Pick<Ports, "chat" | "extractionInstructions"> {
  const chat = modelOf(given.chat ?? chatFromEnvironment());
  if (!chat) {
    const why = "needs a language model; set ANNALIST_CHAT_URL, or the chat option";
    if (given.extractionInstructions) throw new AnnalistError("invalid", `extractionInstructions: ${why}`);
    refuseVariables(["CHAT_MODEL", "CHAT_KEY", "CHAT_TIMEOUT_MS", "EXTRACTION_INSTRUCTIONS"], why);
  }
  return {
    chat,
    extractionInstructions: given.extractionInstructions ?? variable("EXTRACTION_INSTRUCTIONS", instructions),
  };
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
