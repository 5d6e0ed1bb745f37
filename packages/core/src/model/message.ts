import { z } from "zod";
import { compact, listOf, name } from "./fields.ts";
import { isPlainObject } from "./json.ts";
import { limits } from "./limits.ts";
import { speechIn } from "./markup.ts";
import { content, type Draft, isPromptRole, isToolRole, withTrust } from "./memory.ts";
import { iso, time } from "./time.ts";

// `observe` takes a turn in Annalist's own form, with `text`, or a message as a model's library has it, with `content`.

const details = content
  .pick({ role: true, speaker: true, tags: true, metadata: true, importance: true, source: true })
  .extend({
    id: name.optional().describe("Identifies the message in its session, so that it is stored once."),
    at: time.optional().describe("When it was said. The default is when it is recorded."),
  });

/** A conversation turn in Annalist's own form. */
export type MessageInput = z.input<typeof details> & { text: string };

/** A message of the OpenAI, Anthropic or AI SDK library. It may also have the details of a turn, such as `at`. */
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

export const messages = listOf(message, limits.chatMessages).superRefine((list, context) => {
  const texts = list.flatMap(({ text, content }) =>
    Array.isArray(content) ? content.map((it) => it.text ?? it.content) : (text ?? content),
  );
  if (texts.reduce<number>((sum, text) => sum + String(text).length, 0) <= limits.chatLength) return;
  const message = `together are longer than the limit of ${limits.chatLength} characters`;
  context.addIssue({ code: "too_big", origin: "string", maximum: limits.chatLength, message });
});

/** A library's message has one of these. An item of OpenAI's Responses API may have only its type. */
const CHAT_FIELDS = ["content", "parts", "tool_calls", "function_call", "type"];
const TIME_FIELDS = ["createdAt", "created_at", "timestamp"];
/** LangChain has the role as the message's type. */
const ROLE_OF_TYPE = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
  ["function", "tool"],
]);
/** The types of the parts and items in which a provider or a library returns what a tool did. */
const TOOL_OUTPUT =
  /tool.result$|^tool-(?!call$|approval)|^dynamic-tool$|_call_output$|^(\w+_search|mcp)_call$|^search_result$/;

function reduce(given: unknown, context: z.RefinementCtx): unknown {
  if (!isPlainObject(given)) return given;
  const { text, id, createdAt, created_at, timestamp, ...rest } = given;
  const stamp = TIME_FIELDS.map((field) => given[field]).find((time) => time !== undefined && time !== null);
  const known = compact({
    ...rest,
    id: typeof id === "number" ? String(id) : id || undefined,
    at: rest.at ?? timeOf(stamp),
  });
  if (typeof text === "string" && text.trim() === "") return { content: null, ...known };
  if (text !== undefined || !CHAT_FIELDS.some((field) => field in given)) return compact({ ...known, text });
  const said = given.content ?? given.parts ?? given.refusal ?? null;
  const own = Object.entries(known).filter(([field, value]) => field in details.shape && value !== null);
  try {
    return {
      speaker: name.safeParse(given.name).data,
      ...Object.fromEntries(own),
      role: roleOf(given),
      content: typeof said === "string" ? wordsIn(said) : (parts.safeParse(said).data?.map(reducePart) ?? said),
    };
  } catch (error) {
    const path = ["content"];
    if (error instanceof RangeError)
      context.addIssue({ code: "too_big", origin: "json", maximum: 0, path, message: "is nested too deeply" });
    else context.addIssue({ code: "custom", path, message: "has a tool's result that is not JSON" });
    return given;
  }
}

/** A number counts seconds or milliseconds since the epoch. Anything else is left for `time` to check. */
function timeOf(stamp: unknown): unknown {
  if (typeof stamp === "string" && !/^\d{9,13}(\.\d+)?$/.test(stamp)) return stamp.replace(/^(\S{10}) (?=\d)/, "$1T");
  const count = typeof stamp === "string" || typeof stamp === "number" ? Number(stamp) : Number.NaN;
  return count >= 0 && count < 1e14 ? iso(count > 1e11 ? count : count * 1_000) : stamp;
}

/** LlamaIndex gives a tool's result the user's role. */
function roleOf({ role, type, options, tool_call_id }: Record<string, unknown>): unknown {
  if (tool_call_id || (isPlainObject(options) && "toolResult" in options)) return "tool";
  return role ?? (TOOL_OUTPUT.test(String(type)) ? "tool" : ROLE_OF_TYPE.get(String(type)));
}

function reducePart(given: z.output<typeof part>): object {
  if (!TOOL_OUTPUT.test(given.type)) return { type: "text", text: wordsIn([given]) };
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

/** Stands for a message that holds no words, since a memory must have some. */
export const NO_TEXT = "(no text)";

/** The turns that a message comes to: usually one, and none if it has nothing to keep. A tool's may have no text. */
export function turnsOf({ text, content, id, at, ...details }: Message, session: string): Draft[] {
  if (isPromptRole(details.role)) return [];
  const source = id === undefined ? details.source : { reference: id, ...details.source };
  const turn: Draft = compact({ ...details, source, kind: "episodic", session, validFrom: at });
  const saying = (draft: Draft, words: string): Draft[] => {
    const speech = speechIn(words, draft.role);
    const isAllMarkup = speech !== words && speech.trim() === "";
    const turns = pieces(isAllMarkup && draft.metadata ? NO_TEXT : speech).map((text) => ({ ...draft, text }));
    return (turns.length === 0 && isToolRole(draft.role) ? [draft] : turns).map((it) => withTrust(it));
  };
  const results = Array.isArray(content) ? content.filter(({ type }) => type === "tool_result") : [];
  const ofTool = compact({ ...turn, role: "tool", speaker: undefined });
  return [
    ...results.flatMap((result) => saying(ofTool, String(result.content))),
    ...saying(turn.role === "function" ? { ...turn, role: "tool" } : turn, text ?? wordsIn(content ?? "")),
  ];
}
