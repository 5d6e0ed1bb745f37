import { randomBytes, randomUUID } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { type KeyStore, ReadModelReset, type SearchChange, seal, unseal } from "@annalist/engine";
import type { Generations } from "./generations.ts";
import type { ReadModelFile } from "./read-model-file.ts";
import { type Opened, openRows, selectRows } from "./search-rows.ts";

// The older part of the search journal. To unseal each row takes far longer than to index it, so rows are packed into
// segments, each under one key of its own. An erasure writes a segment again without the memory, and destroys that key.

export const SEGMENTS_SCHEMA = `
  CREATE TABLE segments (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    generation INTEGER NOT NULL, space TEXT NOT NULL, first INTEGER NOT NULL, key TEXT NOT NULL,
    ids TEXT NOT NULL, sealed BLOB NOT NULL
  );
  CREATE INDEX segments_in_order ON segments (generation, serial);
  CREATE INDEX segments_by_space ON segments (space, serial);
  CREATE TABLE retired_keys (space TEXT, key TEXT, PRIMARY KEY (space, key)) WITHOUT ROWID;
  CREATE TRIGGER segment_deleted AFTER DELETE ON segments BEGIN INSERT INTO retired_keys VALUES (old.space, old.key); END;
  CREATE TRIGGER segment_changed AFTER UPDATE ON segments BEGIN INSERT INTO retired_keys VALUES (old.space, old.key); END;
  CREATE TABLE erasures (count INTEGER NOT NULL);
  INSERT INTO erasures VALUES (0)`;

/** The changes in a segment. Packing or loading one takes a few milliseconds. */
const SIZE = 256;
const LENGTH_BYTES = 4;

export interface SegmentRow {
  serial: number;
  generation: number;
  key: string;
  sealed: Uint8Array;
}

export class Segments {
  readonly #db: ReadModelFile;
  readonly #keys: KeyStore;
  readonly #generations: Generations;

  constructor(db: ReadModelFile, keys: KeyStore, generations: Generations) {
    this.#db = db;
    this.#keys = keys;
    this.#generations = generations;
  }

  /** Packs the oldest rows, for as long as there are enough whose vectors have all been made or have failed. */
  async pack(space: string): Promise<void> {
    const db = this.#db;
    const erasures = (): unknown => db.one<{ count: number }>("SELECT count FROM erasures")?.count;
    for (;;) {
      const found = await this.#generations.read(space, 0, (generation) => {
        const oldest = "changes WHERE generation = ? ORDER BY revision LIMIT";
        const last = db.one<{ revision: number }>(
          `SELECT revision FROM ${oldest} 1 OFFSET ${SIZE - 1}`,
          generation,
        )?.revision;
        const fresh = "SELECT 1 FROM unembedded WHERE generation = ? AND failures = 0 AND revision <= ?";
        if (last === undefined || db.one(fresh, generation, last)) return undefined;
        const changes = selectRows(db, `${oldest} ${SIZE}`, generation);
        const range = [generation, changes[0]?.revision, last];
        const vectors = selectRows(db, "vectors WHERE generation = ? AND revision BETWEEN ? AND ?", ...range);
        return { range, changes, vectors, erasures: erasures(), copy: db.copy };
      });
      if (!found) return;

      const { key, ids, sealed } = await this.#seal(space, await openRows(this.#keys, space, found));
      await db.write(() => {
        const [generation, first] = found.range;
        // An erasure meanwhile has not seen this segment, which may hold what it erased.
        if (db.copy !== found.copy || erasures() !== found.erasures) return;
        if (!db.one("SELECT 1 FROM changes WHERE generation = ? AND revision = ?", generation, first)) return;
        db.run("DELETE FROM changes WHERE generation = ? AND revision BETWEEN ? AND ?", ...found.range);
        for (const { position } of found.vectors) db.run("DELETE FROM vectors WHERE position = ?", position);
        db.run("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?)", generation, space, first, key, ids, sealed);
      });
    }
  }

  /** Gives nothing if the segment has been written again since it was read. One that is damaged takes its generation with it. */
  async open(space: string, { serial, generation, key, sealed }: SegmentRow): Promise<Opened | undefined> {
    const secret = (await this.#keys.get(space, [key])).get(key);
    try {
      return decode(unseal(secret as Uint8Array, sealed));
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
      db.run("UPDATE erasures SET count = count + 1");
      if (cleared) db.run("DELETE FROM segments WHERE space = ? AND first < ?", space, cleared);
    });

    const sql = "SELECT serial, ids FROM segments WHERE space = ? AND serial > ? ORDER BY serial LIMIT 1";
    for (let after = 0; erased.size > 0; ) {
      const next = await db.peek(() => db.one<{ serial: number; ids: string }>(sql, space, after));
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

  async #rewrite(space: string, serial: number, erased: Set<string>): Promise<void> {
    const db = this.#db;
    const row = await db.peek(() => db.one<SegmentRow>("SELECT * FROM segments WHERE serial = ?", serial));
    const opened = row && (await this.open(space, row));
    if (!opened) return;
    for (const change of opened.changes.filter(({ id, entry }) => entry && erased.has(id))) {
      change.entry = null;
      opened.vectors.delete(change.revision);
    }
    const { key, ids, sealed } = await this.#seal(space, opened);
    const sql = "UPDATE segments SET key = ?, ids = ?, sealed = ? WHERE serial = ? AND key = ?";
    await db.write(() => db.run(sql, key, ids, sealed, serial, row.key));
  }

  /** The key is durable before anything that it seals is written. */
  async #seal(space: string, opened: Opened): Promise<{ key: string; ids: string; sealed: Uint8Array }> {
    const [key, secret] = [`segment-${randomUUID()}`, randomBytes(32)];
    await this.#keys.add(space, new Map([[key, secret]]));
    const ids = opened.changes.flatMap(({ id, entry }) => (entry ? id : [])).join("\n");
    return { key, ids, sealed: seal(secret, encode(opened)) };
  }
}

/** The length of the JSON, that JSON compressed, and then all the vectors. */
function encode({ changes, vectors }: Opened): Buffer {
  const lengths = [...vectors].map(([revision, { length }]) => [revision, length]);
  const json = deflateRawSync(JSON.stringify([changes, lengths]), { level: 1 });
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json, ...vectors.values()]);
}

function decode(bytes: Buffer): Opened {
  let at = LENGTH_BYTES + bytes.readUInt32LE();
  const [changes, lengths] = JSON.parse(inflateRawSync(bytes.subarray(LENGTH_BYTES, at)).toString());
  const vectors: Opened["vectors"] = new Map();
  for (const [revision, length] of lengths) {
    vectors.set(revision, bytes.subarray(at, at + length));
    at += length;
  }
  return { changes, vectors };
}
