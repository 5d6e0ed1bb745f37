import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { byteLength, checkCommandSize, limits, type MemoryEvent, screen, sharesState } from "@annalist/core";
import { LRUCache } from "lru-cache";
import type { AppendContext } from "./append.ts";
import { runCommandLoop } from "./command-loop.ts";
import { type Command, decideCommand, type Loaded, type Outcome } from "./decide-command.ts";
import { checkRepeats, outcomeOf } from "./idempotency.ts";
import { SPARE_KEYS_MS, SpareKeys } from "./spare-keys.ts";

export interface Receipt {
  outcomes: Outcome[];
  revision: number;
}

interface Waiting extends Command {
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

/** Queues each space's commands, and takes those that can share one append through the command loop together. */
export class GroupCommit {
  readonly #context: AppendContext;
  readonly #queues = new Map<string, Waiting[]>();
  readonly #spareKeys = new LRUCache<string, SpareKeys>({
    max: 1_000,
    ttl: SPARE_KEYS_MS,
    ttlResolution: 0,
    memoMethod: () => new SpareKeys(),
  });

  constructor(context: AppendContext) {
    this.#context = context;
  }

  /** Resolves once the command's events are durable. Commands for one space run in the order they were submitted. */
  async submit(space: string, command: Command): Promise<Receipt> {
    const bytes = command.steps.reduce((sum, step) => (sum > limits.commandBytes ? sum : sum + byteLength(step)), 0);
    checkCommandSize(bytes);
    // A reason or an actor is never worth losing a write for.
    const { actor, reason } = command.options;
    const options = { ...command.options, ...screen(this.#context.secrets, { actor, reason }, "redact").value };
    return new Promise((resolve, reject) => {
      const waiting = { ...command, options, resolve, reject };
      const queue = this.#queues.get(space);
      if (queue) queue.push(waiting);
      else void this.#drain(space, [waiting]);
    });
  }

  async #drain(space: string, queue: Waiting[]): Promise<void> {
    this.#queues.set(space, queue);
    while (queue.length > 0) {
      await yieldToEventLoop();
      const group = nextGroup(queue);
      const spareKeys = (): SpareKeys => this.#spareKeys.memo(space);
      const decide = (loaded: Loaded): GroupDecision =>
        decideGroup(space, loaded, group, this.#context.log.sharedAppendBytes);
      try {
        const { replies } = await runCommandLoop(this.#context, space, group, spareKeys, decide);
        queue.splice(0, replies.length);
        for (const reply of replies) reply();
      } catch (error) {
        for (const { reject } of queue.splice(0, group.length)) reject(error);
      }
    }
    this.#queues.delete(space);
  }
}

function nextGroup(queue: Waiting[]): Waiting[] {
  const keys = new Set<string | undefined>();
  let count = 0;
  const stop = queue.findIndex(({ steps, plan, options: { idempotencyKey } }) => {
    // A retry must wait to find its first try in the log.
    const isRetry = idempotencyKey !== undefined && keys.has(idempotencyKey);
    keys.add(idempotencyKey);
    count += steps.length;
    return plan || isRetry || count > limits.batch || !steps.every(sharesState);
  });
  return queue.slice(0, stop < 0 ? undefined : Math.max(stop, 1));
}

interface GroupDecision {
  events: MemoryEvent[];
  /** One for each command that was decided. No caller hears anything until the append has succeeded. */
  replies: (() => void)[];
}

/** Decides as many of a group's commands as fit one append. A command that is refused does not affect the others. */
function decideGroup(space: string, loaded: Loaded, group: Waiting[], maxBytes: number): GroupDecision {
  const { events, replies }: GroupDecision = { events: [], replies: [] };
  let { head } = loaded;
  let bytes = 0;
  for (const command of group) {
    try {
      const earlier = loaded.earlier.get(command);
      if (earlier) checkRepeats(command, earlier);
      const decided = earlier
        ? { outcomes: earlier.map(outcomeOf), events: [], bytes: 0, head }
        : decideCommand(space, { ...loaded, head }, command);
      bytes += decided.bytes;
      if (events.length > 0 && bytes > maxBytes) break;
      events.push(...decided.events);
      head = decided.head;
      const receipt = { outcomes: decided.outcomes, revision: (decided.outcomes.at(-1) ?? head).revision };
      replies.push(() => command.resolve(receipt));
    } catch (error) {
      replies.push(() => command.reject(error));
      // Part of it may be folded into the state, so the rest of the group needs a fresh one.
      if (loaded.state.changedAfter(head.revision)) break;
    }
  }
  return { events, replies };
}
