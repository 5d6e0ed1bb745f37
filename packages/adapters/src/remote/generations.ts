import { randomInt } from "node:crypto";
import { AnnalistError } from "@annalist/core";
import { type ChainPosition, ORIGIN } from "@annalist/engine";
import { LRUCache } from "lru-cache";

/** Which copy of a space's read model is live, and how far it has got. A later copy has a higher number. */
export interface Pointer extends ChainPosition {
  generation: number;
}

export const START: Pointer = { generation: 0, revision: ORIGIN.revision, hash: ORIGIN.hash };

const SWAP_TRIES = 200;

export interface Pointers {
  get(space: string): Promise<Pointer | undefined>;
  /** Says whether the pointer has got to `to`. It must never go back. No `from` means that the space had none. */
  move(space: string, from: Pointer | undefined, to: Pointer): Promise<boolean>;
  /** Deletes what belongs to the generations before this one. */
  sweep(space: string, generation: number): Promise<unknown>;
}

/**
 * Checkpoints and rebuilds for a read model on a server, with no transaction and no lock that a killed process could
 * leave held. It addresses the live generations, or one draft, whose checkpoint is only in memory.
 */
export class Generations {
  readonly #pointers: Pointers;
  /** The generation that each space was last seen at, which saves a round trip before each read. */
  readonly #seen = new LRUCache<string, number>({ max: 10_000 });
  #draft?: Pointer;
  /** A draft that failed leaves its rows behind, so its number is not used again. */
  #lastDraft = 0;

  constructor(pointers: Pointers, draft?: Pointer) {
    this.#pointers = pointers;
    this.#draft = draft;
  }

  async checkpoint(space: string): Promise<ChainPosition> {
    const { revision, hash } = await this.pointer(space);
    return { revision, hash };
  }

  async pointer(space: string): Promise<Pointer> {
    return (await this.#find(space)) ?? START;
  }

  /**
   * Reads the generation, and again if a rebuild swapped that one out meanwhile. To show that, a read also gives the
   * pointer as it was afterwards.
   */
  async read<T>(space: string, read: (generation: number) => Promise<{ found: T; pointer?: Pointer }>): Promise<T> {
    const generation = this.#draft?.generation ?? this.#seen.get(space) ?? START.generation;
    const { found, pointer = START } = await read(generation);
    if (this.#draft || pointer.generation === generation) return found;
    this.#seen.set(space, pointer.generation);
    return this.read(space, read);
  }

  async advance(
    space: string,
    from: number,
    to: ChainPosition,
    work: (generation: number) => Promise<void>,
  ): Promise<boolean> {
    const found = await this.#find(space);
    const { generation, revision } = found ?? START;
    if (revision !== from) return false;
    await work(generation);
    const next = { generation, ...to };
    if (this.#draft) this.#draft = next;
    else if (!(await this.#pointers.move(space, found, next))) {
      const { generation: live } = await this.pointer(space);
      if (live > generation) await this.#pointers.sweep(space, live);
      return false;
    }
    return true;
  }

  async rebuild(space: string, fill: (draft: Generations) => Promise<unknown>): Promise<void> {
    const newest = Math.max((await this.pointer(space)).generation, this.#lastDraft);
    const generation = Math.max(Date.now() * 1_000, newest + 1) + randomInt(1_000);
    this.#lastDraft = generation;
    const draft = new Generations(this.#pointers, { ...START, generation });
    for (let swapped = false, tries = 0; !swapped; tries++) {
      if (tries === SWAP_TRIES)
        throw new AnnalistError("unavailable", `${space} is too busy for a rebuild to catch up`);
      const before = await this.checkpoint(space);
      await fill(draft);
      const live = await this.#find(space);
      const filled = await draft.checkpoint(space);
      if (live && live.generation > generation) {
        await this.#pointers.sweep(space, live.generation);
        throw new AnnalistError("conflict", `another rebuild of ${space} finished first`);
      }
      // Readers have seen whatever the live one reached while the draft was filling, so the draft must have it too.
      if (live && filled.revision < live.revision && live.revision !== before.revision) continue;
      swapped = await this.#pointers.move(space, live, { generation, ...filled });
    }
    await this.#pointers.sweep(space, generation);
  }

  async #find(space: string): Promise<Pointer | undefined> {
    if (this.#draft) return this.#draft;
    const pointer = await this.#pointers.get(space);
    this.#seen.set(space, (pointer ?? START).generation);
    return pointer;
  }
}
