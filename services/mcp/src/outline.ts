const MAX_BYTES = 4096;
const [QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\{}[]');

/**
 * The top level of a JSON text of any length, with whatever is nested in it emptied: `{"params":{},"id":7}`.
 * A client waits for the answer that has its request's id, and may have written that id last. Streaming parsers hold
 * each string whole, so none of them would find it in bounded memory.
 */
export class Outline {
  readonly #kept: number[] = [];
  #depth = 0;
  #inString = false;
  #escaped = false;

  add(part: Buffer): void {
    for (let at = 0; at < part.length && this.#kept.length < MAX_BYTES; at++) {
      const byte = part[at] as number;
      const before = this.#depth;
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.#depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) this.#depth--;
      if (before <= 1 || this.#depth <= 1) this.#kept.push(byte);
    }
  }

  toString(): string {
    return Buffer.from(this.#kept).toString();
  }
}
