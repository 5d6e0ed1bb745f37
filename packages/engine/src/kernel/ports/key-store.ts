export type ContentKey = Uint8Array | "erased";

export interface KeyStore {
  /** The keys that exist, by id. */
  get(space: string, ids: string[]): Promise<Map<string, ContentKey>>;
  /** Durably adds each key, unless its id already has a key or a tombstone. */
  add(space: string, keys: Map<string, Uint8Array>): Promise<void>;
  /** Durably leaves a tombstone at each id. After `Storage.scrub` there is no trace of its key. */
  destroy(space: string, ids: string[]): Promise<void>;
  /** The same for every key that a space has. */
  destroyAll(space: string): Promise<void>;
}

/** Another copy of the key store, such as one from a backup. */
export interface KeyCopy extends Pick<KeyStore, "get"> {
  /** Durably puts its keys for these ids into the store's own, where that has none or a tombstone. */
  restore(space: string, ids: string[]): Promise<void>;
  close(): void;
}
