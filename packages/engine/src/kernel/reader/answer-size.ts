import { AnnalistError, footprintOf, limits } from "@annalist/core";

/** Counts what a read has gathered, so that it stops before the answer is more than a process can hold. */
export class AnswerSize {
  #bytes = 0;

  /** Counts an item, and says whether there was room for it. A page that has no room ends with a cursor. */
  fits(item: unknown): boolean {
    this.#bytes += footprintOf(item);
    return this.#bytes <= limits.answerBytes;
  }

  /** Counts an item of an answer that cannot end early. `help` says how to ask for less. */
  add(item: unknown, help: string): void {
    if (!this.fits(item)) throw answerTooLarge(help);
  }
}

export function answerTooLarge(help: string): AnnalistError {
  return new AnnalistError("too_large", `the answer exceeds the limit of ${limits.answerBytes} bytes; ${help}`);
}
