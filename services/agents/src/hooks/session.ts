import { resolve } from "node:path";
import { isPleasantry, type Memory, type Output, type Store, type StoreInput } from "@annalist/core";
import type { Happening, Speech } from "../agents/agent.ts";
import { agentsStoreDir, userSpace } from "../places.ts";
import { batchesOf, type Entry, endsOf, nextMessages, type StoredTurn, storedTurns, wordsOf } from "../turns.ts";
import { recordFault } from "./faults.ts";
import { readTold, writeTold } from "./told.ts";

/** Claude Code and Cursor put a longer context in a file, in place of the prompt. Codex does so at 2,500 tokens. */
const MOST_CHARS = 9_000;
export const TOKENS = { atStart: 1_500, withPrompt: 800 };
/** About as many turns as those tokens hold. */
const MOST_HITS = 20;
/** Of a long prompt, such as a pasted log with a question, this many characters from each end are the query. */
const QUERY_END = 1_000;
/** The longest wait for the model and the index: as a rule, and while they are known to be behind. */
const WAIT_MS = { usual: 2_000, behind: 300 };
/** What a read needs besides its wait. */
const MARGIN_MS = 1_000;

interface Identity {
  agent: string;
  space: string;
  session: string;
}

/** Where an event happened, and by when it must be answered. */
interface Circumstances {
  cwd: string;
  /** The top of the project's work tree. */
  root: string;
  eventId?: string;
  deadline: number;
}

/** One session of an agent in one project. It takes its events one at a time, in the order in which they came. */
export class Session {
  readonly #store: Store;
  readonly #identity: Identity;
  readonly #key: string;
  /** The files that have changed since the last turn. They are stored with the next. */
  #changed = new Set<string>();
  #root = "";
  /** The session's turns as they were last read. */
  #stored: StoredTurn[] = [];
  #isBehind = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(store: Store, identity: Identity) {
    this.#store = store;
    this.#identity = identity;
    this.#key = JSON.stringify([agentsStoreDir(), process.env.ANNALIST_URL, identity]);
  }

  /** Gives the text to add to the model's context, which may be empty. */
  handle(happening: Happening, circumstances: Circumstances): Promise<string> {
    const handled = this.#queue.then(() => this.#handle(happening, circumstances));
    this.#queue = handled.catch(() => {});
    return handled;
  }

  /** Stores the names of the files of an exchange that never got its answer. */
  async close(): Promise<void> {
    await this.#queue;
    if (this.#changed.size > 0) await this.#record();
  }

  async #handle(happening: Happening, { cwd, root, eventId, deadline }: Circumstances): Promise<string> {
    this.#root = root;
    switch (happening.type) {
      case "start":
      case "resume":
        if (happening.type === "start") writeTold(this.#key, "");
        return this.#tell({}, deadline).finally(() => this.#warmUp());
      case "compaction":
        writeTold(this.#key, "");
        return "";
      case "edit":
        for (const path of happening.paths) this.#changed.add(resolve(cwd, path));
        return "";
      case "answer":
      case "prompt": {
        const prompt = await this.#record(happening, eventId);
        if (!prompt || isPleasantry(prompt.text)) return "";
        return this.#tell({ query: endsOf(prompt.text, QUERY_END), turn: prompt.id }, deadline);
      }
    }
  }

  /** For a prompt it gives the turn, unless that has no words, is forgotten or erased, or has been answered. */
  async #record(said?: Speech, eventId?: string): Promise<Memory | undefined> {
    const { agent, space: name, session } = this.#identity;
    const space = this.#store.space(name);
    const stored = await storedTurns(space, session, this.#stored);
    this.#stored = stored;
    const entries: Entry[] = [{ type: "edit", paths: [...this.#changed] }, ...(said ? [{ ...said, eventId }] : [])];
    // A name that cannot be stored must not fail every later turn.
    this.#changed = new Set();
    const messages = nextMessages(entries, this.#root, stored);
    let observed: Output<"observe"> | undefined;
    for (const batch of batchesOf(messages))
      observed = await space.observe({ session, messages: batch }, { actor: agent });
    if (said?.type !== "prompt" || wordsOf(said) === "" || observed?.skipped) return undefined;
    // A hook that fires again at once finds its prompt stored.
    const latest = stored.findLast(({ metadata }) => !metadata?.files);
    const last = messages.at(-1)?.role === "user" ? observed?.results.at(-1) : latest?.role === "user" && latest;
    return last ? space.get(last.id) : undefined;
  }

  /** Loads the model and the search index while the user types. If that fails, the first prompt says why. */
  #warmUp(): void {
    this.#store.recall([this.#identity.space, userSpace()], "warm up", { minRelevance: 1 }).catch(() => {});
  }

  async #tell({ query, turn }: Pick<StoreInput<"context">, "query" | "turn">, deadline: number): Promise<string> {
    const { agent, space, session } = this.#identity;
    // The agent has gone on without it, so a trace would record what was never told.
    if (Date.now() >= deadline) return "";
    const before = readTold(this.#key);
    const { text, memories, degraded, told, trace } = await this.#store.context([space, userSpace()], query, {
      session,
      turn,
      told: before,
      profiles: "all",
      maxTokens: before === "" ? TOKENS.atStart : TOKENS.withPrompt,
      maxChars: MOST_CHARS,
      limit: MOST_HITS,
      waitMs: Math.max(0, Math.min(this.#isBehind ? WAIT_MS.behind : WAIT_MS.usual, deadline - Date.now() - MARGIN_MS)),
      trace: true,
      actor: agent,
      requestId: session,
    });
    this.#isBehind = degraded.length > 0;
    for (const { message } of degraded) recordFault(agent, message);
    if (Date.now() >= deadline) throw new Error(`the context of trace ${trace} came too late to reach the agent`);
    writeTold(this.#key, told ?? before);
    return memories.length > 0 ? text : "";
  }
}
