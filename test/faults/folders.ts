import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { MemoryStore } from "annalist";
import { expect } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { bytesIn, openEmbedded } from "../support/stores.ts";
import { embedder } from "./embedder.js";

export function copyOf(dir: string) {
  const copy = temporaryFolder();
  cpSync(dir, copy, { recursive: true });
  return copy;
}

export function sql(dir: string, file: string, statement: string) {
  const db = new DatabaseSync(join(dir, file));
  const prepared = db.prepare(statement);
  const rows = prepared.columns().length > 0 ? prepared.all() : prepared.run();
  db.close();
  return rows;
}

/** Notes a store's keys. The result searches every byte of a folder for them, and gives the ids of those it finds. */
export function keyFinder(dir: string) {
  const rows = sql(dir, "keys.db", "SELECT id, key FROM keys").map(({ id, key }) => ({ id, key: Buffer.from(key) }));
  const ids = new Map(rows.map(({ id, key }) => [key.toString("latin1"), id]));
  const starts = new Set(rows.map(({ key }) => key.readInt32LE(0)));
  return (searched: string) => {
    const [bytes, found] = [bytesIn(searched), new Set<string>()];
    for (let at = 0; at + 32 <= bytes.length; at++) {
      const id = starts.has(bytes.readInt32LE(at)) && ids.get(bytes.toString("latin1", at, at + 32));
      if (id) found.add(id);
    }
    return found;
  };
}

/** What each read model says of each space, as of its newest event and of the middle of its log. */
export async function answersOf(memory: MemoryStore) {
  const answers = [];
  // A read finishes an erasure that was cut short, which changes the space's name.
  for (const { space } of (await memory.spaces()).spaces) await memory.space(space).list({ limit: 1 });
  for (const { space: name, revision: head } of (await memory.status()).spaces) {
    const space = memory.space(name);
    for (const asOf of [head, Math.ceil(head / 2)]) {
      answers.push(
        await space.list({ asOf, limit: 1000 }),
        await space.recall("note 7", { asOf }),
        await space.profile({ asOf }),
        await space.history({ key: "city" }, { asOf }),
      );
    }
  }
  return answers;
}

/** The log verifies, and the read models answer as a fresh replay does. It closes the store. */
export async function expectSound({ memory, dir }: { memory: MemoryStore; dir: string }) {
  expect(await memory.verify()).toMatchObject({ ok: true });
  const answers = await answersOf(memory);
  await memory.close();
  rmSync(join(dir, "read-models"), { recursive: true });
  const replayed = await openEmbedded({ dir, embedder });
  expect(answers).toEqual(await answersOf(replayed.memory));
  await replayed.memory.close();
}

export const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, n) => make(n));

export const notes = (length: number, about = "") => times(length, (n) => ({ text: `note ${n} ${about}`.trim() }));

/** What a store's files know a space by. */
export const streamOf = (dir: string, name: string) =>
  sql(dir, "log.db", `SELECT id FROM spaces WHERE name = '${name}'`)[0].id;

/** The memories model's file, whose name has its version. */
export const modelIn = (dir) =>
  `read-models/${readdirSync(join(dir, "read-models")).find((it) => /^memories.*db$/.test(it))}`;
