import { statSync } from "node:fs";
import { AnnalistError, messageOf } from "@annalist/core";
import type { KeyCopy } from "@annalist/engine";
import { Database } from "../sqlite/database.ts";
import { KEYS_LAYOUT, keyStore } from "../sqlite/key-store.ts";
import { type MasterKeys, withMasterKey } from "./master-key.ts";
import type { StoredKeys } from "./stored-keys.ts";

/** Opens a copy of `keys.db`, to take keys from it into the store's `own`. The file is left as it is. */
export async function openKeyCopy(
  path: string,
  { own, ownPath, ...masterKeys }: MasterKeys & { own: StoredKeys; ownPath?: string },
): Promise<KeyCopy> {
  const [file, ownFile] = [path, ownPath].map((it) =>
    it ? statSync(it, { bigint: true, throwIfNoEntry: false }) : undefined,
  );
  if (!file?.isFile()) throw new AnnalistError("not_found", `${path} is not a file; name a copy of keys.db`);
  if (file.dev === ownFile?.dev && file.ino === ownFile.ino) {
    throw new AnnalistError("invalid", `${path} is the key store that is in use; name another copy of it`);
  }
  let db: Database | undefined;
  try {
    db = await Database.open(path, KEYS_LAYOUT, { temporary: true });
    const stored = keyStore(db);
    // This brings the temporary copy under the store's master key, so its keys can be moved as they are.
    const { ready, get } = withMasterKey(stored, masterKeys);
    await ready();
    return { get, restore: (space, ids) => move(stored, own, space, ids), close: db.close.bind(db) };
  } catch (cause) {
    db?.close();
    throw new AnnalistError("invalid", `cannot read the keys in ${path}: ${messageOf(cause)}`, { cause });
  }
}

async function move(copy: StoredKeys, own: StoredKeys, space: string, ids: string[]): Promise<void> {
  const keys = (await copy.get(space, ids)) as Map<string, Uint8Array>;
  await own.add(space, keys);
  await own.replace([...keys].map(([id, key]) => ({ space, id, from: "erased", key })));
  // A wrapped key is longer than a tombstone, so rows may have moved.
  await own.compact();
}
