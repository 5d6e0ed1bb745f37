import {
  compact,
  type Memory,
  type Output,
  present,
  type Snapshot,
  snapshot as snapshotSchema,
  stateOf,
} from "@annalist/core";
import { z } from "zod";
import type { Row } from "../ports/index.ts";
import { paging } from "./cursor.ts";
import { presentRows, scan, versionsOf } from "./memories.ts";
import { type Handler, type ReadContext, snapshotOf, type View, viewOf } from "./snapshot.ts";

const place = z.object({ from: snapshotSchema, to: snapshotSchema, after: z.int() });

/** Compares what two points show rather than the events between them, since time alone also adds and removes memories. */
export const diff: Handler<"diff"> = async (context, space, request) => {
  const { validAt, status, limit = Infinity, cursor } = request;
  const { from: last, cursorAt } = paging(place, cursor, { diff: space, validAt, status });
  const from = await snapshotOf(context, space, last?.from ?? request.from, "from");
  const to = await snapshotOf(context, space, last?.to ?? request.to, "to");

  /** The versions that one view has and the other does not, newest first, until there are more than the limit. */
  async function onlyIn(view: View, except: View): Promise<Row[]> {
    const found: Row[] = [];
    for await (const rows of scan(context, space, { ...view, except, order: "newest", after: last?.after })) {
      if (found.push(...rows) > limit) break;
    }
    return found;
  }
  const olds = await onlyIn(viewOf(from, validAt), viewOf(to, validAt));
  const news = await onlyIn(viewOf(to, validAt), viewOf(from, validAt));
  const written = status ? await onlyIn({ revision: to.revision }, { revision: from.revision }) : [];
  const differing = [...new Set([...olds, ...news, ...written].map(({ created }) => created))].sort((a, b) => b - a);
  const cut = differing[limit] ?? 0;
  const shown = (rows: Row[], snapshot: Snapshot): Promise<Memory[]> =>
    presentRows(context, space, rows.filter(({ created }) => created > cut).reverse(), snapshot);

  const removed = new Map((await shown(olds, from)).map((memory) => [memory.id, memory]));
  const added: Memory[] = [];
  const changed: Output<"diff">["changed"] = [];
  for (const after of await shown(news, to)) {
    const before = removed.get(after.id);
    if (before) changed.push({ before, after });
    else added.push(after);
    removed.delete(after.id);
  }
  const next = cut > 0 ? cursorAt({ from, to, after: cut + 1 }) : undefined;
  const result = compact({
    added,
    removed: [...removed.values()],
    changed,
    truncated: cut > 0,
    cursor: next,
    from,
    to,
  });
  if (!status) return result;

  const listed = new Set([...olds, ...news].map(({ created }) => created));
  const hidden = written
    .filter(({ created }) => created > cut && !listed.has(created))
    .map(({ standing }) => standing.id);
  return { ...result, ...(await notShown(context, space, result, hidden, validAt)) };
};

/** The hidden memories as they were and are, and why the later point shows neither them nor the removed ones. */
async function notShown(
  context: ReadContext,
  space: string,
  { from, to, removed }: Output<"diff">,
  hidden: string[],
  validAt: string | undefined,
): Promise<Pick<Output<"diff">, "hidden" | "states">> {
  const { revision, moment } = viewOf(to, validAt);
  const versions = await versionsOf(context, space, { revision, ids: [...hidden, ...removed.map(({ id }) => id)] });
  const earlier = await versionsOf(context, space, { revision: from.revision, ids: hidden });
  const befores = new Map(earlier.map((version) => [version.standing.id, present(space, version, moment.at)]));
  const isHidden = new Set(hidden);
  return {
    hidden: versions
      .filter(({ standing }) => isHidden.has(standing.id))
      .map((version) =>
        compact({ before: befores.get(version.standing.id), after: present(space, version, moment.at) }),
      ),
    states: Object.fromEntries(versions.map((version) => [version.standing.id, stateOf(version, moment)])),
  };
}
