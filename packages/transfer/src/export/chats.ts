import { isPromptRole, type Memory, showsEarly } from "@annalist/core";
import { markedText } from "../trust-marks.ts";
import { jsonList, type Listing, type Writer } from "./snapshots.ts";

/** Any other role, a tool's too, is given as the user's: its message would be refused without the call that it answers. */
function roleOf({ role = "" }: Memory): "system" | "user" | "assistant" {
  return /^(assistant|ai)$/i.test(role) ? "assistant" : isPromptRole(role) ? "system" : "user";
}

async function* turnsIn(pages: AsyncIterable<Memory[]>): AsyncGenerator<Memory[]> {
  for await (const page of pages) yield page.filter(showsEarly);
}

/** One list, with each session's turns together. */
function flat(shape: (turn: Memory) => object): Writer {
  return async function* ({ conversations }) {
    async function* turns(): AsyncGenerator<Memory[]> {
      for await (const [, pages] of conversations()) yield* turnsIn(pages);
    }
    yield* jsonList(turns(), shape);
    yield "\n";
  };
}

// OpenAI refuses a name that has white space or any of < | \ / >.
const openai = flat((turn) => ({
  role: roleOf(turn),
  name: turn.speaker
    ?.replace(/[\s<|\\/>]/g, "_")
    .slice(0, 64)
    .toWellFormed(),
  content: markedText(turn),
}));

const langchain = flat((turn) => ({
  type: { system: "system", user: "human", assistant: "ai" }[roleOf(turn)],
  data: { content: markedText(turn), name: turn.speaker, id: turn.id, additional_kwargs: {}, response_metadata: {} },
}));

async function* llamaindex({ conversations }: Listing): AsyncGenerator<string> {
  yield '{"store":{';
  let comma = "";
  for await (const [session, pages] of conversations()) {
    yield `${comma}${JSON.stringify(session)}:`;
    yield* jsonList(turnsIn(pages), (turn) => ({
      role: roleOf(turn),
      additional_kwargs: {},
      blocks: [{ block_type: "text", text: markedText(turn) }],
    }));
    comma = ",";
  }
  yield '},"class_name":"SimpleChatStore"}\n';
}

export const CHATS = { openai, langchain, llamaindex } satisfies Record<string, Writer>;
