import { Keyring, type KeyStore, type SearchChange, seal } from "@annalist/engine";

// A search index is stored as a journal of changes, which a process folds into a corpus in memory.

/** A change as a journal holds it. Its entry is sealed under its memory's key, so it goes when that does. */
interface SealedChange {
  revision: number;
  id: string;
  clear: string;
  sealed?: Uint8Array | null;
}

export function keyringOf(keys: KeyStore, space: string, rows: { id: string }[]): Promise<Keyring> {
  const ids = rows.map(({ id }) => id);
  return Keyring.fetch(keys, space, ids);
}

export function sealChange({ revision, id, entry, spans, purge, used }: SearchChange, keyring: Keyring): SealedChange {
  const clear = JSON.stringify({ spans, purge, used, entry: entry ? undefined : entry });
  return { revision, id, clear, sealed: entry ? seal(keyring.key(id), JSON.stringify(entry)) : null };
}

export function openChange({ revision, id, clear, sealed }: SealedChange, keyring: Keyring): SearchChange {
  const change: SearchChange = { revision, id, ...JSON.parse(clear) };
  if (sealed) change.entry = JSON.parse(keyring.unseal(id, sealed)?.toString() ?? "null");
  return change;
}
