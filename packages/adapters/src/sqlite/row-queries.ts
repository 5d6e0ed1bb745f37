import type { Moment } from "@annalist/core";
import type { Range, RowQuery } from "@annalist/engine";

// The memories model's queries, as SQL from `FROM` on.

export const CURRENT = "generation = :generation AND revision <= :revision AND until > :revision";
const hasCome = (time: string): string =>
  `(${time} <= coalesce(:validAt, :at) OR ${time} BETWEEN :aheadFrom AND :aheadTo)`;
/** `isVisible`, in SQL. */
const VISIBLE = `(${hasCome("valid_from")} OR (early AND :validAt IS NULL))
  AND valid_from < valid_to AND NOT ${hasCome("valid_to")} AND expires > :at`;
const elsewhere = (condition: string): string =>
  condition.replace(/:(revision|at|validAt|aheadFrom|aheadTo)\b/g, ":other_$1");
export const BY_ID = "versions INDEXED BY versions_by_id";
/** SQLite asks this once, and so passes over the whole profile when no line of it is short enough. */
const ANY_FITS = `EXISTS (SELECT 1 FROM versions INDEXED BY versions_by_size
  WHERE generation = :generation AND size <= :maxSize)`;

const ORDERS = { oldest: "created", newest: "created DESC", priority: "priority DESC, created DESC" };

/** How many revisions one statement goes through when no index narrows them. */
const WINDOW = 2_000;

/** `upTo` is the last revision of creation that is wanted, in the query's order. */
export type Part = RowQuery & { upTo?: number };

/** Splits a query that may pass over many rows into parts that each take a moment, in order. */
export function* partsOf(query: RowQuery): Generator<Part> {
  const { revision, ids, labels, order = "oldest" } = query;
  if (ids || labels || order === "priority") yield query;
  else if (order === "oldest") {
    for (let after = query.after ?? 0; after < revision; after += WINDOW)
      yield { ...query, after, upTo: after + WINDOW };
  } else {
    for (let after = query.after ?? revision + 1; after > 1; after -= WINDOW)
      yield { ...query, after, upTo: after - WINDOW };
  }
}

/** The rows that a query selects, and its parameters. */
export function selection(generation: number, query: Part): [string, object] {
  const { ids, labels, moment, except, order = "oldest", limit = -1, ...bounds } = query;
  const { after, afterPriority, upTo, maxSize } = bounds;
  // One label's rows come in order from its index. Those of several are gathered first, since a row may have two of them.
  const one = labels?.length === 1;
  const labelled = `(SELECT DISTINCT generation, created, revision FROM labels
    WHERE generation = :generation AND label IN (SELECT value FROM json_each(:labels)))`;
  const joined = `${one ? "labels" : labelled} CROSS JOIN versions USING (generation, created, revision)`;
  const inOrder = {
    oldest: [after !== undefined && "created > :after", upTo !== undefined && "created <= :upTo"],
    newest: ["created < coalesce(:after, :revision + 1)", upTo !== undefined && "created >= :upTo"],
    priority: [
      "priority IS NOT NULL",
      afterPriority !== undefined && "(priority, created) < (:afterPriority, :after)",
      maxSize !== undefined && `+size <= :maxSize AND ${ANY_FITS}`,
    ],
  };
  const conditions = [
    CURRENT,
    ...inOrder[order],
    one && "label = :label",
    ids && "id IN (SELECT value FROM json_each(:ids))",
    moment && VISIBLE,
    except && exclusionOf(except, query.revision),
  ];
  const sql = `${labels ? joined : ids ? BY_ID : "versions"} WHERE ${conditions.filter(Boolean).join(" AND ")}
    ORDER BY ${ORDERS[order]} LIMIT :limit + 0`;
  const lists = { ids: JSON.stringify(ids), labels: JSON.stringify(labels), label: labels?.[0] };
  const other = Object.entries({ revision: except?.revision, ...parametersOf(except?.moment) });
  const others = except && Object.fromEntries(other.map(([name, value]) => [`other_${name}`, value]));
  return [sql, { generation, after, limit, ...parametersOf(moment), ...bounds, ...others, ...lists }];
}

function exclusionOf(except: Required<RowQuery>["except"], revision: number): string {
  if (except.moment) return `NOT (${elsewhere(`${CURRENT} AND ${VISIBLE}`)})`;
  // A version that is current later had not ended earlier. This form needs only a label's index, and none of its rows.
  return except.revision <= revision ? "revision > :other_revision" : `NOT (${elsewhere(CURRENT)})`;
}

/** With nothing ahead, the range is empty. */
function parametersOf(moment: Moment | undefined): object {
  return {
    at: moment?.at,
    validAt: moment?.validAt,
    aheadFrom: moment?.ahead?.from ?? 1,
    aheadTo: moment?.ahead?.to ?? 0,
  };
}

/** The end of a query for a range of revisions up to `:revision`. `sorted` is the column that its index has them in order of. */
export function within({ order = "oldest", after, limit = -1 }: Range, sorted = "revision"): [string, object] {
  const [past, direction] = order === "oldest" ? [">", "ASC"] : ["<", "DESC"];
  const start = after === undefined ? "" : `AND revision ${past} :after AND ${sorted} ${past}= :after`;
  return [`AND revision <= :revision ${start} ORDER BY ${sorted} ${direction} LIMIT :limit + 0`, { after, limit }];
}
