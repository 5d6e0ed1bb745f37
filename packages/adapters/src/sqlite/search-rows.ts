import { type Keyring, type SearchChange, seal, yieldIfDue } from "@annalist/engine";
import { openChange, sealChange } from "../journal/sealed-change.ts";
import { joinVectors, splitVectors } from "../stored.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";
import type { Embedded } from "./segment-format.ts";

// The newest part of the search journal, with a row for each change and for each memory's vectors. Terms and vectors
// are sealed under their memory's key.

export const ROWS_SCHEMA = `
  CREATE TABLE changes (
    generation INTEGER NOT NULL, revision INTEGER NOT NULL, id TEXT NOT NULL, clear TEXT NOT NULL, sealed BLOB,
    sum INTEGER NOT NULL,
    UNIQUE (generation, revision)
  );
  CREATE TABLE vectors (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    generation INTEGER NOT NULL, revision INTEGER NOT NULL, id TEXT NOT NULL, sealed BLOB NOT NULL, sum INTEGER NOT NULL
  );
  CREATE INDEX vectors_in_order ON vectors (generation, position)`;

export interface JournalRow {
  revision: number;
  id: string;
  clear?: string;
  position?: number;
  sealed: Uint8Array;
  sum: number;
}

/** One of the two tables. */
export interface Table<Item> {
  name: "changes" | "vectors";
  /** The column that its rows are in order of. */
  cursor: "revision" | "position";
  insert(db: ReadModelFile, generation: number, item: Item, keyring: Keyring): void;
  /** Gives nothing if erasure has left nothing. */
  open(row: JournalRow, keyring: Keyring): Item | undefined;
}

export const changeRows: Table<SearchChange> = {
  name: "changes",
  cursor: "revision",
  insert(db, generation, change, keyring) {
    const { revision, id, clear, sealed } = sealChange(change, keyring);
    const sum = checksum(revision, id, sealed, clear);
    db.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", generation, revision, id, clear, sealed, sum);
  },
  open: ({ revision, id, clear = "", sealed }, keyring) => openChange({ revision, id, clear, sealed }, keyring),
};

export function vectorRowsOf(dimensions: number): Table<Embedded> {
  return {
    name: "vectors",
    cursor: "position",
    insert(db, generation, { revision, id, vectors }, keyring) {
      const sealed = seal(keyring.key(id), joinVectors(vectors));
      const sum = checksum(revision, id, sealed, undefined);
      db.run("INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?, ?)", generation, revision, id, sealed, sum);
    },
    open({ revision, id, sealed }, keyring) {
      const bytes = keyring.unseal(id, sealed);
      return bytes && { revision, id, vectors: splitVectors(bytes, dimensions) };
    },
  };
}

export function selectRows<Item>(db: ReadModelFile, table: Table<Item>, generation: number, after = 0): JournalRow[] {
  const { name, cursor } = table;
  const sql = `SELECT * FROM ${name} WHERE generation = ? AND ${cursor} > ? ORDER BY ${cursor}`;
  const rows = db.all<JournalRow>(sql, generation, after);
  for (const { sum, revision, id, clear, sealed } of rows) db.check(sum, revision, id, sealed, clear);
  return rows;
}

export async function openRows<Item>(table: Table<Item>, rows: JournalRow[], keyring: Keyring): Promise<Item[]> {
  const items: Item[] = [];
  for (const row of rows) {
    await yieldIfDue();
    const item = table.open(row, keyring);
    if (item) items.push(item);
  }
  return items;
}
