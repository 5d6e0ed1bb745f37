import { isPromptRole, isToolRole, type Memory, showsEarly } from "@annalist/core";
import { markedText } from "../trust-marks.ts";
import { jsonList, type Listing, type Writer } from "./snapshots.ts";

/** Any other role is given as the user's. */
function roleOf({ role = "" }: Memory): "system" | "user" | "assistant" {
  return /^(assistant|ai)$/i.test(role) ? "assistant" : isPromptRole(role) ? "system" : "user";
}

/** A tool's result is left out: its message would be refused without the call that it answers. */
async function* turnsIn(pages: AsyncIterable<Memory[]>): AsyncGenerator<Memory[]> {
  for await (const page of pages) yield page.filter((turn) => showsEarly(turn) && !isToolRole(turn.role));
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
