import { z } from "zod";
import { name } from "../model/fields.ts";
import { isPlainObject } from "../model/json.ts";
import { iso } from "../model/time.ts";

// Where each model's library keeps a message's role, time and words.

type Fields = Record<string, unknown>;

/** A part of a message, reduced to its words. */
type Part = { type: "text"; text: string } | { type: "tool_result"; content: string };

/** LangChain has the role as the message's type. */
export const ROLE_OF_TYPE: ReadonlyMap<string, string> = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
  ["function", "tool"],
]);

/** The types of the parts and items in which a provider or a library returns what a tool did. */
const TOOL_OUTPUT =
  /tool.?result$|^tool-(?!call$|approval)|^dynamic-tool$|_call_(output|result)$|^(\w+_search|mcp)_call$|^search_result$|^function_?response$/i;
/** Gemini's and Bedrock's parts have no type, but one field that is named for it. */
const PART_NAME =
  /^(text|image|video|document|(inline|file)_?data|function_?(call|response)|tool(use|result)|reasoningcontent)$/i;

/** A message's own fields. LangChain has them in an instance, and wraps them when it saves one. */
export function fieldsOf(given: unknown): Fields | undefined {
  if (!isPlainObject(given)) return given instanceof Object && "content" in given ? { ...given } : undefined;
  const { type, data, kwargs, id } = given;
  if (type === "constructor" && isPlainObject(kwargs)) {
    return { ...kwargs, type: /(\w+?)Message(Chunk)?$/.exec(String(id))?.[1]?.toLowerCase() };
  }
  return type && isPlainObject(data) && "content" in data ? { ...data, type } : given;
}

/** Whether it is a library's message. An item of OpenAI's Responses API may have only its type. */
export function isChatMessage(given: Fields): boolean {
  return ["content", "parts", "tool_calls", "function_call", "type"].some((field) => field in given);
}

/** A number counts seconds or milliseconds since the epoch. Anything else is left for the schema to check. */
export function timeOf({ createdAt, created_at, timestamp }: Fields): unknown {
  const stamp = createdAt ?? created_at ?? timestamp ?? undefined;
  if (typeof stamp === "string" && !/^\d{9,13}(\.\d+)?$/.test(stamp)) return stamp.replace(/^(\S{10}) (?=\d)/, "$1T");
  const count = typeof stamp === "string" || typeof stamp === "number" ? Number(stamp) : Number.NaN;
  return count >= 0 && count < 1e14 ? iso(count > 1e11 ? count : count * 1_000) : stamp;
}

/** LlamaIndex gives a tool's result the user's role. */
export function speakerOf({ role, type, options, tool_call_id, ...given }: Fields): Fields {
  const isResult = tool_call_id || (isPlainObject(options) && "toolResult" in options);
  const ofType = TOOL_OUTPUT.test(String(type)) ? "tool" : ROLE_OF_TYPE.get(String(type));
  return {
    role: isResult ? "tool" : (role ?? ofType),
    speaker: given.name ? name.safeParse(given.name).data : undefined,
  };
}

/** A message's words and its tools' results. Content of no known shape is left for the schema to refuse. */
export function contentOf(given: Fields): unknown {
  if (!given.role && TOOL_OUTPUT.test(String(given.type))) return resultIn(given);
  const transcript = isPlainObject(given.audio) ? given.audio.transcript : undefined;
  const content = reduced(given.content ?? given.parts ?? given.refusal ?? transcript ?? null);
  if (typeof content !== "string" || (!given.parts && !given.annotations)) return content;
  // Beside plain content, the AI SDK has its tools in `parts`, and OpenAI has the pages that it read in `annotations`.
  const results = [reduced(given.parts)].flat().filter((it) => isPlainObject(it) && it.type === "tool_result");
  if (listed(given.annotations).some(({ type }) => type === "url_citation")) results.push(toolResult(""));
  return results.length > 0 ? [...results, { type: "text", text: content }] : content;
}

const typedParts = z.array(z.preprocess(typed, z.looseObject({ type: z.string() })));

function listed(given: unknown): z.output<typeof typedParts> {
  return typedParts.safeParse(given).data ?? [];
}

function typed(part: unknown): unknown {
  if (typeof part === "string") return { type: "text", text: part };
  if (!isPlainObject(part) || part.type) return part;
  const type = Object.keys(part).find((field) => PART_NAME.test(field) && part[field] !== null);
  const body = type && part[type];
  return { ...(isPlainObject(body) ? body : part), type: part.thought ? "reasoning" : type };
}

function reduced(content: unknown): unknown {
  if (typeof content === "string") return wordsIn(content);
  const reduce = (part: Fields & { type: string }): Part =>
    TOOL_OUTPUT.test(part.type) ? toolResult(resultIn(part)) : { type: "text", text: wordsIn([part]) };
  return typedParts.safeParse(content).data?.map(reduce) ?? content;
}

function toolResult(content: string): Part {
  return { type: "tool_result", content };
}

function resultIn({ output, content, response, result, toolInvocation }: Fields): string {
  if (isPlainObject(toolInvocation)) return resultIn(toolInvocation);
  const isWrapped =
    isPlainObject(output) && /^(error-)?(text|json|content|image|execution-denied)$/.test(`${output.type}`);
  const found = (isWrapped ? (output.value ?? output.text) : output) ?? content ?? response ?? result ?? "";
  if (typeof found === "string") return wordsIn(found);
  // A tool's own records may have a `text` or an `image` among their fields, and are no parts for that.
  const isPart = (item: unknown): boolean => isPlainObject(item) && ("type" in item || Object.keys(item).length === 1);
  const parts = Array.isArray(found) && found.every(isPart) ? listed(found) : [];
  return wordsIn(parts.length > 0 ? parts : JSON.stringify(found));
}

const INLINE_FILE = /\bdata:[\w.+-]{1,64}\/[\w.+-]{1,64};base64,[\w+/=-]*/g;

/** The words in a message's content, which every library gives as text or as a list of typed parts. */
export function wordsIn(content: string | readonly { type: string; text?: unknown; refusal?: unknown }[]): string {
  if (typeof content === "string") return content.replace(INLINE_FILE, "");
  const texts = content.map(({ type, text, refusal }) => (/^((in|out)put_)?text$/.test(type) ? text : refusal));
  return wordsIn(texts.filter((text) => text && typeof text === "string").join("\n"));
}
