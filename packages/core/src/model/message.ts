import { z } from "zod";
import { compact, name } from "./fields.ts";
import { isPlainObject } from "./json.ts";
import { limits } from "./limits.ts";
import { content, type Draft } from "./memory.ts";
import { time } from "./time.ts";

// `observe` takes a turn in Annalist's own form, with `text`, or a message as a model's library has it, with `content`.

const details = content
  .pick({ role: true, speaker: true, tags: true, metadata: true, importance: true, source: true })
  .extend({ at: time.optional().describe("When it was said. The default is when it is recorded.") });

/** A conversation turn in Annalist's own form. */
export type MessageInput = z.input<typeof details> & { text: string };

/** A message of the OpenAI, Anthropic or AI SDK library. It may also have the details of a turn, such as `at`. */
export interface ChatMessageInput extends Omit<z.input<typeof details>, "metadata"> {
  content?: unknown;
  parts?: unknown;
  name?: string | null;
  metadata?: unknown;
  tool_calls?: unknown;
  tool_call_id?: unknown;
}

const part = z.looseObject({ type: z.string() });
const parts = z.array(part);

const fields = details
  .extend({
    // A blank one is passed over before it is checked, so the published schema allows it.
    text: content.shape.text.meta({ pattern: undefined }).optional(),
    content: z
      .union([z.string(), parts], "must be text, null, or a list of parts that each have a type")
      .nullish()
      .describe("Instead of `text`: the content of a chat message from a model's SDK. Only its text is kept."),
  })
  .refine(({ text, content }) => (text === undefined) !== (content === undefined), {
    path: ["text"],
    error: "is required, unless `content` is given instead",
  });
type Message = z.output<typeof fields>;

/** Parsing leaves only the words, so that a client sends no image and no limit counts one. */
export const message = z.preprocess(reduce, fields) as z.ZodType<Message, MessageInput | ChatMessageInput>;

/** A library's message has one of these. An item of OpenAI's Responses API may have only its type. */
const CHAT_FIELDS = ["content", "parts", "tool_calls", "function_call", "type"];

function reduce(given: unknown): unknown {
  if (!isPlainObject(given)) return given;
  const { text, ...rest } = given;
  if (typeof text === "string" && text.trim() === "") return { content: null, ...rest };
  if (text !== undefined || !CHAT_FIELDS.some((field) => field in given)) return given;
  const said = given.content ?? given.parts ?? given.refusal ?? null;
  const own = Object.entries(given).filter(([field, value]) => field in details.shape && value !== null);
  return {
    speaker: name.safeParse(given.name).data,
    ...Object.fromEntries(own),
    content: typeof said === "string" ? wordsIn(said) : (parts.safeParse(said).data?.map(reducePart) ?? said),
  };
}

function reducePart(given: z.output<typeof part>): object {
  if (!/^tool[-_]result$/.test(given.type)) return { type: "text", text: wordsIn([given]) };
  // The AI SDK has the result in `output.value`, and Anthropic in `content`.
  const result = (isPlainObject(given.output) ? given.output.value : given.content) ?? "";
  const words = typeof result === "string" ? result : (parts.safeParse(result).data ?? JSON.stringify(result));
  return { type: "tool_result", content: wordsIn(words) };
}

const INLINE_FILE = /\bdata:[\w.+-]{1,64}\/[\w.+-]{1,64};base64,[\w+/=-]*/g;

/** The words in a message's content, which every library gives as text or as a list of typed parts. */
export function wordsIn(content: string | readonly { type: string; text?: unknown; refusal?: unknown }[]): string {
  if (typeof content === "string") return content.replace(INLINE_FILE, "");
  const texts = content.map(({ type, text, refusal }) => (/^((in|out)put_)?text$/.test(type) ? text : refusal));
  return wordsIn(texts.filter((text) => text && typeof text === "string").join("\n"));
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

/** The turns that a message comes to: usually one, and none if it has nothing to keep. */
export function turnsOf({ text, content, at, ...details }: Message, session: string): Draft[] {
  const turn: Draft = compact({ ...details, kind: "episodic", session, validFrom: at });
  if (text !== undefined) return [{ ...turn, text }];
  // A program's prompt is not part of the conversation, and what a tool returns may be anyone's words.
  if (!content || turn.role === "system" || turn.role === "developer") return [];
  const ofTool: Draft = { ...turn, role: "tool", source: { trust: "untrusted", ...turn.source } };
  const results = typeof content === "string" ? [] : content.filter(({ type }) => type === "tool_result");
  const saying = (draft: Draft, words: string): Draft[] => pieces(words).map((text) => ({ ...draft, text }));
  return [
    ...results.flatMap((result) => saying({ ...ofTool, speaker: undefined }, String(result.content))),
    ...saying(turn.role === "tool" || turn.role === "function" ? ofTool : turn, wordsIn(content)),
  ];
}
