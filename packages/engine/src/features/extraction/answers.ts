import { inRuns, passagesOf } from "@annalist/core";
import type { LanguageModel } from "../../kernel/index.ts";
import { ask, BadReply, ModelFailure, Refusal, spokenIn } from "../chat/ask-model.ts";
import { extractionPrompt, TURN_LENGTH } from "./prompt.ts";
import { operationsIn, replySchemaFor } from "./reply.ts";
import { named, type Shown } from "./shown.ts";

// Getting the model's answer about all of a turn, and finding out whether a failure is that turn's fault.

export interface Asker {
  context: { closing: AbortSignal };
  chat: LanguageModel;
  instructions?: string;
}

/** An operation, and what the model was looking at when it gave it. */
export interface Answer {
  operation: unknown;
  shown: Shown;
}

export interface Answers {
  answers: Answer[];
  /** Why the model would not read a lone turn, or a part of it. */
  refusal?: string;
}

/** A turn that is too long for one request is shown in parts, each with what `show` gives for its words. */
export async function answersTo(
  asker: Asker,
  turns: Shown["turns"],
  show: (words: string) => Promise<Shown>,
): Promise<Answers> {
  const whole = [...turns.values()].map(spokenIn).join("\n");
  if (turns.size > 1) return { answers: await askAbout(asker, await show(whole)) };

  const result: Answers = { answers: [] };
  const parts = whole.length > TURN_LENGTH ? partsOf(whole) : [whole];
  for (const [index, text] of parts.entries()) {
    const part = { text, before: parts[index - 1] };
    const shown = { ...(await show(text)), part };
    try {
      // What came with the turn may be what was refused.
      const alone = { ...named([], [], []), turns, part };
      const answers = await askAbout(asker, shown).catch((error) =>
        error instanceof Refusal ? askAbout(asker, alone) : Promise.reject(error),
      );
      result.answers.push(...answers);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      result.refusal = error.message;
    }
  }
  return result;
}

function partsOf(text: string): string[] {
  const runs = inRuns(passagesOf(text), TURN_LENGTH, (passage) => passage.text.length);
  return [...runs].map((passages) => passages.map((passage) => passage.text).join(""));
}

/** Whether a failure may be the fault of one of the turns that were shown, so that halving them finds it. */
export function blamesTurns(error: unknown): error is Refusal | BadReply {
  return error instanceof Refusal || error instanceof BadReply;
}

/** It blames the turns only if the model copes with a request that has none. One that is set up wrongly fails at everything. */
async function askAbout({ context, chat, instructions }: Asker, shown: Shown): Promise<Answer[]> {
  const options = { schema: replySchemaFor(shown), signal: context.closing };
  const operationsFor = async (shown: Shown): Promise<unknown[]> =>
    operationsIn(await ask(chat, extractionPrompt(shown, instructions), options));
  try {
    return (await operationsFor(shown)).map((operation) => ({ operation, shown }));
  } catch (error) {
    if (!blamesTurns(error)) throw error;
    await operationsFor(named([], [], [])).catch((failure: Error) => {
      throw new ModelFailure(failure.message, { cause: failure.cause });
    });
    throw error;
  }
}
