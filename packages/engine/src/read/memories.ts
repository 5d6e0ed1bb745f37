import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  AnnalistError,
  canonical,
  isVisible,
  label,
  type Memory,
  type Moment,
  matcher,
  millis,
  present,
  type Request,
  revisionIn,
  type Snapshot,
  showsEarly,
  snapshot as snapshotSchema,
  spanOf,
  type Version,
} from "@annalist/core";
import { z } from "zod";
import { hashLabel } from "../log/hashes.ts";
import type { Row, RowQuery } from "../ports/index.ts";
import { readCursor, writeCursor } from "./cursor.ts";
import { openRows } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

const PAGE = 500;

export async function presentRows(
  { keys }: ReadContext,
  space: string,
  rows: Row[],
  { at }: Snapshot,
): Promise<Memory[]> {
  return (await openRows(keys, space, rows)).map((version) => present(space, version, millis(at)));
}

/** Some memories as a snapshot has them, by id. With a `moment`, only those that are visible then. */
export async function memoriesById(
  context: ReadContext,
  space: string,
  snapshot: Snapshot,
  query: Pick<RowQuery, "ids" | "moment">,
): Promise<Map<string, Memory>> {
  const rows = await context.memories.find(space, { ...query, revision: revisionIn(snapshot, space) });
  return new Map((await presentRows(context, space, rows, snapshot)).map((memory) => [memory.id, memory]));
}

export const get: Handler<"get"> = async (context, space, { id, key, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const { revision, moment } = viewOf(snapshot, validAt);
  const at = moment.validAt ?? moment.at;
  const rows =
    key === undefined
      ? await context.memories.find(space, { revision, ids: [id as string] })
      : await context.memories.holders(space, hashLabel(space, label.key(key)), { revision, at, later: 0 });
  const anyTime = key === undefined && validAt === undefined;
  const shown = rows.filter(({ standing, content }) =>
    anyTime ? spanOf(standing).expires > moment.at : isVisible(spanOf(standing), content.early, moment),
  );
  return { memory: (await presentRows(context, space, shown, snapshot))[0] };
};

/** The rows of a query in order of creation or its reverse, a page at a time. */
export async function* scan({ memories }: ReadContext, space: string, query: RowQuery): AsyncGenerator<Row[]> {
  for (let { after, limit = PAGE } = query; ; limit = PAGE) {
    const rows = await memories.find(space, { ...query, after, limit });
    yield rows;
    if (rows.length < limit) return;
    after = rows.at(-1)?.created;
    await yieldToEventLoop();
  }
}

const position = z.strictObject({ snapshot: snapshotSchema, after: z.int().optional(), listing: z.string() });

export const list: Handler<"list"> = async (context, space, request) => {
  const { asOf, validAt, limit, cursor, order, status, ...filter } = request;
  const listing = hashLabel(space, canonical({ filter, validAt, order, status }));
  const from = cursor === undefined ? undefined : readCursor(position, cursor);
  if (cursor !== undefined && from?.listing !== listing) {
    const help = "must come from a list of this space with the same filters, order and validAt";
    throw new AnnalistError("invalid", `cursor: ${help}`);
  }
  const snapshot = await snapshotOf(context, space, from?.snapshot ?? asOf);
  const matches = matcher(filter);

  const labels = filter.session === undefined ? undefined : [hashLabel(space, label.session(filter.session))];
  const { revision, moment } = viewOf(snapshot, validAt);
  const query = { revision, moment: status === undefined ? moment : undefined, labels, order };
  const memories: Memory[] = [];
  let after = from?.after;
  for await (const rows of scan(context, space, { ...query, after, limit: limit + 1 })) {
    for (const version of await openRows(context.keys, space, rows)) {
      const memory = present(space, version, millis(snapshot.at));
      if (!matches(memory, millis(memory.validFrom)) || !hasStatus(version, memory, moment, status)) continue;
      if (memories.length === limit) return { memories, cursor: writeCursor({ snapshot, after, listing }), snapshot };
      memories.push(memory);
      after = version.created;
    }
  }
  return { memories, snapshot };
};

/** An active memory is listed only while it holds. With a `validAt`, that goes for every status. */
function hasStatus(
  { standing, content }: Version,
  { status }: Memory,
  moment: Moment,
  wanted: Request<"list">["status"] = "all",
): boolean {
  const span = spanOf(standing);
  if (moment.validAt !== undefined && !(span.from <= moment.validAt && moment.validAt < span.to)) return false;
  if (wanted === "all") return true;
  return [wanted].flat().includes(status) && (status !== "active" || isVisible(span, showsEarly(content), moment));
}

/** All the versions that a query selects, unsealed, in order of creation. */
export async function versionsOf(context: ReadContext, space: string, query: RowQuery): Promise<Version[]> {
  const versions: Version[] = [];
  for await (const rows of scan(context, space, query)) versions.push(...(await openRows(context.keys, space, rows)));
  return versions;
}
