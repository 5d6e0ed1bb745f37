import {
  type ClearEvent,
  inRuns,
  label,
  type Memory,
  type Moment,
  millis,
  momentOf,
  offsetOf,
  present,
  revisionIn,
  type Snapshot,
  type Version,
} from "@annalist/core";
import { retryAfterReset } from "../async/retry.ts";
import { yieldIfDue } from "../async/time-slice.ts";
import { hashFingerprint } from "../log/hashes.ts";
import { clearEventsAt, eachEventAt, eventsAt, type OpenedEvent } from "../log/read.ts";
import { Keyring } from "../log/seal.ts";
import type { Stream } from "../log/stream.ts";
import type { MemoryModel, Ports, Range, Row, RowQuery } from "../ports/index.ts";
import { withSessions } from "../projections/memories.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import type { AnswerSize } from "./answer-size.ts";

const PAGE = 500;
/** Of this many turns that were stored last, the one that was said last gives the zone. So an old chat can be imported. */
const ZONED_TURNS = 20;

/** With no `projections`, a reset is for the caller to handle. */
export type ReaderSource = Pick<Ports, "log" | "keys" | "memories" | "timeZone"> & { projections?: ProjectionRunner };

/** Its labels are plain, and its revision is the reader's unless it gives one. */
export type Query = Partial<RowQuery>;

/**
 * One space at one snapshot. It hashes labels, unseals content, and replays the memories model if that is reset.
 * A row is a version whose content is still sealed. Whatever has been erased by the time it is unsealed is left out.
 */
export class Reader {
  readonly space: Stream;
  readonly snapshot: Snapshot;
  readonly revision: number;
  readonly moment: Moment;
  readonly #source: ReaderSource;

  constructor(source: ReaderSource, space: Stream, snapshot: Snapshot, validAt?: string) {
    this.#source = source;
    this.space = space;
    this.snapshot = snapshot;
    this.revision = revisionIn(snapshot, space.name);
    this.moment = momentOf(snapshot, validAt);
  }

  /** The same space at another snapshot, which the memories model must have reached. */
  at(snapshot: Snapshot): Reader {
    return new Reader(this.#source, this.space, snapshot);
  }

  async rows(query: Query): Promise<Row[]> {
    if (query.ids?.length === 0 || query.labels?.length === 0) return [];
    return this.#askForRows((model) => model.find(this.space.id, this.#stored(query)));
  }

  /** All of a query's rows, a page at a time. Its `limit` is the size of the first page. */
  async *scan(query: Query): AsyncGenerator<Row[]> {
    for (let { after, limit = PAGE } = query; ; limit = PAGE) {
      const rows = await this.rows({ ...query, after, limit });
      yield rows;
      if (rows.length < limit) return;
      after = rows.at(-1)?.created;
    }
  }

  count(query: Query): Promise<number> {
    return this.#ask((model) => model.count(this.space.id, this.#stored(query)));
  }

  /** False if no row has any of some labels. */
  mayHave(labels: string[]): Promise<boolean> {
    const hashes = labels.map((name) => this.#hash(name));
    return this.#ask((model) => model.mayHave(this.space.id, hashes, this.revision));
  }

  /** Of a key's holders, the last to start by `at`, and then the `later` next. */
  holders(key: string, at: number, later = 0): Promise<Row[]> {
    const slot = this.#hash(label.key(key));
    return this.#askForRows((model) => model.holders(this.space.id, slot, { revision: this.revision, at, later }));
  }

  /** Every version that a memory or a key has had. */
  history(of: { id: string } | { key: string }, range?: Range): Promise<Row[]> {
    const subject = "id" in of ? of : { slot: this.#hash(label.key(of.key)) };
    return this.#askForRows((model) => model.versions(this.space.id, subject, this.revision, range));
  }

  /** The revisions of the events that are marked with a label. */
  marks(name: string, range?: Range, until = this.revision): Promise<number[]> {
    return this.#ask((model) => model.marks(this.space.id, this.#hash(name), until, range));
  }

  /** An erasure reaches the past, so one after the snapshot counts too. */
  async isErased(id: string): Promise<boolean> {
    const { revision } = await this.#ask((model) => model.checkpoint(this.space.id));
    return (await this.marks(label.erased(id), { limit: 1 }, Math.max(revision, this.revision))).length > 0;
  }

  /** Whether anything has ever been forgotten or erased here. */
  async hasWithdrawn(): Promise<boolean> {
    return (await this.marks(label.withdrawal, { limit: 1 })).length > 0;
  }

  /** Those of some fingerprints that belong to what has been erased, unless the whole space has been since. */
  async erasedAmong(fingerprints: () => string[]): Promise<Set<string>> {
    const latest = async (name: string): Promise<number> =>
      (await this.marks(name, { order: "newest", limit: 1 }))[0] ?? 0;
    const erasure = await latest(label.erasure);
    const cleared = erasure && (await latest(label.cleared));
    if (erasure === cleared) return new Set();
    const byMark = new Map(fingerprints().map((it) => [this.#hash(label.fingerprint(hashFingerprint(it))), it]));
    const marked = await this.#ask((model) => model.marked(this.space.id, [...byMark.keys()], cleared));
    return new Set(marked.map((mark) => byMark.get(mark) as string));
  }

  /** A row is small but its content may not be, so rows are unsealed one at a time. */
  async *each(rows: Row[]): AsyncGenerator<Version> {
    for (const some of inRuns(rows, PAGE)) {
      const ids = some.map(({ standing }) => standing.id);
      const keyring = await Keyring.fetch(this.#source.keys, this.space, ids);
      for (const row of some) {
        await yieldIfDue();
        const { sealed, written } = row.content;
        const payload = written ? (await this.events([written]))[0]?.payload : keyring.payload(row.standing.id, sealed);
        if (payload?.content) yield { ...row, content: payload.content };
      }
    }
  }

  /** A read whose caller chooses how many memories it gives passes the `size` of its answer. */
  async open(rows: Row[], size?: AnswerSize): Promise<Version[]> {
    const versions: Version[] = [];
    for await (const version of this.each(rows)) {
      size?.add(version.content, "ask for fewer memories");
      versions.push(version);
    }
    return versions;
  }

  /** The versions that a query selects, one at a time. */
  async *select(query: Query): AsyncGenerator<Version> {
    for await (const rows of this.scan(query)) yield* this.each(rows);
  }

  /** The same, all at once. */
  async find(query: Query): Promise<Version[]> {
    const versions: Version[] = [];
    for await (const rows of this.scan(query)) versions.push(...(await this.open(rows)));
    return versions;
  }

  /** A version as callers see it. */
  readonly present = (version: Version): Memory => present(this.space.name, version, this.moment.at);

  /** Some memories by id. With a `moment`, only those that are visible then. */
  async memories(query: Pick<Query, "ids" | "moment">, size?: AnswerSize): Promise<Map<string, Memory>> {
    const versions = await this.open(await this.rows(query), size);
    return new Map(versions.map((version) => [version.standing.id, this.present(version)]));
  }

  events(revisions: number[]): Promise<OpenedEvent[]> {
    return eventsAt(this.#source, this.space, revisions);
  }

  eachEvent(revisions: number[]): AsyncGenerator<OpenedEvent> {
    return eachEventAt(this.#source, this.space, revisions);
  }

  /** These need no key, and so outlive erasure. */
  clearEvents(revisions: number[]): Promise<ClearEvent[]> {
    return clearEventsAt(this.#source.log, this.space, revisions);
  }

  /** The zone that was chosen, or else the offset of the newest turn that was dated with one. */
  async knownZone(): Promise<string | undefined> {
    if (this.#source.timeZone) return this.#source.timeZone;
    const rows = await this.rows({ labels: [label.zoned], order: "newest", limit: ZONED_TURNS });
    const [newest = ""] = rows.map(({ standing }) => standing.validFrom).sort((a, b) => millis(b) - millis(a));
    return offsetOf(newest);
  }

  #stored(query: Query): RowQuery {
    return { revision: this.revision, ...query, labels: query.labels?.map((name) => this.#hash(name)) };
  }

  #hash(name: string): string {
    return this.space.hashLabel(name);
  }

  async #askForRows(question: (model: MemoryModel) => Promise<Row[]>): Promise<Row[]> {
    return withSessions(this.space, await this.#ask(question));
  }

  /** The past is fixed, so after a replay the same question has the same answer. */
  #ask<T>(question: (model: MemoryModel) => Promise<T>): Promise<T> {
    const { memories, projections } = this.#source;
    if (!projections) return question(memories);
    return retryAfterReset(async (again) => {
      if (again) await projections.catchUp("memories", this.space);
      return question(memories);
    });
  }
}
