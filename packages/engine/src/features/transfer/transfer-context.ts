import {
  AnnalistError,
  type Backend,
  endsStream,
  forgottenIn,
  type Grant,
  label,
  type MemoryEvent,
  type Point,
  purgedBy,
  type Snapshot,
  type Version,
} from "@annalist/core";
import {
  appendEvents,
  Chain,
  type ChainPosition,
  type Context,
  chainPositionAt,
  checkSpelling,
  type DirectoryEntry,
  eachSpace,
  erasedAmong,
  type Head,
  knownSpaces,
  type LostKeys,
  machineZone,
  type OpenedEvent,
  type Ports,
  read,
  readClear,
  readCommits,
  readHead,
  Stream,
} from "../../kernel/index.ts";
import { maySeeRequest, requestOf } from "../audit/find-traces.ts";
import { restoreKeys } from "../erasure/recover.ts";
import { type ImportItem, type ImportResult, importMemories } from "./import.ts";
import type { ImportRun, Outcome } from "./import-run.ts";
import { type Withdrawal, withdrawImports } from "./withdraw.ts";

/** All that export and import may do with a store. */
export interface TransferContext
  extends Pick<Backend, "call">,
    Pick<Ports, "embedder" | "secrets" | "progress" | "warn" | "hasMasterKey"> {
  /** The same store, as a caller sees it. */
  for(caller: Grant | undefined, timeZone?: string): TransferContext;
  spaces(prefix?: string): Promise<Stream[]>;
  named(name: string): Promise<Stream>;
  /** The space with an entry's id, as it is now. If the store has none, it is a new one that is as the entry says. */
  find(entry: DirectoryEntry): Promise<Stream>;
  head(space: Stream): Promise<Head>;
  snapshot(space: Stream, asOf: Point | undefined, field?: string): Promise<Snapshot>;
  positionAt(space: Stream, revision: number): Promise<ChainPosition>;
  read(space: Stream, from: ChainPosition, until: number): AsyncIterable<OpenedEvent[]>;
  /** The queries of the traced reads that had a space as their first, up to a revision. */
  queries(space: Stream, until: number): AsyncIterable<{ recordedAt: string; query: string }>;
  /** By id, the words that some turns had lost at a snapshot, and could get back. */
  forgottenPassages(space: Stream, ids: string[], asOf: Snapshot): Promise<Map<string, string[]>>;
  /** Whether the store has a memory, or had it until it was erased. */
  hasHad(space: Stream, id: string): Promise<boolean>;
  /** The memories among these that came erased in an archive, and whose erasure the log does not have yet. */
  erasedAhead(space: Stream, ids: string[]): Promise<Set<string>>;
  /** A revision whose erasures have all taken effect, and those of the last erasure and the last `eraseAll`, or 0. */
  lastErasures(space: Stream): Promise<Record<"revision" | "erased" | "cleared", number>>;
  /** The id of each event in a range whose content was erased, or given up by a repair. */
  withoutContent(space: Stream, after: number, until: number): Promise<string[]>;
  /** Those of some lost ids that an erasure has reached. */
  erasedAmong(space: Stream, lost: string[]): Promise<string[]>;
  /** Appends events that were decided elsewhere, or returns false if the log has moved past `expected`. */
  restore(space: Stream, expected: number, events: MemoryEvent[]): Promise<boolean>;
  /** What the repairs up to a revision gave up, as far as they have been projected. */
  lostKeys(space: Stream, revision: number): Promise<LostKeys>;
  /** Takes the keys that the store lacks from a copy of its `keys.db`, and returns how many. */
  restoreKeys(path: string): Promise<number>;
  /** The zone that was chosen for the store, or else the machine's. */
  zone(): string;
  /** The memories that have any of some labels, oldest first. */
  labelled(space: Stream, labels: string[]): AsyncIterable<Version>;
  importMemories(space: Stream, items: ImportItem[], run: ImportRun): Promise<ImportResult>;
  withdrawImports(space: Stream, withdrawals: Withdrawal[], run: ImportRun): Promise<Outcome[]>;
}

export function transferContext(context: Context, call: Backend["call"]): TransferContext {
  const { log, keys, streams, directory, projections, embedder, secrets, progress, warn, hasMasterKey } = context;
  return {
    call,
    for: (caller, timeZone = context.timeZone) => transferContext({ ...context, caller, timeZone }, call),
    embedder,
    secrets,
    progress,
    warn,
    hasMasterKey,
    spaces: (prefix) => knownSpaces(context, { prefix }),
    named: (name) => streams.named(name),
    async find(entry) {
      const space = await streams.withId(entry.id);
      return space.isNew ? Stream.unregistered(entry, directory) : space;
    },
    head: (space) => readHead(log, space),
    snapshot: async (space, asOf, field) => (await read(context, space, { asOf }, field)).snapshot,
    positionAt: (space, revision) => chainPositionAt(log, space, revision),
    async *read(space, from, until) {
      for await (const page of readCommits(context, new Chain(space, from), until)) {
        for (const event of page) {
          if (event.payload?.trace && !(await maySeeRequest(context, event.payload.trace))) event.payload = null;
        }
        yield page;
      }
    },
    async *queries(space, until) {
      const reader = await read(context, space);
      for await (const { id, recordedAt, payload } of reader.eachEvent(await reader.marks(label.traces, {}, until))) {
        const query = payload?.trace && (await requestOf(context, id, payload.trace)).query;
        if (query !== undefined) yield { recordedAt, query };
      }
    },
    async forgottenPassages(space, ids, asOf) {
      const turns = await (await read(context, space, { asOf })).find({ ids });
      return new Map(turns.map((turn) => [turn.standing.id, forgottenIn(turn)]));
    },
    hasHad: async (space, id) => (await keys.get(space.id, [id])).has(id),
    async erasedAhead(space, ids) {
      const ahead = new Set<string>();
      for (const [id, key] of await keys.get(space.id, ids)) {
        if (key === "erased" && !(await (await read(context, space)).isErased(id))) ahead.add(id);
      }
      return ahead;
    },
    async lastErasures(space) {
      const reader = await read(context, space);
      const last = async (mark: string): Promise<number> => (await reader.marks(mark)).at(-1) ?? 0;
      return { revision: reader.revision, erased: await last(label.erasure), cleared: await last(label.cleared) };
    },
    async withoutContent(space, after, until) {
      const empty: string[] = [];
      for await (const page of readClear(log, space, after, until)) {
        const ids = page.map(({ id }) => id);
        const present = await keys.get(space.id, [...new Set(ids)]);
        empty.push(...ids.filter((id) => present.get(id) === "erased"));
      }
      return empty;
    },
    erasedAmong: async (space, lost) => (lost.length > 0 ? erasedAmong(log, space, lost) : []),
    async restore(space, expected, events) {
      if (!(await appendEvents(context, space, expected, events))) return false;
      const erases = events.some((event) => purgedBy(event));
      await (erases ? projections.finishErasures(space) : projections.catchUp("memories", space));
      if (events.some(endsStream)) await directory.scrub();
      return true;
    },
    lostKeys: (space, revision) => projections.lostKeys(space, revision),
    async restoreKeys(path) {
      const copy = await context.openKeyCopy?.(path);
      if (!copy) throw new AnnalistError("refused", "this store cannot take keys from a file");
      try {
        const spaces = await knownSpaces(context, {});
        return (await eachSpace(spaces, (space) => restoreKeys(context, space, copy))).reduce((sum, n) => sum + n, 0);
      } finally {
        copy.close();
      }
    },
    zone: () => context.timeZone ?? machineZone(),
    async *labelled(space, labels) {
      if (!space.isNew) yield* (await read(context, space)).select({ labels });
    },
    withdrawImports: (space, withdrawals, run) => withdrawImports(context, space, withdrawals, run),
    async importMemories(space, items, options) {
      await checkSpelling(streams, space);
      return importMemories(context, space, items, options);
    },
  };
}
