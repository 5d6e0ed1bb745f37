import { addToGroup, headOf, likeness, readingsOf } from "@annalist/core";

interface Word {
  term: string;
  readings: string[];
}

/** The terms of a corpus, arranged so that the other forms of a word are found among few of them. */
export class Vocabulary {
  readonly #byHead = new Map<string, Word[]>();
  readonly #terms = new Set<string>();

  get size(): number {
    return this.#terms.size;
  }

  /** It ignores those that it has. */
  add(terms: Iterable<string>): void {
    for (const term of terms) {
      if (this.#terms.has(term)) continue;
      this.#terms.add(term);
      const word = { term, readings: readingsOf(term) };
      for (const head of new Set(word.readings.map(headOf))) addToGroup(this.#byHead, head, word);
    }
  }

  /** The other forms of a term, each with its likeness. */
  formsOf(term: string): Map<string, number> {
    const readings = readingsOf(term);
    const forms = new Map<string, number>();
    for (const other of readings.flatMap((reading) => this.#byHead.get(headOf(reading)) ?? [])) {
      const weight = other.term === term ? 0 : likeness(readings, other.readings);
      if (weight > 0) forms.set(other.term, weight);
    }
    return forms;
  }
}
