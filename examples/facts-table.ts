// A read model of your own: a SQL table of current facts. It runs on an embedded store and on a client alike.

import type { DatabaseSyncInstance, EnhancedDatabaseSync } from "@photostructure/sqlite";
import type { CustomProjection, StoreEvent } from "annalist";

// `facts` has each fact's latest version, since a forgotten one may be reinstated. Times are in milliseconds.
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS checkpoint (one INTEGER PRIMARY KEY CHECK (one = 1), position TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS facts (
    space TEXT, id TEXT, key TEXT, text TEXT NOT NULL, starts INTEGER, ends INTEGER, forgotten INTEGER,
    PRIMARY KEY (space, id)
  );
  CREATE VIEW IF NOT EXISTS current_facts AS
    SELECT space, id, key, text FROM facts, (SELECT unixepoch('subsec') * 1000 AS now)
    WHERE NOT forgotten AND starts <= now AND (ends IS NULL OR ends > now)`;

export function factsTable(db: EnhancedDatabaseSync<DatabaseSyncInstance>): CustomProjection {
  db.exec(SCHEMA);
  const sql = {
    checkpoint: db.prepare("SELECT position FROM checkpoint").pluck(),
    advance: db.prepare("REPLACE INTO checkpoint VALUES (1, ?)"),
    write: db.prepare("REPLACE INTO facts (space, id, key, text) VALUES (?, ?, ?, ?)"),
    update: db.prepare("UPDATE facts SET starts = ?, ends = ?, forgotten = ? WHERE space = ? AND id = ?"),
    remove: db.prepare("DELETE FROM facts WHERE space = ? AND id = ?"),
    removeAll: db.prepare("DELETE FROM facts WHERE space = ?"),
  };

  // SQLite leaves the bytes of deleted rows in its file until it is rewritten. An earlier run may have left some.
  let deletedRows = 1;

  function fold(event: StoreEvent): void {
    if (!("standings" in event)) return;
    const { space, id, payload, standings } = event;
    const content = payload?.content;
    if (content?.kind === "semantic") sql.write.run(space, id, content.key, content.text);
    else if (content) deletedRows += sql.remove.run(space, id).changes;
    // An event says where it leaves each memory that it touches, such as the one that it supersedes.
    for (const { id, validFrom, validTo, expiresAt, forgotten } of standings) {
      const ends = [validTo, expiresAt].flatMap((time) => (time ? Date.parse(time) : []));
      sql.update.run(Date.parse(validFrom), ends.length > 0 ? Math.min(...ends) : null, forgotten ? 1 : 0, space, id);
    }
  }

  return {
    checkpoint: () => sql.checkpoint.get(),

    apply: db.transaction(({ events, position }) => {
      events.forEach(fold);
      sql.advance.run(position);
    }),

    erase({ space, ids }) {
      if (ids === "all") deletedRows += sql.removeAll.run(space).changes;
      else for (const id of ids) deletedRows += sql.remove.run(space, id).changes;
      if (deletedRows > 0) db.exec("VACUUM");
      deletedRows = 0;
    },
  };
}
