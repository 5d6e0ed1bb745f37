import type { Corpus } from "@annalist/engine";
import { LRUCache } from "lru-cache";

/** The part of the budget that the small spaces keep, however large the large one is. */
const LEAST_SHARE = 1 / 4;

/** The spaces whose search index is in memory, within a budget. */
export class CorpusCache<Loaded extends { corpus: Corpus }> {
  readonly #bytes: number;
  readonly #small: LRUCache<string, Loaded>;
  /** The last space to be searched that takes over half of the budget. It is held apart, so that small ones do not evict it. */
  #large?: { space: string; loaded: Loaded };

  constructor(bytes: number) {
    this.#bytes = bytes;
    this.#small = new LRUCache<string, Loaded>({ maxSize: bytes, sizeCalculation: sizeOf });
  }

  get(space: string): Loaded | undefined {
    return this.#large?.space === space ? this.#large.loaded : this.#small.get(space);
  }

  /** Call it again whenever the corpus has grown. */
  set(space: string, loaded: Loaded): void {
    const isLarge = sizeOf(loaded) > this.#bytes / 2;
    if (isLarge || this.#large?.space === space) this.#large = isLarge ? { space, loaded } : undefined;
    // The cache measures a value only when it is new to it.
    this.#small.delete(space);
    if (!isLarge) this.#small.set(space, loaded);
    const left = this.#bytes - (this.#large ? sizeOf(this.#large.loaded) : 0);
    while (this.#small.calculatedSize > Math.max(left, this.#bytes * LEAST_SHARE) && this.#small.size > 1)
      this.#small.pop();
  }
}

function sizeOf({ corpus }: { corpus: Corpus }): number {
  return corpus.byteLength + 4096;
}
