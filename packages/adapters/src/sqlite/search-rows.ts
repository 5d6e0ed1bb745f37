import { type KeyStore, type SearchChange, yieldIfDue } from "@annalist/engine";
import { keyringOf, openChange } from "../journal/sealed-change.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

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

interface JournalRow {
  revision: number;
  id: string;
  clear?: string;
  position?: number;
  sealed: Uint8Array;
  sum: number;
}

export interface Rows {
  changes: JournalRow[];
  vectors: JournalRow[];
}

/** A part of the journal, unsealed. Each memory's vectors are laid end to end, under the revision of its entry. */
export interface Opened {
  changes: SearchChange[];
  vectors: Map<number, Uint8Array>;
}

/** Only a change has a clear part. */
export function insertRow(
  db: ReadModelFile,
  generation: number,
  { revision, id, clear, sealed }: { revision: number; id: string; clear?: string; sealed?: Uint8Array | null },
): void {
  const sum = checksum(revision, id, sealed, clear);
  if (clear) db.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", generation, revision, id, clear, sealed, sum);
  else db.run("INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?, ?)", generation, revision, id, sealed, sum);
}

export function selectRows(db: ReadModelFile, from: string, ...parameters: unknown[]): JournalRow[] {
  const rows = db.all<JournalRow>(`SELECT * FROM ${from}`, ...parameters);
  for (const { sum, revision, id, clear, sealed } of rows) db.check(sum, revision, id, sealed, clear);
  return rows;
}

export async function openRows(keys: KeyStore, space: string, { changes, vectors }: Rows): Promise<Opened> {
  const keyring = await keyringOf(keys, space, [...changes.filter(({ sealed }) => sealed), ...vectors]);
  const opened: Opened = { changes: [], vectors: new Map() };
  for (const { revision, id, clear = "", sealed } of changes) {
    await yieldIfDue();
    opened.changes.push(openChange({ revision, id, clear, sealed }, keyring));
  }
  for (const { revision, id, sealed } of vectors) {
    await yieldIfDue();
    const bytes = keyring.unseal(id, sealed);
    if (bytes) opened.vectors.set(revision, bytes);
  }
  return opened;
}
