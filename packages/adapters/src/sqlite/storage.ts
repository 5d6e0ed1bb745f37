import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Storage } from "@annalist/engine";
import { Database, type Layout } from "./database.ts";
import { eventLog, LOG_LAYOUT } from "./event-log.ts";
import { KEYS_LAYOUT, keyStore } from "./key-store.ts";
import { MEMORIES_LAYOUT, memoryModel } from "./memory-model.ts";
import { SEARCH_LAYOUT, type SearchSettings, searchIndex } from "./search-index.ts";
import { TOKENS_LAYOUT, tokenStore } from "./token-store.ts";
import { writeLock } from "./write-lock.ts";

export const LOG_FILE = "log.db";

/** Opens or creates the embedded store. The log and the keys are the truth; `read-models` can be deleted. */
export async function sqliteStorage(dir: string, search: SearchSettings): Promise<Storage> {
  const opened: { close(): void }[] = [];
  const close = async (): Promise<void> => {
    for (const file of opened) file.close();
  };
  const open = async (file: string, layout: Layout): Promise<Database> => {
    const database = await Database.open(join(dir, file), layout);
    opened.push(database);
    return database;
  };
  // A read model is never migrated. Its layout is in its name, so a new layout is a new file, filled by replay.
  const openModel = (name: string, layout: Layout): Promise<Database> =>
    open(join("read-models", `${name}-${layout.version}.db`), layout);

  try {
    await mkdir(join(dir, "read-models"), { recursive: true, mode: 0o700 });
    const log = eventLog(await open(LOG_FILE, LOG_LAYOUT));
    const keys = keyStore(await open("keys.db", KEYS_LAYOUT));
    const tokens = tokenStore(await open("tokens.db", TOKENS_LAYOUT));
    const memories = memoryModel(await openModel("memories", MEMORIES_LAYOUT));
    const index = searchIndex(await openModel("search", SEARCH_LAYOUT), keys, search);
    const lock = writeLock(join(dir, "write.lock"));
    opened.push(lock);
    return { log, keys, tokens, memories, search: index, lock, close };
  } catch (cause) {
    await close();
    if (cause instanceof AnnalistError) throw cause;
    throw new AnnalistError("unavailable", `cannot open the store in ${dir}: ${messageOf(cause)}`, { cause });
  }
}
