import {
  isVisible,
  label,
  type Memory,
  millis,
  present,
  revisionIn,
  type Snapshot,
  spanOf,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Row, RowQuery } from "../ports/index.ts";
import type { AnswerSize } from "./answer-size.ts";
import { eachVersion, openRows } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

const PAGE = 500;

/** A read whose caller chooses how many memories it gives passes the `size` of its answer. */
export async function presentRows(
  context: ReadContext,
  space: string,
  rows: Row[],
  { at }: Snapshot,
  size?: AnswerSize,
): Promise<Memory[]> {
  const memories: Memory[] = [];
  for await (const version of eachVersion(context, space, rows)) {
    size?.add(version.content, "ask for fewer memories");
    memories.push(present(space, version, millis(at)));
  }
  return memories;
}

/** Some memories as a snapshot has them, by id. With a `moment`, only those that are visible then. */
export async function memoriesById(
  context: ReadContext,
  space: string,
  snapshot: Snapshot,
  query: Pick<RowQuery, "ids" | "moment">,
  size?: AnswerSize,
): Promise<Map<string, Memory>> {
  const rows = await context.memories.find(space, { ...query, revision: revisionIn(snapshot, space) });
  return new Map((await presentRows(context, space, rows, snapshot, size)).map((memory) => [memory.id, memory]));
}

export const get: Handler<"get"> = async (context, space, { id, key, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const { revision, moment } = viewOf(snapshot, validAt);
  const holdersAt = (at: number): Promise<Row[]> =>
    context.memories.holders(space, hashLabel(space, label.key(key as string)), { revision, at, later: 0 });
  const rows =
    key === undefined
      ? await context.memories.find(space, { revision, ids: [id as string] })
      : [...(await holdersAt(moment.validAt ?? moment.at)), ...(moment.ahead ? await holdersAt(moment.ahead.to) : [])];
  const anyTime = key === undefined && validAt === undefined;
  const shown = rows.filter(({ standing, content }) =>
    anyTime ? spanOf(standing).expires > moment.at : isVisible(spanOf(standing), content.early, moment),
  );
  return { memory: (await presentRows(context, space, shown, snapshot))[0] };
};

/** The rows of a query in order of creation or its reverse, a page at a time. */
export async function* scan({ memories }: ReadContext, space: string, query: RowQuery): AsyncGenerator<Row[]> {
  if (query.ids?.length === 0) return;
  for (let { after, limit = PAGE } = query; ; limit = PAGE) {
    const rows = await memories.find(space, { ...query, after, limit });
    yield rows;
    if (rows.length < limit) return;
    after = rows.at(-1)?.created;
  }
}

/** All the versions that a query selects, unsealed, in order of creation. */
export async function versionsOf(context: ReadContext, space: string, query: RowQuery): Promise<Version[]> {
  const versions: Version[] = [];
  for await (const rows of scan(context, space, query)) versions.push(...(await openRows(context, space, rows)));
  return versions;
}
