import {
  AnnalistError,
  byteLength,
  isPlainObject,
  isPromptRole,
  isToolRole,
  isUntrusted,
  type Json,
  type JsonObject,
  limits,
  type Memory,
  type MessageInput,
  message as messageSchema,
  NO_TEXT,
  name,
  parse,
  pieces,
  ROLE_OF_TYPE,
  speechIn,
  wordsIn,
} from "@annalist/core";
import {
  AIMessage,
  BaseMessage,
  ChatMessage,
  HumanMessage,
  mapStoredMessageToChatMessage,
  type StoredMessageData,
  SystemMessage,
} from "@langchain/core/messages";

// A turn's text is what recall reads. The rest of its message is in `metadata.langchain`.

const INLINE_BYTES = /[\w+/]{1024}/;
const FILE_LEFT_OUT = "(file not kept)";
const REST_LEFT_OUT = " (the rest was not kept)";
/** For all of a turn but its text and its message. */
const MARGIN = 4_096;

export function turnOf(message: BaseMessage, field: string): MessageInput {
  const role =
    BaseMessage.isInstance(message) &&
    (ChatMessage.isInstance(message) ? message.role : ROLE_OF_TYPE.get(message.type));
  if (!role) {
    throw new AnnalistError("invalid", `${field}: must be a human, AI, system, tool, function or chat message`);
  }
  const calls = AIMessage.isInstance(message) ? (message.tool_calls ?? []) : [];
  const called = calls.map(({ name, args }) => `${name}(${JSON.stringify(args)})`).join("\n");
  const text = pieces(speechIn(wordsIn(message.content), role))[0] ?? pieces(called)[0] ?? NO_TEXT;

  // Not `toDict`, which misses a field that was set after the message was made.
  const fields = Object.entries(message).filter(([key]) => !key.startsWith("lc_"));
  // Plain content is kept once, as the text, so that `revise` corrects the message too.
  const kept = Object.fromEntries(fields.filter(([key, value]) => key !== "content" || value !== text));
  const turn = {
    // Every message that is added is a new one, whatever it says.
    id: crypto.randomUUID(),
    text,
    role,
    speaker: name.safeParse(message.name).data,
    metadata: { langchain: fitted(JSON.parse(JSON.stringify(kept, storable)), text) },
  };
  parse(messageSchema, turn, field);
  return turn;
}

/** A message that is too large for a memory loses its inline files, such as a photo, and then the ends of its longest parts. */
function fitted(message: JsonObject, text: string): Json {
  const room = Math.min(limits.jsonBytes, limits.commandBytes - byteLength(text)) - MARGIN;
  if (byteLength(message) <= room) return message;
  const light = withoutFiles(message);
  let kept: Json = light;
  for (let most = room; byteLength(kept) > room && most > 100; most = Math.floor(most * 0.75))
    kept = shortened(light, most);
  return kept;
}

/** With no string or list that is longer than `most`. */
function shortened(data: Json, most: number): Json {
  if (typeof data === "string") return data.length > most ? data.slice(0, most).toWellFormed() + REST_LEFT_OUT : data;
  if (Array.isArray(data)) return data.slice(0, most).map((item) => shortened(item, most));
  if (!isPlainObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, shortened(value as Json, most)]));
}

function withoutFiles(message: JsonObject): JsonObject {
  const { content } = message;
  if (!Array.isArray(content)) return message;
  const isFile = (block: Json): boolean =>
    isPlainObject(block) && block.type !== "text" && INLINE_BYTES.test(JSON.stringify(block));
  return {
    ...message,
    content: content.map((block) => (isFile(block) ? { type: "text", text: FILE_LEFT_OUT } : block)),
  };
}

/** Bytes become base64, which content blocks take in their place. */
function storable(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = this[key];
  if (given instanceof Uint8Array) return btoa(Array.from(given, (byte) => String.fromCharCode(byte)).join(""));
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** A tool's result that was stored without its call can be no tool message, and is not the user's words. */
export function isMessage({ role, metadata }: Memory): boolean {
  return !isToolRole(role) || isPlainObject(metadata?.langchain);
}

export function messageOf(turn: Memory): BaseMessage {
  const { text: content, role = "user", speaker, metadata } = turn;
  const kept = metadata?.langchain;
  if (isPlainObject(kept) && typeof kept.type === "string") {
    return mapStoredMessageToChatMessage({ type: kept.type, data: { content, ...kept } as StoredMessageData });
  }

  // Providers refuse other roles, and a name with spaces.
  const named = (name?: string) => ({ content, name: name?.replace(/[\s<>|\\/]+/g, "_") });
  if (/^(assistant|ai)$/i.test(role)) return new AIMessage(named(speaker));
  if (isPromptRole(role) && !isUntrusted(turn)) return new SystemMessage(named(speaker));
  return new HumanMessage(named(/^(user|human)$/i.test(role) ? speaker : (speaker ?? role)));
}
