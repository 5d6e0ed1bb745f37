import { AnnalistError, pieces, type Space, wordsIn } from "@annalist/core";
import { BaseMemoryBlock, type Memory, type MemoryMessage } from "@llamaindex/core/memory";
import { z } from "zod";
import { digest } from "./digest.ts";
import { optionsFor, type PromptOptions, promptOptions } from "./options.ts";
import { contextFor } from "./speech.ts";

interface BlockOptions extends PromptOptions {
  /** The block's name in LlamaIndex's warnings. */
  id?: string;
  /** As for any block. The default, 0, puts it ahead of the chat history in the prompt's budget. */
  priority?: number;
}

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
    const question = messages.findLast((message) => message.role === "user" && isSpeech(message));
    const content = await contextFor(this.#space, wordsIn(question?.content ?? ""), this.#options);
    return content ? [{ id: this.id, role: "memory", content }] : [];
  }

  /** Stores what the user and the assistant said. A message is stored once, however often it is given under its id. */
  async put(messages: MemoryMessage[]): Promise<void> {
    const { session, actor } = this.#options;
    for (const { id, role, content, createdAt } of messages.filter(isSpeech)) {
      if (this.#stored.has(id)) continue;
      if (!id) throw new AnnalistError("invalid", "messages: each needs an id; to store a chat, use save(memory)");
      const at = createdAt && new Date(createdAt).toISOString();
      for (const [index, text] of pieces(wordsIn(content)).entries()) {
        const idempotencyKey = await digest("llamaindex", session, id, index, text);
        await this.#space
          .observe({ session, messages: [{ role, text, at }] }, { actor, idempotencyKey })
          .catch(unlessStored);
      }
      this.#stored.add(id);
    }
  }

  /** Stores all that a memory holds. Call it after each run: LlamaIndex gives a block only the messages that overflow. */
  save(memory: Memory): Promise<void> {
    // Only the snapshot has the messages' ids.
    return this.put((JSON.parse(memory.snapshot()) as { messages: MemoryMessage[] }).messages);
  }
}

/** LlamaIndex gives a tool's result the role `user`. */
function isSpeech({ role, options = {} }: MemoryMessage): boolean {
  return (role === "user" || role === "assistant") && !("toolResult" in options);
}

/** A message that is added to another memory gets a new time, and so is a different request under its key. */
function unlessStored(error: unknown): void {
  if (!(error instanceof AnnalistError && error.code === "conflict")) throw error;
}
