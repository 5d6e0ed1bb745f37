import { randomBytes, randomUUID } from "node:crypto";
import { inRuns } from "@annalist/core";
import {
  type KeyStore,
  ReadModelReset,
  type SearchChange,
  seal,
  unpackChanges,
  unseal,
  yieldIfDue,
} from "@annalist/engine";
import { keyringOf } from "../journal/sealed-change.ts";
import type { Generations } from "./generations.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";
import { openRows, selectRows, type Table } from "./search-rows.ts";
import { decodeChanges, type Embedded, eachVectors, encodeChanges, encodeVectors } from "./segment-format.ts";

// The older part of the search journal. To seal and unseal each row takes far longer than to index it, so a write that
// would leave many rows packs them and its own items into segments, each under one key of its own. An erasure writes a
// segment again without the memory, and destroys that key.

export const SEGMENTS_SCHEMA = `
  CREATE TABLE segments (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    generation INTEGER NOT NULL, space TEXT NOT NULL, kind TEXT NOT NULL, first INTEGER NOT NULL, key TEXT NOT NULL,
    sum INTEGER NOT NULL, ids TEXT NOT NULL, sealed BLOB NOT NULL
  );
  CREATE INDEX segments_in_order ON segments (generation, kind, serial);
  CREATE INDEX segments_by_space ON segments (space, serial);
  CREATE TABLE retired_keys (space TEXT, key TEXT, PRIMARY KEY (space, key)) WITHOUT ROWID;
  CREATE TRIGGER segment_deleted AFTER DELETE ON segments BEGIN INSERT INTO retired_keys VALUES (old.space, old.key); END;
  CREATE TRIGGER segment_changed AFTER UPDATE ON segments BEGIN INSERT INTO retired_keys VALUES (old.space, old.key); END;
  CREATE TABLE erasures (space TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID`;

/** How many items a new segment has. Packing or loading one takes a few milliseconds. */
const FEWEST = 192;
const MOST = 1_024;

type Item = { id: string; revision: number };
type KindName = Table<Item>["name"];

/** What a segment holds. */
interface Kind<T extends Item> {
  /** Whether an item has something of its memory that must be sealed. */
  isSecret(item: T): boolean;
  /** What is left of an item once its memory is erased. */
  erase(item: T): T[];
  encode(items: T[]): Buffer;
  /** It is given the ids of the secret items. */
  decode(bytes: Buffer, ids: string[]): T[];
}

const CHANGES: Kind<SearchChange> = {
  isSecret: ({ entry }) => Boolean(entry),
  erase: (change) => [{ ...change, entry: null }],
  encode: encodeChanges,
  decode: (bytes) => unpackChanges(decodeChanges(bytes)),
};

const VECTORS: Kind<Embedded> = {
  isSecret: () => true,
  erase: () => [],
  encode: encodeVectors,
  decode(bytes, ids) {
    const items: Embedded[] = [];
    eachVectors(bytes, (revision, vectors) => items.push({ id: ids[items.length] as string, revision, vectors }));
    return items;
  },
};

const KINDS: Record<KindName, Kind<Item>> = { changes: CHANGES, vectors: VECTORS };

export interface SegmentRow {
  serial: number;
  generation: number;
  kind: KindName;
  key: string;
  sealed: Uint8Array;
}

interface Sealed {
  first: number;
  key: string;
  /** The memories that it has something of, one to a line, and their checksum. */
  ids: string;
  sum: number;
  sealed: Uint8Array;
}

/** Writes what was prepared, or a part of it, in the caller's transaction. */
type Append<T> = (generation: number, items: T[]) => void;

export class Segments {
  readonly #db: ReadModelFile;
  readonly #keys: KeyStore;
  readonly #generations: Generations;

  constructor(db: ReadModelFile, keys: KeyStore, generations: Generations) {
    this.#db = db;
    this.#keys = keys;
    this.#generations = generations;
  }

  /** Readies some items for the journal. They become rows if they are few, or if anything has changed by then. */
  async prepare<T extends Item>(space: string, table: Table<T>, items: T[]): Promise<Append<T>> {
    const db = this.#db;
    const kind = KINDS[table.name];
    // The count of erasures is read before the keys: one that comes later has not seen the new segments.
    const found = await this.#generations.read(space, 0, (generation) => {
      const { count, stamp } = this.#stateOf(space, generation, table);
      return count + items.length < FEWEST ? undefined : { stamp, rows: selectRows(db, table, generation) };
    });
    const rows = found?.rows ?? [];
    const secret = [...rows.filter(({ sealed }) => sealed), ...items.filter(kind.isSecret)];
    const keyring = await keyringOf(this.#keys, space, secret);
    const insertRows: Append<T> = (generation, accepted) => {
      for (const item of accepted) table.insert(db, generation, item, keyring);
    };
    if (!found) return insertRows;

    const held = await openRows(table, rows, keyring);
    const all = without(kind, [...held, ...items], (id) => keyring.key(id) === "erased");
    const evenSize = Math.ceil(all.length / Math.ceil(all.length / MOST));
    const segments = await this.#seal(space, kind, [...inRuns(all, evenSize)]);
    return (generation, accepted) => {
      if (accepted.length < items.length || this.#stateOf(space, generation, table).stamp !== found.stamp) {
        return insertRows(generation, accepted);
      }
      this.#generations.empty(generation, [table.name]);
      const sql = "INSERT INTO segments VALUES (NULL, :generation, :space, :kind, :first, :key, :sum, :ids, :sealed)";
      for (const segment of segments) db.run(sql, { generation, space, kind: table.name, ...segment });
    };
  }

  /** The first segment of a kind after a serial number. */
  next(generation: number, kind: KindName, after: number): SegmentRow | undefined {
    const sql = `SELECT serial, generation, kind, key, sealed FROM segments
      WHERE generation = ? AND kind = ? AND serial > ? ORDER BY serial LIMIT 1`;
    return this.#db.one(sql, generation, kind, after);
  }

  /** Gives nothing if the segment has been written again since it was read. One that is damaged takes its generation with it. */
  async open(space: string, { serial, generation, key, sealed }: SegmentRow): Promise<Buffer | undefined> {
    const secret = (await this.#keys.get(space, [key])).get(key);
    try {
      return unseal(secret as Uint8Array, sealed);
    } catch {
      const db = this.#db;
      const damaged = await db.write(() => {
        const stands = db.one("SELECT 1 FROM segments WHERE serial = ? AND key = ?", serial, key);
        if (stands) this.#generations.drop(generation);
        return stands;
      });
      if (damaged) throw new ReadModelReset();
      return undefined;
    }
  }

  /** Takes what some changes purge out of a space's segments, in every generation and for every embedder. */
  async purge(space: string, changes: SearchChange[]): Promise<void> {
    const db = this.#db;
    const erased = new Set(changes.flatMap(({ purge = [] }) => (purge === "all" ? [] : purge)));
    const cleared = changes.findLast(({ purge }) => purge === "all")?.revision ?? 0;
    if (erased.size === 0 && cleared === 0) return;
    await db.write(() => {
      db.run("INSERT INTO erasures VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", space);
      if (!cleared) return;
      db.run("DELETE FROM segments WHERE space = ? AND first < ?", space, cleared);
      // Or they would be packed with the change that clears them, which takes keys that a damaged space may lack.
      const ofSpace = "generation IN (SELECT id FROM generations WHERE space = ?)";
      db.run(`DELETE FROM changes WHERE ${ofSpace} AND revision < ?`, space, cleared);
    });

    const sql = "SELECT serial, sum, ids FROM segments WHERE space = ? AND serial > ? ORDER BY serial LIMIT 1";
    for (let after = 0; erased.size > 0; ) {
      const next = await db.peek(() => {
        const row = db.one<{ serial: number; sum: number; ids: string }>(sql, space, after);
        if (row) db.check(row.sum, row.ids);
        return row;
      });
      if (!next) break;
      // After a rewrite the segment is looked at again, in case another process's rewrite came first.
      if (next.ids.split("\n").some((id) => erased.has(id))) await this.#rewrite(space, next.serial, erased);
      else after = next.serial;
    }
    await this.destroyRetiredKeys(space);
  }

  async destroyRetiredKeys(space: string): Promise<void> {
    const db = this.#db;
    const rows = await db.peek(() => db.all<{ key: string }>("SELECT key FROM retired_keys WHERE space = ?", space));
    if (rows.length === 0) return;
    const keys = rows.map(({ key }) => key);
    await this.#keys.destroy(space, keys);
    await db.write(() => keys.map((key) => db.run("DELETE FROM retired_keys WHERE space = ? AND key = ?", space, key)));
  }

  /** How many rows a table has, and a text that changes with them and with every erasure in the space. */
  #stateOf<T>(space: string, generation: number, { name, cursor }: Table<T>): { count: number; stamp: string } {
    const sql = `SELECT count(*) AS count, max(generation), max(${cursor}),
      (SELECT count FROM erasures WHERE space = ?) AS erasures FROM ${name} WHERE generation = ?`;
    const state = this.#db.one(sql, space, generation) as { count: number };
    return { count: state.count, stamp: JSON.stringify([this.#db.copy, state]) };
  }

  async #rewrite(space: string, serial: number, erased: Set<string>): Promise<void> {
    const db = this.#db;
    const row = await db.peek(() => db.one<SegmentRow & Sealed>("SELECT * FROM segments WHERE serial = ?", serial));
    const bytes = row && (await this.open(space, row));
    if (!bytes) return;
    const kind = KINDS[row.kind];
    const left = without(kind, kind.decode(bytes, row.ids.split("\n")), (id) => erased.has(id));
    const [{ key, sum, ids, sealed }] = (await this.#seal(space, kind, [left])) as [Sealed];
    const sql = "UPDATE segments SET key = ?, sum = ?, ids = ?, sealed = ? WHERE serial = ? AND key = ?";
    await db.write(() => db.run(sql, key, sum, ids, sealed, serial, row.key));
  }

  /** The keys are durable before anything that they seal is written. */
  async #seal(space: string, kind: Kind<Item>, runs: Item[][]): Promise<Sealed[]> {
    const secrets = new Map<string, Uint8Array>();
    const segments: Sealed[] = [];
    for (const items of runs) {
      await yieldIfDue();
      const [key, secret] = [`segment-${randomUUID()}`, randomBytes(32)];
      secrets.set(key, secret);
      const first = Math.min(...items.map(({ revision }) => revision));
      const ids = items.flatMap((item) => (kind.isSecret(item) ? item.id : [])).join("\n");
      segments.push({ first, key, ids, sum: checksum(ids), sealed: seal(secret, kind.encode(items)) });
    }
    await this.#keys.add(space, secrets);
    return segments;
  }
}

function without(kind: Kind<Item>, items: Item[], isErased: (id: string) => boolean): Item[] {
  return items.flatMap((item) => (kind.isSecret(item) && isErased(item.id) ? kind.erase(item) : item));
}
