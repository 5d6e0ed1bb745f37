import { byteLength, inRuns, isPromptRole, limits, type Memory, type Space } from "@annalist/core";
import { BaseListChatMessageHistory } from "@langchain/core/chat_history";
import type { BaseMessage } from "@langchain/core/messages";
import { messageOf, turnOf } from "./langchain/messages.ts";
import { listAll } from "./listing.ts";
import { optionsFor, type SessionOptions, sessionOptions } from "./options.ts";

/** With room for the session's name and all else that `observe` adds, which also keeps a run shorter than a batch. */
const sizeOf = (turn: object): number => byteLength(turn) + 1_024;

/**
 * A session's turns as a LangChain chat history. Messages come back whole, and recall finds them by their words.
 *
 * @example
 * getMessageHistory: (session) => new AnnalistChatMessageHistory(ana, { session })
 */
export class AnnalistChatMessageHistory extends BaseListChatMessageHistory {
  lc_namespace = ["annalist", "langchain"];
  readonly #space: Space;
  readonly #options: SessionOptions;

  constructor(space: Space, options: SessionOptions) {
    super();
    this.#options = optionsFor(space, sessionOptions, options);
    this.#space = space;
  }

  /** Every turn of the session, oldest first, whoever wrote it. */
  async getMessages(): Promise<BaseMessage[]> {
    const messages: BaseMessage[] = [];
    for await (const turn of this.#turns()) messages.push(messageOf(turn));
    return messages;
  }

  /** Stores a message as a turn. */
  addMessage(message: BaseMessage): Promise<void> {
    return this.addMessages([message]);
  }

  /** Stores messages in order, in as few commits as hold them. If one is invalid, none is stored. */
  override async addMessages(messages: BaseMessage[]): Promise<void> {
    const { session, actor } = this.#options;
    const turns = messages.map((message, index) => turnOf(message, `messages.${index}`));
    for (const run of inRuns(turns, limits.commandBytes, sizeOf)) {
      // `observe` passes over a system message, so it is given that role afterwards, which keeps it out of recall.
      const messages = run.map((turn) => (isPromptRole(turn.role) ? { ...turn, role: undefined } : turn));
      const { results } = await this.#space.observe({ session, messages }, { actor });
      for (const [index, { id }] of results.entries()) {
        const { role } = run[index] ?? {};
        if (isPromptRole(role)) await this.#space.revise(id, { role }, { actor });
      }
    }
  }

  /** Forgets the session's turns. They stay in Annalist's history, and the facts made from them stay in use. */
  override async clear(): Promise<void> {
    const ids: string[] = [];
    for await (const { id } of this.#turns()) ids.push(id);
    // The newest first, so that an interruption leaves no tool result without its call.
    for (const id of ids.reverse()) {
      await this.#space.forget(id, { actor: this.#options.actor, reason: "the chat history was cleared" });
    }
  }

  #turns(): AsyncIterable<Memory> {
    return listAll(this.#space, { session: this.#options.session, kind: "episodic" });
  }
}
