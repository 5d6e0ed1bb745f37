import { newId, random } from "../log/random.ts";
import type { KeyStore } from "../ports/index.ts";

const KEY_BYTES = 32;
const MOST = 64;
/** So short that no backup of the keys holds one for a memory written much later, which would outlive its erasure. */
export const SPARE_KEYS_MS = 1_000;

/**
 * A key must be durable before its event, which would cost every commit a second sync. So in a burst of writes, ids are
 * drawn ahead and their keys stored along with those that are needed now. One that is never used seals nothing.
 */
export class SpareKeys {
  readonly #unused: string[] = [];
  readonly #stored = new Set<string>();
  #commits = 0;

  nextId(now: string): string {
    return this.#unused.pop() ?? newId(now);
  }

  /** Returns once each of the ids has a durable key, or a tombstone. */
  async provide(keys: KeyStore, space: string, ids: string[], now: string): Promise<void> {
    const lacking = ids.filter((id) => !this.#stored.delete(id));
    const wanted = Math.min(Math.floor(this.#commits++ / 4), MOST);
    if (lacking.length === 0) return;
    const spare = Array.from({ length: wanted - this.#unused.length }, () => newId(now));
    await keys.add(space, new Map([...lacking, ...spare].map((id) => [id, random(KEY_BYTES)])));
    for (const id of spare) {
      this.#unused.push(id);
      this.#stored.add(id);
    }
  }
}
