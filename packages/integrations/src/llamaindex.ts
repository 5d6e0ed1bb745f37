import { AnnalistError, type ChatMessageInput, type Space, wordsIn } from "@annalist/core";
import { BaseMemoryBlock, type Memory, type MemoryMessage } from "@llamaindex/core/memory";
import { z } from "zod";
import { contextFor } from "./context.ts";
import { optionsFor, type PromptOptions, promptOptions } from "./options.ts";

interface BlockOptions extends PromptOptions {
  /** The block's name in LlamaIndex's warnings. */
  id?: string;
  /** As for any block. The default, 0, puts it ahead of the chat history in the prompt's budget. */
  priority?: number;
}

/** How many stored messages go before the new ones, for `observe` to find the place in the session. */
const OVERLAP = 6;

const blockOptions = promptOptions.extend({ id: z.string().optional(), priority: z.number().default(0) });

/**
 * A LlamaIndex memory block that adds a space's memories to each prompt, and stores what was said as turns.
 *
 * @example
 * const block = new AnnalistMemoryBlock(ana, { session: "s1" });
 * const memory = createMemory({ memoryBlocks: [block] });
 */
export class AnnalistMemoryBlock extends BaseMemoryBlock {
  readonly #space: Space;
  readonly #options: PromptOptions;
  /** The ids of the messages known to be stored, so that saving a long chat costs only what is new in it. */
  readonly #stored = new Set<string>();

  constructor(space: Space, options: BlockOptions) {
    const { id, priority, ...rest } = optionsFor(space, blockOptions, options);
    super({ id, priority });
    this.#options = rest;
    this.#space = space;
  }

  /** The context for the user's last message, as one message with the role `memory`. */
  async get(messages: MemoryMessage[] = []): Promise<MemoryMessage[]> {
    const at = messages.findLastIndex((message) => message.role === "user" && !isToolResult(message));
    const { id = null, content: said = "" } = messages[at] ?? {};
    // An agent adds its steps to the chat only when it has answered.
    const isOpen = messages.slice(at + 1).every((it) => isToolResult(it) || "toolCall" in (it.options ?? {}));
    const words = wordsIn(said);
    const question = { words, identity: [id, words], continues: id !== null && isOpen };
    const content = await contextFor(this.#space, question, this.#options);
    return content ? [{ id: this.id, role: "memory", content }] : [];
  }

  /** Stores what the user and the assistant said, unless the session has it already. */
  async put(messages: MemoryMessage[]): Promise<void> {
    const firstNew = messages.findIndex(({ id }) => !id || !this.#stored.has(id));
    if (firstNew < 0) return;
    await this.#observe(messages.slice(Math.max(0, firstNew - OVERLAP)).flatMap(messageOf));
    for (const { id } of messages) this.#stored.add(id);
  }

  /** Stores all that a memory holds. Call it after each run: LlamaIndex gives a block only the messages that overflow. */
  save(memory: Memory): Promise<void> {
    // Only the snapshot has the messages' ids.
    return this.put((JSON.parse(memory.snapshot()) as { messages: MemoryMessage[] }).messages);
  }

  /** If more is new than one commit holds, it goes in ever longer starts of the chat. */
  async #observe(chat: ChatMessageInput[]): Promise<void> {
    const { session, actor } = this.#options;
    for (let done = 0, end = chat.length; done < chat.length; ) {
      try {
        // LlamaIndex gives a message that has no id or time new ones, each time that it is added to a memory.
        await this.#space.observe({ session, messages: chat.slice(0, end) }, { actor, restamped: true });
        [done, end] = [end, chat.length];
      } catch (error) {
        if (!(error instanceof AnnalistError && error.code === "too_large" && end > done + 1)) throw error;
        end = Math.floor((done + end) / 2);
      }
    }
  }
}

/** LlamaIndex gives a tool's result the role `user`. */
function isToolResult({ options = {} }: MemoryMessage): boolean {
  return "toolResult" in options;
}

/** A tool's result is not stored, and only tells that the next answer rests on one. */
function messageOf(message: MemoryMessage): ChatMessageInput | [] {
  const { id, role, content, createdAt } = message;
  if (isToolResult(message)) return { role: "tool", content: "" };
  return role === "user" || role === "assistant" ? { id, role, content: wordsIn(content), createdAt } : [];
}
