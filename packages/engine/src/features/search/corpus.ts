import { addToGroup, handlesOf, matcher, type Scope } from "@annalist/core";
import type { SearchChange } from "../../kernel/index.ts";
import { type Description, type Outline, outlineAt, type PackedChanges } from "./packed-changes.ts";
import { PassageVectors } from "./passage-vectors.ts";
import { Postings } from "./postings.ts";
import { SpaceLanguage } from "./space-language.ts";
import { Threads, type Turn } from "./threads.ts";
import { Visibility } from "./visibility.ts";

/** Rough costs in memory, for the cache's budget. */
const EMPTY_BYTES = 6_000;
const ROW_BYTES = 260;
const DESCRIPTION_BYTES = 200;
const SPAN_BYTES = 150;
const STATEMENT_BYTES = 400;

const NONE = -1;

/**
 * One space's search index in memory, with all of its past. A row is one content of one memory: a correction starts a
 * new row, and any other change only alters when a row is seen. Rows lie in columns, in order of revision.
 */
export class Corpus {
  readonly ids: string[] = [];
  readonly descriptions: Description[] = [];
  /** Each row's number of terms. */
  readonly lengths: number[] = [];
  readonly turns: (Turn | undefined)[] = [];
  readonly visibility = new Visibility();
  readonly revisions = this.visibility.revisions;
  readonly postings = new Postings();
  readonly vectors = new PassageVectors();
  /** The turns in which a person speaks of themselves, by each of `handlesOf`, and those of them that say something lasting. */
  readonly stating = new Map<string, number[]>();
  readonly lasting: number[] = [];
  hasRelations = false;
  /** Each memory's last row, and for each row its memory's previous one. */
  readonly #latest = new Map<string, number>();
  readonly #before: number[] = [];
  /** The memories that a correction has made something that is not searched. */
  readonly #unsearched = new Set<string>();
  /** The revisions at which each memory was used. */
  readonly #uses = new Map<string, number[]>();
  readonly #purged = new Set<number>();
  readonly #bySpeaker = new Map<string, number[]>();
  readonly #threads = new Threads();
  /** It is made when it is first needed, and then kept up. */
  #language?: SpaceLanguage;
  #bytes = EMPTY_BYTES;

  get byteLength(): number {
    return this.#bytes + this.ids.length * ROW_BYTES + this.postings.byteLength + this.vectors.byteLength;
  }

  get language(): SpaceLanguage {
    if (this.#language) return this.#language;
    this.#language = new SpaceLanguage();
    for (let row = 0; row < this.ids.length; row++) if (!this.#purged.has(row)) this.#addToLanguage(row);
    return this.#language;
  }

  apply({ entry, ...change }: SearchChange): void {
    if (entry) this.postings.add(this.ids.length, entry.terms);
    this.#fold({ ...change, entry: entry && this.#keep(entry) }, entry?.terms.length ?? 0);
  }

  /** The same for many changes, and far quicker. */
  applyPacked({ columns, postings }: PackedChanges): void {
    this.postings.addPacked(this.ids.length, postings);
    const kept = { ...columns, descriptions: columns.descriptions.map((it) => this.#keep(it)) };
    for (let i = 0; i < kept.ids.length; i++) this.#fold(outlineAt(kept, i), kept.lengths[i] as number);
  }

  /** Gives the entry of a revision its vectors, unless it has some. `squares` spares working out each one's with itself. */
  embed(revision: number, vectors: Int8Array[], squares?: number[]): void {
    const row = this.#rowsBy(revision) - 1;
    if (this.revisions[row] === revision && !this.vectors.has(row)) this.vectors.set(row, vectors, squares);
  }

  /** How many rows after a revision have not been purged. */
  countAfter(revision: number): number {
    const first = this.#rowsBy(revision);
    return this.ids.length - first - [...this.#purged].filter((row) => row >= first).length;
  }

  /** The content that a memory had at a revision. */
  rowAt(id: string, revision: number): number | undefined {
    let row = this.#latest.get(id) ?? NONE;
    while (row !== NONE && (this.revisions[row] as number) > revision) row = this.#before[row] as number;
    return row === NONE ? undefined : row;
  }

  /** The revision by which a row's memory is ordered in its session. */
  placeOf(row: number): number {
    let first = row;
    while (this.#before[first] !== NONE) first = this.#before[first] as number;
    return this.descriptions[first]?.place ?? (this.revisions[first] as number);
  }

  /** How often a memory had been used by a revision. */
  usesOf(id: string, revision: number): number {
    return (this.#uses.get(id)?.findLastIndex((use) => use <= revision) ?? -1) + 1;
  }

  /** For each row up to a scope's revision, whether the scope can see it. */
  seen(scope: Scope): Uint8Array {
    const seen = this.visibility.mark(this.#rowsBy(scope.revision), scope.revision, scope.moment);
    if (Object.values(scope.filter).every((test) => test === undefined)) return seen;
    const sees = this.#seeing(scope);
    for (let row = 0; row < seen.length; row++) if (seen[row] && !sees(row)) seen[row] = 0;
    return seen;
  }

  speakers(scope: Scope): string[] {
    const sees = this.#seeing(scope);
    return [...this.#bySpeaker].filter(([, rows]) => rows.some(sees)).map(([speaker]) => speaker);
  }

  #seeing({ revision, moment, filter }: Scope): (row: number) => boolean {
    const matches = matcher(filter);
    return (row) => {
      const span = this.visibility.spanOf(row, revision, moment);
      return span !== undefined && matches(this.descriptions[row] as Description, span.from);
    };
  }

  /** How many rows had been written by a revision. */
  #rowsBy(revision: number): number {
    const { revisions } = this;
    let low = 0;
    for (let high = revisions.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((revisions[middle] as number) <= revision) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Every field is named: a spread would give descriptions many shapes, and slow a filter several times over. */
  #keep(entry: Description): Description {
    const { kind, session, tags, metadata, early, speaker, importance, asks, role, summary, place, statements } = entry;
    this.#bytes += DESCRIPTION_BYTES + (statements?.length ?? 0) * STATEMENT_BYTES;
    if (entry.relates) this.hasRelations = true;
    if (metadata) this.#bytes += JSON.stringify(metadata).length * 2;
    return {
      kind,
      session,
      tags,
      metadata,
      early,
      speaker,
      importance,
      asks,
      role,
      summary,
      place,
      statements,
      foreignness: entry.foreignness,
    };
  }

  #fold({ revision, id, entry, spans = [], purge = [], used = [] }: Outline, length: number): void {
    for (const purged of purge === "all" ? [...this.#latest.keys()] : purge) this.#purge(purged);
    const before = entry === undefined ? undefined : this.#latest.get(id);
    if (before !== undefined) {
      this.visibility.change(before, revision);
      if (entry) this.#unsearched.delete(id);
      else this.#unsearched.add(id);
    }
    if (entry) this.#add(id, revision, entry, length, before ?? NONE);
    for (const span of spans) {
      const row = this.#latest.get(span.id);
      if (row !== undefined && !this.#unsearched.has(span.id)) this.visibility.change(row, revision, span);
      if (!entry || span.id !== id) this.#bytes += SPAN_BYTES;
    }
    for (const id of used) if (this.#latest.has(id)) addToGroup(this.#uses, id, revision);
  }

  #add(id: string, revision: number, description: Description, length: number, before: number): void {
    const { session, early, speaker, statements } = description;
    const row = this.ids.push(id) - 1;
    this.descriptions.push(description);
    this.lengths.push(length);
    this.#before.push(before);
    this.#latest.set(id, row);
    this.visibility.add(revision, early);
    this.vectors.addRow();
    this.#addToLanguage(row);
    let turn = before === NONE ? undefined : this.turns[before];
    if (early && session !== undefined) turn ??= this.#threads.add(id, session, this.placeOf(row));
    this.turns.push(turn);
    if (speaker !== undefined) addToGroup(this.#bySpeaker, speaker, row);
    if (!statements) return;
    for (const handle of new Set(statements.flatMap(handlesOf))) addToGroup(this.stating, handle, row);
    if (statements.some(({ lasts }) => lasts)) this.lasting.push(row);
  }

  #addToLanguage(row: number): void {
    this.#language?.add(this.revisions[row] as number, (this.descriptions[row] as Description).foreignness);
  }

  /** The corpus then answers just as if it had been built after the erasure. */
  #purge(id: string): void {
    const latest = this.#latest.get(id);
    if (latest === undefined) return;
    for (let row = latest; row !== NONE; row = this.#before[row] as number) {
      this.visibility.purge(row);
      this.#purged.add(row);
    }
    const turn = this.turns[latest];
    if (turn) this.#threads.remove(turn);
    for (const byId of [this.#latest, this.#unsearched, this.#uses]) byId.delete(id);
    this.#language = undefined;
  }
}
