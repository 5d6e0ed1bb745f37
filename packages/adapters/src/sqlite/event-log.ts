import { setTimeout as sleep } from "node:timers/promises";
import { type EventLog, foreignPosition, headOf, type LogEntry, ORIGIN, type SealedEvent } from "@annalist/engine";
import { PAGE_BYTES, unreadable } from "../stored.ts";
import type { Database, Layout } from "./database.ts";
import { DIRECTORY_SCHEMA } from "./directory.ts";
import { type EventRow, packEvent, unpackEvent } from "./event-rows.ts";

const ADD_ENVELOPE = "ALTER TABLE events ADD COLUMN envelope BLOB";

export const LOG_LAYOUT: Layout = {
  version: 3,
  durable: true,
  schema: `
    CREATE TABLE events (
      position INTEGER PRIMARY KEY,
      space TEXT NOT NULL,
      revision INTEGER NOT NULL,
      clear TEXT NOT NULL,
      sealed BLOB NOT NULL,
      envelope BLOB,
      UNIQUE (space, revision)
    );
    ${DIRECTORY_SCHEMA}`,
  upgrades: { 1: `${DIRECTORY_SCHEMA}; ${ADD_ENVELOPE}`, 2: ADD_ENVELOPE },
};

const POLL_MS = 100;
const ENTRIES = 500;

/** One index seek for each space, where DISTINCT would visit every event. */
const SPACES = `
  WITH RECURSIVE found (space) AS (
    SELECT min(space) FROM events WHERE space > ?
    UNION ALL SELECT (SELECT min(space) FROM events WHERE space > found.space) FROM found WHERE space IS NOT NULL
    LIMIT ${ENTRIES}
  ) SELECT space FROM found WHERE space IS NOT NULL`;

const ROW = "space, revision, clear, lower(hex(envelope)) AS envelope";
const LAST = `SELECT ${ROW} FROM events WHERE space = ? ORDER BY revision DESC LIMIT 1`;
const LAST_REVISION = "SELECT max(revision) AS revision FROM events WHERE space = ?";
const AFTER = `SELECT ${ROW}, sealed FROM events WHERE space = ? AND revision > ? ORDER BY revision`;
const INSERT = "INSERT INTO events (space, revision, clear, sealed, envelope) VALUES (?, ?, ?, ?, unhex(?))";

export function eventLog(db: Database): EventLog {
  const end = (): Promise<number> =>
    db.peek(() => db.one<{ last: number }>("SELECT max(position) AS last FROM events")?.last ?? 0);

  return {
    head: (space) =>
      db.peek(() => {
        const row = db.one<EventRow>(LAST, space);
        if (!row) return ORIGIN;
        return Object.assign(headOf(unpackEvent(row) ?? unreadable(space, row.revision)), { revision: row.revision });
      }),

    read: (space, after, limit) =>
      db.peek(() => {
        const events: SealedEvent[] = [];
        let bytes = 0;
        for (const row of db.each<EventRow & { sealed: Uint8Array }>(AFTER, space, after)) {
          const clear = unpackEvent(row);
          // A page stops short of an unreadable event, so that those before it can still be read and verified.
          if (!clear) return events.length > 0 ? events : unreadable(space, row.revision);
          bytes += row.clear.length + row.sealed.length;
          if (events.push({ clear, sealed: row.sealed }) === limit || bytes > PAGE_BYTES) break;
        }
        return events;
      }),

    append: (space, expected, events) =>
      db.write(() => {
        if ((db.one<{ revision: number | null }>(LAST_REVISION, space)?.revision ?? 0) !== expected) return false;
        for (const { clear, sealed } of events) {
          const packed = packEvent(space, clear);
          db.run(INSERT, space, clear.revision, packed.clear, sealed, packed.envelope || null);
        }
        return true;
      }),

    async *spaces() {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const rows: { space: string }[] = await db.peek(() => db.all(SPACES, after));
        yield rows.map(({ space }) => space);
        after = rows[ENTRIES - 1]?.space;
      }
    },

    position: async () => String(await end()),

    async *entries(after = "0") {
      const last = await end();
      if (!/^\d+$/.test(after) || Number(after) > last) throw foreignPosition();
      const sql =
        "SELECT space, revision, position || '' AS position FROM events WHERE rowid > ? AND rowid <= ? ORDER BY rowid";
      for (let from = Number(after); from < last; from += ENTRIES) {
        yield await db.peek(() => db.all<LogEntry>(sql, from, Math.min(from + ENTRIES, last)));
      }
    },

    async *follow(after, signal) {
      const sql = `SELECT position, ${ROW} FROM events WHERE position > ? ORDER BY position LIMIT 100`;
      for (let position = Number(after ?? 0); !signal.aborted; ) {
        const rows = await db.peek(() => db.all<EventRow & { position: number }>(sql, position));
        position = rows.at(-1)?.position ?? position;
        const events = rows.flatMap((row) => unpackEvent(row) ?? []);
        if (rows.length > 0) yield { events, position: String(position) };
        await sleep(rows.length > 0 ? 0 : POLL_MS);
      }
    },
  };
}
