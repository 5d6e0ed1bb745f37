import { hash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import { AnnalistError, limits, type Snapshot, snapshot } from "@annalist/core";
import { z } from "zod";
import type { ChatMessage, LanguageModel } from "../../../kernel/index.ts";
import { refusalIn } from "../../chat/refusal.ts";

// A model need not answer the same twice. So a dry run hands its caller the model's answers, and the run that adopts
// them reads the same turns with those in place of the model. The store keeps nothing in between.

const answer = z.union([z.string(), z.object({ failed: z.enum(["refused", "invalid"]) })]);
const saved = z.object({ asOf: snapshot, model: z.string(), answers: z.record(z.string(), answer) });

/** The same model, whose answers `save` gives as one text. */
export function recorded(chat: LanguageModel): { chat: LanguageModel; save(asOf: Snapshot): string } {
  const answers: z.output<typeof saved>["answers"] = {};
  async function complete(...[messages, options]: Parameters<LanguageModel["complete"]>): Promise<string> {
    try {
      const reply = await chat.complete(messages, options);
      answers[keyOf(messages)] = reply;
      return reply;
    } catch (error) {
      answers[keyOf(messages)] = { failed: refusalIn(error, messages) === undefined ? "invalid" : "refused" };
      throw error;
    }
  }
  return {
    chat: { id: chat.id, complete },
    save: (asOf) => deflateSync(JSON.stringify({ asOf, model: chat.id, answers })).toString("base64url"),
  };
}

/** A model that gives a dry run's answers, and the point that it read. */
export function playedBack(text: string): { chat: LanguageModel; asOf: Snapshot } {
  const { asOf, model, answers } = opened(text);
  async function complete(messages: ChatMessage[]): Promise<string> {
    const given = answers[keyOf(messages)];
    if (typeof given === "string") return given;
    if (given) throw new AnnalistError(given.failed, "the model gave no answer in the dry run");
    throw new AnnalistError("conflict", "the dry run had other options, or something has been erased since");
  }
  return { chat: { id: model, complete }, asOf };
}

function opened(text: string): z.output<typeof saved> {
  try {
    const json = inflateSync(Buffer.from(text, "base64url"), { maxOutputLength: limits.answerBytes });
    return saved.parse(JSON.parse(json.toString()));
  } catch (cause) {
    throw new AnnalistError("invalid", "answers: must be those of a dry run", { cause });
  }
}

function keyOf(messages: ChatMessage[]): string {
  return hash("sha256", JSON.stringify(messages), "base64url").slice(0, 22);
}
