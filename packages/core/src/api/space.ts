import type { ChatMessageInput, MessageInput } from "../chat/message.ts";
import { parse } from "../model/errors.ts";
import type { MemoryEvent } from "../model/event.ts";
import { spaceName } from "../model/fields.ts";
import type { Json } from "../model/json.ts";
import type { Memory, MemoryInput, PatchInput } from "../model/memory.ts";
import type { Extraction, Replay } from "./chat.ts";
import type { Erasure } from "./erasure.ts";
import type { Written } from "./memories.ts";
import type {
  EventsOptions,
  Input,
  Operations,
  Output,
  StoreEvent,
  StoreEventsOptions,
  StoreInput,
  StoreOperations,
  StoreOutput,
} from "./operations.ts";

/** Whatever carries operations out. It validates its input. */
export interface Backend {
  call<Name extends keyof Operations>(name: Name, space: string, input: Input<Name>): Promise<Output<Name>>;
  callStore<Name extends keyof StoreOperations>(name: Name, input: StoreInput<Name>): Promise<StoreOutput<Name>>;
  /** A feed opens once its request is known to be valid, and before any event is waited for. */
  openFeed(space: string, options: EventsOptions): Promise<AsyncIterable<MemoryEvent>>;
  openStoreFeed(options: StoreEventsOptions): Promise<AsyncIterable<StoreEvent>>;
}

/** A memory's id, or the key it holds. */
export type Subject = string | { id: string } | { key: string };

type Options<Name extends keyof Operations, Positional extends string = never> = Omit<Input<Name>, Positional>;

/** One owner's memories: one stream of events, one hash chain, one order. */
export class Space {
  readonly name: string;
  readonly #backend: Backend;

  constructor(backend: Backend, name: string) {
    this.#backend = backend;
    this.name = parse(spaceName, name, "space");
  }

  /**
   * Stores a memory, durably. On a used key, or with `supersedes`, it ends the memory it replaces.
   *
   * @example
   * await ana.remember({ key: "city", text: "Lives in Berlin" }, { reason: "she moved" });
   */
  remember(memory: MemoryInput, options?: Options<"remember", "memory">): Promise<Written> {
    return this.#call("remember", { ...options, memory });
  }

  /** Stores several memories, in order, all or none. */
  rememberMany(
    memories: MemoryInput[],
    options?: Options<"rememberMany", "memories">,
  ): Promise<Output<"rememberMany">> {
    return this.#call("rememberMany", { ...options, memories });
  }

  /**
   * Stores the turns of a conversation as episodic memories, all or none. You may pass the whole chat each time: a turn
   * that the session has is not stored again. With `extract`, it then draws facts from the new ones.
   *
   * @example
   * await ana.observe({ messages: [{ role: "user", content: "I moved to Berlin" }] }, { extract: true });
   */
  observe(
    conversation: Pick<Input<"observe">, "session" | "extract"> & { messages: (MessageInput | ChatMessageInput)[] },
    options?: Options<"observe", "session" | "messages">,
  ): Promise<Output<"observe">> {
    return this.#call("observe", { ...options, ...conversation });
  }

  /** Corrects a memory that was wrong. Reads as of earlier still show what was believed then. */
  revise(id: string, patch: PatchInput, options?: Options<"revise", "id" | "patch">): Promise<Output<"revise">> {
    return this.#call("revise", { ...options, id, patch });
  }

  /** Stops using a memory, or all that have had a key, with all that `erase` would take. It stays in the history. */
  forget(subject: Subject, options?: Options<"forget", "id" | "key">): Promise<Output<"forget">> {
    return this.#call("forget", { ...options, ...named(subject) });
  }

  /** Brings back all that a `forget` took, each memory for whatever interval later writes have left it. */
  reinstate(subject: Subject, options?: Options<"reinstate", "id" | "key">): Promise<Output<"reinstate">> {
    return this.#call("reinstate", { ...options, ...named(subject) });
  }

  /** Takes back a fact that was wrong, and makes what it replaced current again. Its turns keep their words. */
  reject(subject: Subject, options?: Options<"reject", "id" | "key">): Promise<Output<"reject">> {
    return this.#call("reject", { ...options, ...named(subject) });
  }

  /** Destroys memories, their passages and all that came of them, in the past too. This is final. */
  erase(subject: Subject | string[], options?: Options<"erase", "ids" | "key">): Promise<Erasure> {
    if (Array.isArray(subject)) return this.#call("erase", { ...options, ids: subject });
    const { id, ...rest } = named(subject) ?? {};
    return this.#call("erase", { ...options, ...rest, ids: id === undefined ? id : [id] });
  }

  /** Erases every memory of this space, and of no space under it. The result names those that it left. */
  eraseAll(options: Options<"eraseAll"> = {}): Promise<Erasure> {
    return this.#call("eraseAll", options);
  }

  /** The memory that holds a key, or the one with an id, which may be superseded. */
  async get(subject: Subject, options?: Options<"get", "id" | "key">): Promise<Memory | undefined> {
    return (await this.#call("get", { ...options, ...named(subject) })).memory;
  }

  /** Memories by id, forgotten and expired ones too, each with its `state` and the event that first remembered it. */
  inspect(ids: string | string[], options?: Options<"inspect", "ids">): Promise<Output<"inspect">> {
    return this.#call("inspect", { ...options, ids: asList(ids) });
  }

  /** A page of the memories that hold at a moment, oldest first unless `order` says otherwise. */
  list(options: Options<"list"> = {}): Promise<Output<"list">> {
    return this.#call("list", options);
  }

  /** Every change to a memory or a key, oldest first, with who made it and why. */
  history(subject: Subject, options?: Options<"history", "id" | "key">): Promise<Output<"history">> {
    return this.#call("history", { ...options, ...named(subject) });
  }

  /** How the memories at one point differ from those at another, which defaults to now. */
  diff(points: Options<"diff">): Promise<Output<"diff">> {
    return this.#call("diff", points);
  }

  /** How many events were recorded in each of some equal periods, from the first event to the last. */
  activity(options: Options<"activity"> = {}): Promise<Output<"activity">> {
    return this.#call("activity", options);
  }

  /** The space's present point, or the one that `asOf` names. Reads that are given it as `asOf` agree with one another. */
  snapshot(options: Options<"snapshot"> = {}): Promise<Output<"snapshot">> {
    return this.#call("snapshot", options);
  }

  /**
   * The memories that best answer a query, by keywords and by meaning.
   *
   * @example
   * const { hits } = await ana.recall("where does she live?", { asOf: "2025-01-01" });
   */
  recall(query: string, options?: Options<"recall", "query">): Promise<Output<"recall">> {
    return this.#call("recall", { ...options, query });
  }

  /** The current picture of the space in at most `maxChars`: pinned memories, procedures, keyed facts, then the rest. */
  profile(options: Options<"profile"> = {}): Promise<Output<"profile">> {
    return this.#call("profile", options);
  }

  /**
   * The profile, a session's summary and last turns, and what a query recalls, fenced as data within a token budget.
   * With no query, it gives the profile and what was last talked about.
   *
   * @example
   * const { text } = await ana.context("plan my trip", { session: "s1", maxTokens: 1000 });
   */
  context(query?: string, options?: Options<"context", "query">): Promise<Output<"context">> {
    return this.#call("context", { ...options, query });
  }

  /** Walks the relations around an entity, in both directions, up to `depth` steps. */
  related(entity: string, options?: Options<"related", "entity">): Promise<Output<"related">> {
    return this.#call("related", { ...options, entity });
  }

  /** Records that the agent relied on some memories. They rank a little higher from then on. */
  markUsed(ids: string | string[], options?: Options<"markUsed", "ids">): Promise<Output<"markUsed">> {
    return this.#call("markUsed", { ...options, ids: asList(ids) });
  }

  /** What a read with `trace: true` was asked, what it returned from this space, and which of that was used. */
  trace(id: string, options?: Options<"trace", "id">): Promise<Output<"trace">> {
    return this.#call("trace", { ...options, id });
  }

  /** Each time that a memory was returned by a traced read, and each time that it was marked as used. */
  usage(id: string, options?: Options<"usage", "id">): Promise<Output<"usage">> {
    return this.#call("usage", { ...options, id });
  }

  /** A session's last turns, oldest first: up to `limit` of them, and no more than fit `maxTokens`. */
  turns(session: string, options?: Options<"turns", "session">): Promise<Output<"turns">> {
    return this.#call("turns", { ...options, session });
  }

  /** A page of a session's turns from its start, forgotten ones too, each with the facts that came from it. */
  conversation(session: string, options?: Options<"conversation", "session">): Promise<Output<"conversation">> {
    return this.#call("conversation", { ...options, session });
  }

  /** When a session last lost a turn or a passage, or got one back. A model's reasoning from before then is out of date. */
  lastEdit(session: string, options?: Options<"lastEdit", "session">): Promise<Output<"lastEdit">> {
    return this.#call("lastEdit", { ...options, session });
  }

  /** The sessions that have turns, the most recently active first. */
  sessions(options: Options<"sessions"> = {}): Promise<Output<"sessions">> {
    return this.#call("sessions", options);
  }

  /**
   * Saves an exact value under a key. Each change raises its version, and `expectedVersion: 0` means that there is none yet.
   *
   * @example
   * await ana.saveCheckpoint("booking", { step: 2 }, { expectedVersion: loaded?.version ?? 0 });
   */
  saveCheckpoint(key: string, value: Json, options?: Options<"saveCheckpoint", "key" | "value">): Promise<Written> {
    return this.#call("saveCheckpoint", { ...options, key, value });
  }

  /** The checkpoint under a key, with its `value` and `version`. */
  async loadCheckpoint(key: string, options?: Options<"loadCheckpoint", "key">): Promise<Memory | undefined> {
    return (await this.#call("loadCheckpoint", { ...options, key })).memory;
  }

  /** Stores a document as chunks that follow its headings. Under a name already used, it writes only what changed. */
  addDocument(
    document: Omit<Input<"addDocument">, "actor" | "reason">,
    options?: Pick<Input<"addDocument">, "actor" | "reason">,
  ): Promise<Output<"addDocument">> {
    return this.#call("addDocument", { ...options, ...document });
  }

  /** Has the language model read all the turns again, and replaces the facts that come out differently. */
  extract(options: Options<"extract"> & { again: true }): Promise<Replay>;
  /** Has the language model draw facts from the turns that it has not read yet. */
  extract(options?: Options<"extract"> & { again?: false }): Promise<Extraction>;
  extract(options?: Options<"extract">): Promise<Output<"extract">>;
  extract(options: Options<"extract"> = {}): Promise<Output<"extract">> {
    return this.#call("extract", options);
  }

  /** Summarises all but the last turns of each session, the older ones more coarsely. The turns stay. */
  compress(options: Options<"compress"> = {}): Promise<Output<"compress">> {
    return this.#call("compress", options);
  }

  /** Finds facts that seem to repeat or contradict one another. It changes nothing: `merge` applies a proposal. */
  consolidate(options: Options<"consolidate"> = {}): Promise<Output<"consolidate">> {
    return this.#call("consolidate", options);
  }

  /** Replaces memories with one that says what `keep` does, or `text`. It is refused if any has changed since it was read. */
  merge(
    proposal: { memories: { id: string; version: number }[]; keep: string; text?: string },
    options?: Options<"merge", "memories" | "keep" | "text">,
  ): Promise<Written> {
    const { memories, keep, text } = proposal ?? {};
    return this.#call("merge", { ...options, memories, keep, text });
  }

  /** Makes the present equal to an earlier point, by appending events that undo the later ones. What was erased stays so. */
  rollback(options: Options<"rollback">): Promise<Output<"rollback">> {
    return this.#call("rollback", options);
  }

  /** Checks every event against the hash chain. Damage is reported in the result, not thrown. */
  verify(options: Options<"verify"> = {}): Promise<Output<"verify">> {
    return this.#call("verify", options);
  }

  /** Gives up the content whose keys are missing, until they turn up, so that the rest of the space works again. */
  repair(options: Options<"repair"> = {}): Promise<Output<"repair">> {
    return this.#call("repair", options);
  }

  /** Read the space's events in order. */
  async *events(options: EventsOptions = {}): AsyncIterable<MemoryEvent> {
    yield* await this.#backend.openFeed(this.name, options);
  }

  #call<Name extends keyof Operations>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return this.#backend.call(name, this.name, input);
  }
}

function named(subject: Subject): { id?: string; key?: string } {
  return typeof subject === "string" ? { id: subject } : subject;
}

function asList(ids: string | string[]): string[] {
  return Array.isArray(ids) ? ids : [ids];
}
