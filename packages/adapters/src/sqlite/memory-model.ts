import { NEVER, spanOf } from "@annalist/core";
import type { MemoryChange, MemoryModel, Row, RowQuery } from "@annalist/engine";
import { joinRow, type SplitRow, splitRow } from "../stored.ts";
import { GENERATIONS_SCHEMA, Generations } from "./generations.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

export const MEMORIES_SCHEMA = `${GENERATIONS_SCHEMA};
    CREATE TABLE versions (
      generation INTEGER NOT NULL,
      id TEXT NOT NULL,
      created INTEGER NOT NULL,
      revision INTEGER NOT NULL,
      until INTEGER NOT NULL,
      valid_from INTEGER NOT NULL,
      valid_to INTEGER NOT NULL,
      expires INTEGER NOT NULL,
      early INTEGER NOT NULL,
      slot TEXT,
      priority REAL,
      clear TEXT NOT NULL,
      sealed BLOB NOT NULL,
      sum INTEGER NOT NULL
    );
    CREATE INDEX versions_in_order ON versions (generation, created, revision);
    CREATE INDEX versions_by_id ON versions (generation, id, until);
    CREATE INDEX versions_by_slot ON versions (generation, slot, valid_from, revision) WHERE slot IS NOT NULL;
    CREATE INDEX versions_by_priority
      ON versions (generation, priority, created, revision, until, valid_from, valid_to, expires, early)
      WHERE priority IS NOT NULL;
    CREATE TABLE labels (
      generation INTEGER, label TEXT, created INTEGER, revision INTEGER,
      PRIMARY KEY (generation, label, created, revision)
    ) WITHOUT ROWID;
    CREATE TABLE marks (
      generation INTEGER, label TEXT, revision INTEGER,
      PRIMARY KEY (generation, label, revision)
    ) WITHOUT ROWID`;

const CURRENT = "generation = :generation AND revision <= :revision AND until > :revision";
/** `isVisible`, in SQL. */
const VISIBLE = `(valid_from <= coalesce(:validAt, :at) OR (early AND :validAt IS NULL))
  AND valid_from < valid_to AND valid_to > coalesce(:validAt, :at) AND expires > :at`;
const SHOWN_ELSEWHERE = `${CURRENT} AND ${VISIBLE}`.replace(/:(revision|at|validAt)\b/g, ":other_$1");
const BY_ID = "versions INDEXED BY versions_by_id";
const BY_SLOT = "versions INDEXED BY versions_by_slot";

const ORDERS = { oldest: "created", newest: "created DESC", priority: "priority DESC, created DESC" };

/** The rows that a query selects, as SQL from `FROM` on, and its parameters. */
function selection(generation: number, query: RowQuery): [string, object] {
  const { revision, ids, labels, moment, except, after, order = "oldest", offset = 0, limit = -1 } = query;
  // One label's rows come in order from its index. Those of several are gathered first, since a row may have two of them.
  const one = labels?.length === 1;
  const labelled = `(SELECT DISTINCT generation, created, revision FROM labels
    WHERE generation = :generation AND label IN (SELECT value FROM json_each(:labels)))`;
  const joined = `${one ? "labels" : labelled} CROSS JOIN versions USING (generation, created, revision)`;
  const conditions = [
    CURRENT,
    order === "newest" ? "created < coalesce(:after, :revision + 1)" : after !== undefined && "created > :after",
    one && "label = :label",
    ids && "id IN (SELECT value FROM json_each(:ids))",
    moment && VISIBLE,
    except && `NOT (${SHOWN_ELSEWHERE})`,
    order === "priority" && "priority IS NOT NULL",
  ];
  const sql = `${labels ? joined : ids ? BY_ID : "versions"} WHERE ${conditions.filter(Boolean).join(" AND ")}
    ORDER BY ${ORDERS[order]} LIMIT :limit + 0 OFFSET :offset + 0`;
  const lists = { ids: JSON.stringify(ids), labels: JSON.stringify(labels), label: labels?.[0] };
  const here = { revision, at: moment?.at, validAt: moment?.validAt };
  const other = {
    other_revision: except?.revision,
    other_at: except?.moment.at,
    other_validAt: except?.moment.validAt,
  };
  return [sql, { generation, after, offset, limit, ...here, ...other, ...lists }];
}

export function memoryModel(
  db: ReadModelFile,
  generations = new Generations(db, ["versions", "labels", "marks"]),
): MemoryModel {
  const select = (sql: string, parameters: object): Row[] =>
    db.all<SplitRow & { sum: number }>(`SELECT clear, sealed, sum FROM ${sql}`, parameters).map((row) => {
      db.check(row.sum, row.clear, row.sealed);
      return joinRow(row);
    });

  function insert(generation: number, row: Row): void {
    const { standing, created, revision, content } = row;
    const { from, to, expires } = spanOf(standing);
    const close = `UPDATE ${BY_ID} SET until = ? WHERE generation = ? AND id = ? AND until = ?`;
    if (created < revision) db.run(close, revision, generation, standing.id, NEVER);
    const { clear, sealed } = splitRow(row);
    const identity = [generation, standing.id, created, revision, NEVER];
    const lookups = [from, to, expires, Number(content.early), content.slot, content.priority];
    const sql = "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.run(sql, identity, lookups, clear, sealed, checksum(clear, sealed));
    for (const label of content.labels) {
      db.run("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", generation, label, created, revision);
    }
  }

  function purge(generation: number, id: string): void {
    const whose = `${BY_ID} WHERE generation = :generation AND id = :id`;
    for (const { created, content } of select(whose, { generation, id })) {
      for (const label of content.labels) {
        db.run("DELETE FROM labels WHERE generation = ? AND label = ? AND created = ?", generation, label, created);
      }
    }
    db.run(`DELETE FROM ${whose}`, { generation, id });
  }

  function apply(generation: number, change: MemoryChange): void {
    if (change.type === "gap") return;
    if (change.type === "version") insert(generation, change.row);
    else if (change.type === "mark") {
      db.run("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", generation, change.label, change.revision);
    } else if (change.ids === "all") generations.empty(generation, ["versions", "labels"]);
    else for (const id of change.ids) purge(generation, id);
  }

  return {
    spaces: () => generations.spaces(),
    checkpoint: (space) => generations.checkpoint(space),
    rebuild: (space, fill) => generations.rebuild(space, (draft) => fill(memoryModel(db, draft))),

    async apply(space, from, to, changes) {
      const moved = await generations.advance(space, from, to, (generation) => {
        for (const change of changes) apply(generation, change);
      });
      if (changes.some(({ type }) => type === "purge")) await db.scrub();
      return moved;
    },

    find: (space, query) =>
      generations.read(space, query.revision, (generation) => select(...selection(generation, query))),

    count: (space, query) =>
      generations.read(space, query.revision, (generation) => {
        const [sql, parameters] = selection(generation, query);
        const row = db.one<{ count: number }>(`SELECT count(*) AS count FROM (SELECT 1 FROM ${sql})`, parameters);
        return row?.count ?? 0;
      }),

    holders: (space, slot, query) =>
      generations.read(space, query.revision, (generation) => {
        const holders = `${BY_SLOT} WHERE ${CURRENT} AND slot = :slot AND valid_from < valid_to`;
        const parameters = { generation, slot, ...query };
        return [
          ...select(`${holders} AND valid_from <= :at ORDER BY valid_from DESC, revision DESC LIMIT 1`, parameters),
          ...select(`${holders} AND valid_from > :at ORDER BY valid_from LIMIT :later + 0`, parameters),
        ];
      }),

    versions: (space, of, revision) =>
      generations.read(space, revision, (generation) => {
        const source = "id" in of ? `${BY_ID} WHERE id = :id` : `${BY_SLOT} WHERE slot = :slot`;
        const sql = `${source} AND generation = :generation AND revision <= :revision ORDER BY revision, created`;
        return select(sql, { generation, revision, ...of });
      }),

    marks: (space, label, revision) =>
      generations.read(space, revision, (generation) => {
        const sql = "SELECT revision FROM marks WHERE generation = ? AND label = ? AND revision <= ? ORDER BY revision";
        return db.all<{ revision: number }>(sql, generation, label, revision).map((mark) => mark.revision);
      }),
  };
}
