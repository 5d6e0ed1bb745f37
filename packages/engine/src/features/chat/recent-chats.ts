import { LRUCache } from "lru-cache";
import type { Stream } from "../../kernel/index.ts";
import type { KnownMessages } from "./listed-turns.ts";
import type { WholeSession } from "./stored-turns.ts";

const KEPT_MS = 15 * 60_000;
const KEPT_BYTES = 32 * 2 ** 20;
/** About what a message or a turn takes beside its words. */
const OVERHEAD_BYTES = 700;

/** What the last `observe` of a session worked out. The next checks each part before it uses it. */
export interface RecentChat {
  messages?: KnownMessages;
  session?: WholeSession;
}

/** What the features that store chats need. */
export interface Chatting {
  recentChats: RecentChats;
}

/** A chat is sent again with each new turn. This spares screening and unsealing all of its history every time. */
export class RecentChats {
  readonly #chats = new LRUCache<string, RecentChat>({
    ttl: KEPT_MS,
    ttlAutopurge: true,
    maxSize: KEPT_BYTES,
    sizeCalculation: sizeOf,
  });

  get(space: Stream, session: string): RecentChat {
    return this.#chats.get(`${space.id}\n${session}`) ?? {};
  }

  set(space: Stream, session: string, chat: RecentChat): void {
    this.#chats.set(`${space.id}\n${session}`, chat);
  }
}

/** Each text is held twice, and may take two bytes for a character. */
function sizeOf({ messages, session }: RecentChat): number {
  let bytes = OVERHEAD_BYTES;
  for (const json of messages?.keys() ?? []) bytes += OVERHEAD_BYTES + 4 * json.length;
  return bytes + (session ? session.rows * OVERHEAD_BYTES + 4 * session.bytes : 0);
}
