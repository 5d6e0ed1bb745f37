import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { AnnalistError, isPlainObject, parse, tryJson } from "@annalist/core";
import { LOG_FILE } from "@annalist/library/internal";
import { z } from "zod";
import { agentNamed } from "../agents/index.ts";
import { agentsStoreDir, projectOfSession } from "../places.ts";
import { type OpenStore, openAgentsStore } from "../store.ts";
import { sessionName } from "../turns.ts";
import { recordFault } from "./faults.ts";
import { Session } from "./session.ts";
import { removeOldTold } from "./told.ts";
import type { Call } from "./wire.ts";

const named = z.object({ hook_event_name: z.string() });

/** Answers the hooks of any number of agents, from one store that it opens when it is first needed. */
export class Responder {
  readonly #sessions = new Map<string, Session>();
  #store?: Promise<OpenStore>;
  /** Which file the log was when the store was opened, unless a server has it. */
  #logFile?: string;

  /** Whether the store's folder has been deleted or replaced, so that what is written would be lost. */
  get hasLostStore(): boolean {
    return this.#logFile !== undefined && this.#logFile !== logFile();
  }

  /** What the hook is to print. A fault is recorded, and gives nothing. */
  async respond({ agent: name, input, deadline, startedIn }: Call): Promise<string> {
    try {
      const agent = agentNamed(name);
      const event = eventIn(input);
      const { hook_event_name: type } = parse(named, event);
      // Cursor also runs Claude Code's hooks, with events of its own, which are passed over here.
      const happening = Object.hasOwn(agent.hooks, type) ? agent.hooks[type]?.read(event) : undefined;
      if (!happening) return "";
      const { sessionId, cwd, eventId } = parse(agent.origin, event);
      if (!isAbsolute(cwd))
        throw new AnnalistError("invalid", "the event's working directory must be an absolute path");
      const { space, root, hasOptedOut } = projectOfSession(cwd, startedIn);
      if (hasOptedOut) return "";

      const store = await this.#open();
      const identity = { agent: name, space, session: sessionName(agent, sessionId) };
      const key = JSON.stringify(identity);
      const session = this.#sessions.get(key) ?? new Session(store, identity);
      this.#sessions.set(key, session);
      const context = await session.handle(happening, { cwd, root, eventId, deadline });
      return context && `${JSON.stringify(agent.output(type, context))}\n`;
    } catch (error) {
      recordFault(name, error);
      return "";
    }
  }

  /** To close a store that is lost could touch the files that have taken its place. */
  async close(): Promise<void> {
    if (this.hasLostStore) return;
    const closing = [...this.#sessions.values()].map((session) => session.close());
    await Promise.all(closing.map((it) => it.catch((error) => recordFault("the resident process", error))));
    await (await this.#store)?.close();
  }

  #open(): Promise<OpenStore> {
    const onWarning = (message: string): void => recordFault("the store", message);
    this.#store ??= openAgentsStore({ onWarning, onProgress() {} }).then(
      (store) => {
        this.#logFile = logFile();
        removeOldTold();
        return store;
      },
      (error) => {
        this.#store = undefined;
        throw error;
      },
    );
    return this.#store;
  }
}

function logFile(): string | undefined {
  const stats = statSync(join(agentsStoreDir(), LOG_FILE), { throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}

/** PowerShell puts a byte order mark first, which the decoder drops. */
function eventIn(input: Buffer): object {
  const event = tryJson(new TextDecoder().decode(input));
  if (isPlainObject(event)) return event;
  throw new AnnalistError("invalid", "standard input must be the event, as a JSON object in UTF-8");
}
