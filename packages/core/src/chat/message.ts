import { z } from "zod";
import { compact, listOf, name } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { content, type Draft, isPromptRole, isToolRole, withTrust } from "../model/memory.ts";
import { time } from "../model/time.ts";
import { contentOf, fieldsOf, isChatMessage, speakerOf, timeOf, wordsIn } from "./chat-shapes.ts";
import { speechIn } from "./markup.ts";

// `observe` takes a turn in Annalist's own form, with `text`, or a message as a model's library has it, with `content`.

const details = content
  .pick({ role: true, speaker: true, tags: true, metadata: true, importance: true, source: true })
  .extend({
    id: name.optional().describe("Identifies the message in its session, so that it is stored once."),
    at: time.optional().describe("When it was said. The default is when it is recorded."),
  });

/** A conversation turn in Annalist's own form. */
export type MessageInput = z.input<typeof details> & { text: string };

/** A message of the OpenAI, Anthropic, Gemini, LangChain or AI SDK library. It may also have the details of a turn, such as `at`. */
export interface ChatMessageInput extends Omit<z.input<typeof details>, "id" | "metadata"> {
  id?: string | number | null;
  createdAt?: unknown;
  timestamp?: unknown;
  content?: unknown;
  parts?: unknown;
  name?: string | null;
  metadata?: unknown;
  tool_calls?: unknown;
  tool_call_id?: unknown;
}

const parts = z.array(z.looseObject({ type: z.string() }));

const fields = details
  .extend({
    id: details.shape.id.meta({ type: ["string", "number", "null"] }),
    // A blank one is passed over before it is checked, so the published schema allows it.
    text: content.shape.text.meta({ pattern: undefined }).optional(),
    content: z
      .union([z.string(), parts], "must be text, null, or a list of parts that each have a type")
      .nullish()
      .describe(
        "Instead of `text`: the content of an OpenAI, Anthropic, LangChain or AI SDK message. Only its text is kept.",
      ),
  })
  .refine(({ text, content }) => (text === undefined) !== (content === undefined), {
    path: ["text"],
    error: "is required, unless `content` is given instead",
  });
type Message = z.output<typeof fields>;

/** Parsing leaves only the words, so that a client sends no image and no limit counts one. */
export const message = z.preprocess(reduce, fields) as z.ZodType<Message, MessageInput | ChatMessageInput>;

export const messages = listOf(message, limits.chatMessages).superRefine((list, context) => {
  const texts = list.flatMap(({ text, content }) =>
    Array.isArray(content) ? content.map((it) => it.text ?? it.content) : (text ?? content),
  );
  if (texts.reduce<number>((sum, text) => sum + String(text).length, 0) <= limits.chatLength) return;
  const message = `together are longer than the limit of ${limits.chatLength} characters`;
  context.addIssue({ code: "too_big", origin: "string", maximum: limits.chatLength, message });
});

function reduce(message: unknown, context: z.RefinementCtx): unknown {
  const given = fieldsOf(message);
  if (!given) return message;
  const { text, id, createdAt, created_at, timestamp, ...rest } = given;
  const known = compact({
    at: timeOf(given),
    ...compact(rest),
    id: typeof id === "number" ? String(id) : id || undefined,
  });
  if (typeof text === "string" && text.trim() === "") return { content: null, ...known };
  if (text !== undefined || !isChatMessage(given)) return compact({ ...known, text });
  const own = Object.entries(known).filter(([field, value]) => field in details.shape && value !== null);
  const { role, speaker } = speakerOf(given);
  try {
    return { speaker, ...Object.fromEntries(own), role, content: contentOf(given) };
  } catch (error) {
    const path = ["content"];
    if (error instanceof RangeError)
      context.addIssue({ code: "too_big", origin: "json", maximum: 0, path, message: "is nested too deeply" });
    else context.addIssue({ code: "custom", path, message: "has a tool's result that is not JSON" });
    return given;
  }
}

/** A text in pieces that Annalist accepts: not too long, valid Unicode, and not blank. */
export function pieces(text: string): string[] {
  const whole = text.toWellFormed();
  const cut: string[] = [];
  for (let from = 0; from < whole.length; ) {
    const piece = whole.slice(from, from + limits.textLength).replace(/[\ud800-\udbff]$/, "");
    if (piece.trim() !== "") cut.push(piece);
    from += piece.length;
  }
  return cut;
}

/** Stands for a message that holds no words, since a memory must have some. */
export const NO_TEXT = "(no text)";

/** The turns that a message comes to: usually one, and none if it has nothing to keep. A tool's may have no text. */
export function turnsOf({ text, content, id, at, ...details }: Message, session: string): Draft[] {
  if (isPromptRole(details.role)) return [];
  const source = id === undefined ? details.source : { reference: id, ...details.source };
  const turn: Draft = compact(Object.assign(details, { source, kind: "episodic", session, validFrom: at } as const));
  const saying = (draft: Draft, words: string): Draft[] => {
    const speech = speechIn(words, draft.role);
    const isAllMarkup = speech !== words && speech.trim() === "";
    const turns = pieces(isAllMarkup && draft.metadata ? NO_TEXT : speech).map((text) => ({ text, ...draft }));
    return (turns.length === 0 && isToolRole(draft.role) ? [draft] : turns).map((it) => withTrust(it));
  };
  const results = Array.isArray(content) ? content.filter(({ type }) => type === "tool_result") : [];
  const ofTool = compact(Object.assign({}, turn, { role: "tool", speaker: undefined }));
  return [
    ...results.flatMap((result) => saying(ofTool, String(result.content))),
    ...saying(turn.role === "function" ? { ...turn, role: "tool" } : turn, text ?? wordsIn(content ?? "")),
  ];
}
