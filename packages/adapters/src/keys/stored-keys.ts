import type { ContentKey, KeyStore } from "@annalist/engine";

export interface StoredKey<Key = ContentKey> {
  space: string;
  id: string;
  key: Key;
}

/** A key store as its backend has it, whose keys may be wrapped. */
export interface StoredKeys extends KeyStore {
  /** Every entry, a page at a time. Those that are added meanwhile may be left out. */
  scan(): AsyncIterable<StoredKey[]>;
  /** Durably changes each key that is still `from`, so that an erasure meanwhile stands. */
  replace(changes: (StoredKey<Uint8Array> & { from: ContentKey })[]): Promise<void>;
  /** Leaves no copy of a key that was replaced, as far as the backend allows. */
  compact(): Promise<void>;
}
