import { AnnalistError, byteLength, inRuns, isPromptRole, limits, type Memory, type Space } from "@annalist/core";
import { BaseListChatMessageHistory } from "@langchain/core/chat_history";
import type { BaseMessage } from "@langchain/core/messages";
import { mend } from "./langchain/mend.ts";
import { isMessage, messageOf, turnOf } from "./langchain/messages.ts";
import { listAll } from "./listing.ts";
import { optionsFor, type SessionOptions, sessionOptions } from "./options.ts";

/** With room for the session's name and all else that `observe` adds, which also keeps a run shorter than a batch. */
const sizeOf = (turn: object): number => byteLength(turn) + 1_024;

/** A request among the same messages may have forgotten one already. */
function unlessForgotten(error: unknown): void {
  if (!(error instanceof AnnalistError && error.code === "conflict")) throw error;
}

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
  /** LangChain tells a run's new messages by counting, so it adds old ones again if any were forgotten meanwhile. */
  #given = new WeakSet<BaseMessage>();

  constructor(space: Space, options: SessionOptions) {
    super();
    this.#options = optionsFor(space, sessionOptions, options);
    this.#space = space;
  }

  /** Every turn of the session, oldest first, whoever wrote it. If any was forgotten or erased, the rest is mended. */
  async getMessages(): Promise<BaseMessage[]> {
    const turns: Memory[] = [];
    for await (const turn of this.#turns()) if (isMessage(turn)) turns.push(turn);
    const edit = await this.#space.lastEdit(this.#options.session);
    const chat = turns.map((turn) => ({ message: messageOf(turn), isEarlier: turn.revision <= edit.revision }));
    const messages = edit.revision > 0 ? mend(chat) : chat.map(({ message }) => message);
    for (const message of messages) this.#given.add(message);
    return messages;
  }

  /** Stores a message as a turn. */
  addMessage(message: BaseMessage): Promise<void> {
    return this.addMessages([message]);
  }

  /** Stores messages in order, in as few commits as hold them. If one is invalid, none is stored. */
  override async addMessages(messages: BaseMessage[]): Promise<void> {
    const { session, actor } = this.#options;
    const turns = messages.flatMap((message, index) =>
      this.#given.has(message) ? [] : turnOf(message, `messages.${index}`),
    );
    for (const run of inRuns(turns, limits.commandBytes, sizeOf)) {
      // `observe` passes over a system message, so it is given that role afterwards, which keeps it out of recall.
      // With no role meanwhile it would count as a person's, who may ask to forget.
      const messages = run.map((turn) => (isPromptRole(turn.role) ? { ...turn, role: "prompt" } : turn));
      const { results } = await this.#space.observe({ session, messages }, { actor });
      for (const [index, { id }] of results.entries()) {
        const { role } = run[index] ?? {};
        if (isPromptRole(role)) await this.#space.revise(id, { role }, { actor }).catch(unlessForgotten);
      }
    }
  }

  /** Forgets the session's turns. They stay in Annalist's history, and the facts made from them stay in use. */
  override async clear(): Promise<void> {
    this.#given = new WeakSet();
    const ids: string[] = [];
    for await (const { id } of this.#turns()) ids.push(id);
    const options = { alone: true, actor: this.#options.actor, reason: "the chat history was cleared" };
    for (const id of ids.reverse()) await this.#space.forget(id, options);
  }

  #turns(): AsyncIterable<Memory> {
    return listAll(this.#space, { session: this.#options.session, kind: "episodic" });
  }
}
