import { NEVER, spanOf } from "@annalist/core";
import type { MemoryChange, MemoryModel, Row, RowQuery } from "@annalist/engine";
import { joinRow, type SplitRow, splitRow } from "../stored.ts";
import { GENERATIONS_SCHEMA, Generations } from "./generations.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";
import { BY_ID, CURRENT, partsOf, selection, within } from "./row-queries.ts";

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
      size INTEGER,
      clear TEXT NOT NULL,
      sealed BLOB NOT NULL,
      sum INTEGER NOT NULL
    );
    CREATE INDEX versions_in_order ON versions (generation, created, revision);
    CREATE INDEX versions_by_id ON versions (generation, id, until);
    CREATE INDEX versions_by_slot ON versions (generation, slot, valid_from, revision) WHERE slot IS NOT NULL;
    CREATE INDEX versions_of_slot ON versions (generation, slot, revision) WHERE slot IS NOT NULL;
    CREATE INDEX versions_by_size ON versions (generation, size) WHERE size IS NOT NULL;
    CREATE INDEX versions_by_priority
      ON versions (generation, priority, created, size, revision, until, valid_from, valid_to, expires, early)
      WHERE priority IS NOT NULL;
    CREATE TABLE labels (
      generation INTEGER, label TEXT, created INTEGER, revision INTEGER,
      PRIMARY KEY (generation, label, created, revision)
    ) WITHOUT ROWID;
    CREATE TABLE marks (
      generation INTEGER, label TEXT, revision INTEGER,
      PRIMARY KEY (generation, label, revision)
    ) WITHOUT ROWID`;

/** Stands for `NEVER` in a column. SQLite sorts a text after every number, and an empty one takes no room. */
const OPEN = "";
const bound = (end: number): number | string => (end === NEVER ? OPEN : end);

const ANY_LABEL = `SELECT 1 FROM json_each(?) AS asked CROSS JOIN labels
  WHERE generation = generations.id AND label = asked.value`;

/** As many as there are kinds. */
const FEW_LABELS = 5;

export function memoryModel(
  db: ReadModelFile,
  generations = new Generations(db, ["versions", "labels", "marks"]),
): MemoryModel {
  const select = (sql: string, parameters: object): Row[] =>
    db.all<SplitRow & { sum: number }>(`SELECT clear, sealed, sum FROM ${sql}`, parameters).map((row) => {
      db.check(row.sum, row.clear, row.sealed);
      return joinRow(row);
    });

  async function find(space: string, { limit = Infinity, ...query }: RowQuery): Promise<Row[]> {
    let rows: Row[] = [];
    for (const part of partsOf(query)) {
      const left = limit === Infinity ? undefined : limit - rows.length;
      const read = (generation: number): Row[] => select(...selection(generation, { limit: left, ...part }));
      rows = rows.concat(await generations.read(space, query.revision, read));
      if (rows.length === limit) break;
    }
    return rows;
  }

  function insert(generation: number, row: Row): void {
    const { standing, created, revision, content } = row;
    const { from, to, expires } = spanOf(standing);
    const close = `UPDATE ${BY_ID} SET until = ? WHERE generation = ? AND id = ? AND until = ?`;
    if (created < revision) db.run(close, revision, generation, standing.id, OPEN);
    const { clear, sealed } = splitRow(row);
    const identity = [generation, standing.id, created, revision, OPEN];
    const span = [from, bound(to), bound(expires), Number(content.early)];
    const sql = "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.run(
      sql,
      ...identity,
      ...span,
      content.slot,
      content.priority,
      content.size,
      clear,
      sealed,
      checksum(clear, sealed),
    );
    for (const label of content.labels) {
      db.run("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", generation, label, created, revision);
    }
  }

  function purge(generation: number, id: string): void {
    const whose = `${BY_ID} WHERE generation = :generation AND id = :id`;
    for (const { created, revision, content } of select(whose, { generation, id })) {
      for (const label of content.labels) {
        const sql = "DELETE FROM labels WHERE generation = ? AND label = ? AND created = ? AND revision = ?";
        db.run(sql, generation, label, created, revision);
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
      if (changes.some(({ type }) => type === "purge")) await db.scrub({ wait: false });
      return moved;
    },

    async find(space, query) {
      const { labels = [], order = "oldest", limit } = query;
      if (labels.length < 2 || labels.length > FEW_LABELS || order === "priority") return find(space, query);
      // A page from each label's index is quicker than gathering all their rows.
      const pages = await Promise.all(labels.map((label) => find(space, { ...query, labels: [label] })));
      const rows = [...new Map(pages.flat().map((row) => [row.created, row])).values()];
      return rows.sort((a, b) => (order === "oldest" ? a.created - b.created : b.created - a.created)).slice(0, limit);
    },

    async count(space, query) {
      let total = 0;
      for (const part of partsOf(query)) {
        total += await generations.read(space, query.revision, (generation) => {
          const [sql, parameters] = selection(generation, part);
          return (
            db.one<{ count: number }>(`SELECT count(*) AS count FROM (SELECT 1 FROM ${sql})`, parameters)?.count ?? 0
          );
        });
      }
      return Math.min(total, query.limit ?? Infinity);
    },

    mayHave: (space, labels, revision) => generations.mayHave(space, revision, ANY_LABEL, JSON.stringify(labels)),

    holders: (space, slot, query) =>
      generations.read(space, query.revision, (generation) => {
        const holders = `versions INDEXED BY versions_by_slot WHERE ${CURRENT} AND slot = :slot AND valid_from < valid_to`;
        const parameters = { generation, slot, ...query };
        return [
          ...select(`${holders} AND valid_from <= :at ORDER BY valid_from DESC, revision DESC LIMIT 1`, parameters),
          ...select(`${holders} AND valid_from > :at ORDER BY valid_from LIMIT :later + 0`, parameters),
        ];
      }),

    versions: (space, of, revision, range = {}) =>
      generations.read(space, revision, (generation) => {
        const source =
          "id" in of ? `${BY_ID} WHERE id = :id` : "versions INDEXED BY versions_of_slot WHERE slot = :slot";
        const [rest, bounds] = within(range, "id" in of ? "until" : "revision");
        return select(`${source} AND generation = :generation ${rest}`, { generation, revision, ...of, ...bounds });
      }),

    marks: (space, label, revision, range = {}) =>
      generations.read(space, revision, (generation) => {
        const [rest, bounds] = within(range);
        const sql = `SELECT revision FROM marks WHERE generation = :generation AND label = :label ${rest}`;
        return db.all<{ revision: number }>(sql, { generation, label, revision, ...bounds }).map((it) => it.revision);
      }),

    marked: (space, labels, after) =>
      generations.read(space, after + 1, (generation) => {
        const sql = `SELECT DISTINCT label FROM marks
          WHERE generation = ? AND label IN (SELECT value FROM json_each(?)) AND revision > ?`;
        return db.all<{ label: string }>(sql, generation, JSON.stringify(labels), after).map((it) => it.label);
      }),
  };
}
