import { type Memory, type Offer, type Shown, TOLD, wordingOf } from "@annalist/core";
import type { JointRead } from "../../kernel/index.ts";

/**
 * What a model already has, over a series of contexts: what they showed, and its own session's turns since the first.
 * As text, it is the revision of the first context and a mark for each thing shown. A mark is a keyed hash of a wording,
 * so a repeat of a memory counts as told, and a revised memory does not.
 */
export class Told {
  /** Whether there has been a context before. */
  readonly hasBegun: boolean;
  readonly #readers: JointRead["readers"];
  readonly #session?: string;
  readonly #since: number;
  readonly #marks: Set<string>;

  constructor(text: string, readers: JointRead["readers"], session: string | undefined) {
    const [since, ...marks] = text.split(".");
    this.hasBegun = text !== "";
    this.#readers = readers;
    this.#session = session;
    this.#since = Math.min(this.hasBegun ? Number(since) : Infinity, readers[0].revision);
    this.#marks = new Set(marks);
  }

  has(offer: Offer): boolean {
    const { memory, passage, sentences } = offer;
    const isTurn = memory.kind === "episodic" && memory.key === undefined;
    if (isTurn && memory.space === this.#readers[0].space.name && this.hasHeard(memory.session, memory.revision))
      return true;
    const part = passage ?? sentences?.[0];
    return this.#marks.has(this.#markOf({ memory })) || (!!part && this.#marks.has(this.#markOf({ memory, part })));
  }

  /** Whether a turn of the first space was said to the model or by it. */
  hasHeard(session: string | undefined, revision: number): boolean {
    return session !== undefined && session === this.#session && revision > this.#since;
  }

  add(shown: Shown[]): void {
    for (const it of shown) this.#marks.add(this.#markOf(it));
  }

  /** The oldest marks give way, by which time no model has those memories in view. */
  toString(): string {
    return [this.#since, ...[...this.#marks].slice(-TOLD.marks)].join(".");
  }

  #markOf({ memory, part }: { memory: Memory; part?: Shown["part"] }): string {
    const { space } = this.#readers.find((it) => it.space.name === memory.space) ?? this.#readers[0];
    const hash = space.keyedHash(`told:${wordingOf(memory)} ${part?.start} ${part?.end}`);
    return hash.replace(/[^a-z]/gi, "").slice(0, TOLD.markLength);
  }
}
