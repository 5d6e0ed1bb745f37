import { createHash } from "node:crypto";
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { temporaryFolder } from "../support/backends.ts";
import { openEmbedded } from "../support/stores.ts";
import { embedder } from "./embedder.js";
import { answersOf, copyOf, notes } from "./folders.ts";

const PAGE = 4096;

const garbage = (length: number, moment: number) =>
  createHash("shake256", { outputLength: length }).update(String(moment)).digest();

function overwrite(path: string, at: number, bytes: Buffer) {
  const content = readFileSync(path);
  bytes.copy(content, at);
  writeFileSync(path, content);
}

/** The start of a page after the first. */
const pageAt = (path: string, share: number) => PAGE * (1 + Math.floor(share * (statSync(path).size / PAGE - 1)));

/** What a disk or a person may do to a file, some share of the way through it. */
export const DAMAGE: Record<string, (path: string, share: number) => void> = {
  deleted: (path) => rmSync(path),
  emptied: (path) => truncateSync(path),
  "cut short": (path, share) => truncateSync(path, pageAt(path, share)),
  "overwritten at its start": (path, share) => overwrite(path, 0, garbage(100, share)),
  "zeroed for a page": (path, share) => overwrite(path, pageAt(path, share), Buffer.alloc(PAGE)),
  "garbled for a page": (path, share) => overwrite(path, pageAt(path, share), garbage(PAGE, share)),
};

/** A store with its answers: `closed` as a clean exit leaves it, and `crashed` with its newest writes in `-wal` files. */
export async function storeToDamage() {
  const closed = temporaryFolder();
  const first = await openEmbedded({ dir: closed, embedder });
  // A row that is longer than a page spills into pages that SQLite does not check.
  await first.ana.rememberMany([...notes(59), { text: "A long note. ".repeat(1000) }]);
  await answersOf(first.memory);
  await first.memory.close();
  const { memory, ana } = await openEmbedded({ dir: closed, embedder });
  for (const text of ["Paris", "Berlin", "Rome"]) await ana.remember({ key: "city", text });
  const [answers, crashed] = [await answersOf(memory), copyOf(closed)];
  await memory.close();
  return { answers, closed, crashed };
}
