import { addToGroup } from "@annalist/core";
import { keyOf, type PackedPostings } from "./packed-postings.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The rows that hold a term, as pairs of row and frequency, in order of row. */
export type Pairs = readonly number[];

/** The postings of consecutive rows. Those that came one by one have each term's row once for each occurrence. */
type Run = { first: number; packed: PackedPostings } | Map<string, number[]>;

/** Rough costs in memory. */
const NUMBER_BYTES = 11;
const TERM_BYTES = 200;

/** For each term of a corpus, the rows that hold it. They are gathered from the runs only when the term is asked for. */
export class Postings {
  readonly #runs: Run[] = [];
  readonly #gathered = new Map<string, Pairs>();
  /** It is made when it is first needed, and then kept up. */
  #vocabulary?: Vocabulary;
  #bytes = 0;

  get byteLength(): number {
    return this.#bytes + (this.#gathered.size + (this.#vocabulary?.size ?? 0)) * TERM_BYTES;
  }

  get vocabulary(): Vocabulary {
    if (this.#vocabulary) return this.#vocabulary;
    this.#vocabulary = new Vocabulary();
    for (const run of this.#runs) this.#vocabulary.add(run instanceof Map ? run.keys() : run.packed.terms());
    return this.#vocabulary;
  }

  add(row: number, terms: string[]): void {
    const last = this.#runs.at(-1);
    const run = last instanceof Map ? last : new Map<string, number[]>();
    if (run !== last) this.#runs.push(run);
    const { size } = run;
    for (const term of terms) {
      addToGroup(run, term, row);
      this.#forget(term);
    }
    this.#vocabulary?.add(terms);
    this.#bytes += terms.length * NUMBER_BYTES + (run.size - size) * TERM_BYTES;
  }

  /** Adds the rows from `first` on. */
  addPacked(first: number, packed: PackedPostings): void {
    this.#runs.push({ first, packed });
    for (const term of this.#gathered.keys()) this.#forget(term);
    this.#vocabulary?.add(packed.terms());
    this.#bytes += packed.bytes.length + TERM_BYTES;
  }

  of(term: string): Pairs {
    return this.#gathered.get(term) ?? this.#gather(term);
  }

  #gather(term: string): Pairs {
    const pairs: number[] = [];
    let first = 0;
    let last = -1;
    function count(place: number): void {
      if (first + place === last) (pairs[pairs.length - 1] as number)++;
      else pairs.push(first + place, 1);
      last = first + place;
    }
    const key = keyOf(term);
    for (const run of this.#runs) {
      first = run instanceof Map ? 0 : run.first;
      if (run instanceof Map) run.get(term)?.forEach(count);
      else run.packed.find(key, count);
    }
    // Only what the corpus has is kept, or queries could fill the memory.
    if (pairs.length > 0) this.#gathered.set(term, pairs);
    this.#bytes += pairs.length * NUMBER_BYTES;
    return pairs;
  }

  #forget(term: string): void {
    this.#bytes -= (this.#gathered.get(term)?.length ?? 0) * NUMBER_BYTES;
    this.#gathered.delete(term);
  }
}
