import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { byteLength, checkCommandSize, limits, type MemoryEvent, screen, sharesState } from "@annalist/core";
import { LRUCache } from "lru-cache";
import { FairQueue } from "../async/fair-queue.ts";
import type { Stream } from "../log/stream.ts";
import { SHARED_APPEND_BYTES, type WriteLock } from "../ports/index.ts";
import type { AppendContext } from "./append.ts";
import { runCommandLoop } from "./command-loop.ts";
import { type Command, decideCommand, type Loaded, type Outcome } from "./decide-command.ts";
import { checkRepeats, outcomeOf } from "./idempotency.ts";
import { SPARE_KEYS_MS, SpareKeys } from "./spare-keys.ts";

/** To take the lock and sync costs about as much as to write this many bytes. */
const COMMIT_COST = 2_000;
/** Commands of no more bytes than this are committed in a moment. */
const SMALL_BYTES = 10_000;

export interface Receipt {
  outcomes: Outcome[];
  revision: number;
}

/** A space's turn to write. Until it is released, only the commands that are submitted with it run. */
export interface Reservation {
  holdsLock: boolean;
  release(): void;
}

interface Waiting extends Command {
  bytes: number;
  resolve(receipt: Receipt): void;
  reject(error: unknown): void;
}

/** A command, or what grants a reservation and waits for its release. */
type Queued = Waiting | (() => Promise<void>);

/** Queues each space's commands, and takes those that can share one append through the command loop together. */
export class Writer {
  readonly #context: AppendContext;
  readonly #queues = new Map<string, Queued[]>();
  readonly #lockQueues = { small: new FairQueue(1), large: new FairQueue(1) };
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
  readonly submit = async (space: Stream, command: Command, reservation?: Reservation): Promise<Receipt> => {
    const bytes = command.steps.reduce((sum, step) => (sum > limits.commandBytes ? sum : sum + byteLength(step)), 0);
    checkCommandSize(bytes);
    // A reason or an actor is never worth losing a write for.
    const { actor, reason } = command.options;
    const options = { ...command.options, ...screen(this.#context.secrets, { actor, reason }, "redact").value };
    return new Promise((resolve, reject) => {
      const waiting = Object.assign({ bytes, resolve, reject }, command, { options });
      if (reservation) void this.#commit(space, [waiting], reservation.holdsLock);
      else this.#enqueue(space, waiting);
    });
  };

  /** Waits for the space's turn. With `holdsLock` it also keeps other processes from writing, to any space. */
  readonly reserve = (space: Stream, holdsLock: boolean): Promise<Reservation> =>
    new Promise((grant, reject) => {
      const held = (): Promise<void> => new Promise((release) => grant({ holdsLock, release }));
      const lock = holdsLock ? this.#lockFor(space, limits.commandBytes) : undefined;
      this.#enqueue(space, () => (lock ? lock.hold(held).catch(reject) : held()));
    });

  #enqueue(space: Stream, item: Queued): void {
    const queue = this.#queues.get(space.id);
    if (queue) queue.push(item);
    else void this.#drain(space, [item]);
  }

  async #drain(space: Stream, queue: Queued[]): Promise<void> {
    this.#queues.set(space.id, queue);
    for (let [first] = queue; first; [first] = queue) {
      await yieldToEventLoop();
      if (typeof first === "function") await first();
      const answered = typeof first === "function" ? 1 : await this.#commit(space, nextGroup(queue));
      queue.splice(0, answered);
    }
    this.#queues.delete(space.id);
  }

  /** Answers some of a group's commands, from the first on, and says how many. */
  async #commit(space: Stream, group: Waiting[], holdsLock = false): Promise<number> {
    const bytes = group.reduce((sum, command) => sum + command.bytes, 0);
    const using = {
      lock: holdsLock ? undefined : this.#lockFor(space, bytes),
      spareKeys: () => this.#spareKeys.memo(space.id),
    };
    const decide = (loaded: Loaded): Promise<GroupDecision> => decideGroup(space, loaded, group);
    try {
      const { replies } = await runCommandLoop(this.#context, space, group, using, decide);
      for (const reply of replies) reply();
      return replies.length;
    } catch (error) {
      for (const { reject } of group) reject(error);
      return group.length;
    }
  }

  /** Spaces get the lock by how much they write. A small write shares it with a large one, and so need not wait for that. */
  #lockFor(space: Stream, bytes: number): WriteLock | undefined {
    const { lock } = this.#context;
    const queue = this.#lockQueues[bytes > SMALL_BYTES ? "large" : "small"];
    return lock && { hold: (work) => queue.run(space.id, COMMIT_COST + bytes, () => lock.hold(work)) };
  }
}

/** The commands at the front of a queue that can be decided on one state. The first is always among them. */
function nextGroup(queue: Queued[]): Waiting[] {
  const keys = new Set<string | undefined>();
  let count = 0;
  const stop = queue.findIndex((item) => {
    if (typeof item === "function") return true;
    const { idempotencyKey } = item.options;
    // A retry must wait to find its first try in the log.
    const isRetry = idempotencyKey !== undefined && keys.has(idempotencyKey);
    keys.add(idempotencyKey);
    count += item.steps.length;
    return item.basis || isRetry || count > limits.batch || !item.steps.every(sharesState);
  });
  return queue.slice(0, stop < 0 ? undefined : Math.max(stop, 1)) as Waiting[];
}

interface GroupDecision {
  events: MemoryEvent[];
  /** One for each command that was decided. No caller hears anything until the append has succeeded. */
  replies: (() => void)[];
}

/** Decides as many of a group's commands as fit one append. A command that is refused does not affect the others. */
async function decideGroup(space: Stream, loaded: Loaded, group: Waiting[]): Promise<GroupDecision> {
  const { events, replies }: GroupDecision = { events: [], replies: [] };
  let { head } = loaded;
  let bytes = 0;
  for (const command of group) {
    try {
      const earlier = loaded.earlier.get(command);
      if (earlier) checkRepeats(command, earlier);
      const decided = earlier
        ? { outcomes: earlier.map(outcomeOf), events: [], bytes: 0, head }
        : await decideCommand(space, { ...loaded, head }, command);
      bytes += decided.bytes;
      if (events.length > 0 && bytes > SHARED_APPEND_BYTES) break;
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
