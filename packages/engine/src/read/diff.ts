import { compact, type Memory, type Output, type Snapshot, snapshot as snapshotSchema } from "@annalist/core";
import { z } from "zod";
import type { Row } from "../ports/index.ts";
import { paging } from "./cursor.ts";
import { presentRows, scan } from "./memories.ts";
import { type Handler, snapshotOf, viewOf } from "./snapshot.ts";

const place = z.object({ from: snapshotSchema, to: snapshotSchema, after: z.int() });

/** Compares what two points show rather than the events between them, since time alone also adds and removes memories. */
export const diff: Handler<"diff"> = async (context, space, request) => {
  const { validAt, limit = Infinity, cursor } = request;
  const { from: last, cursorAt } = paging(place, cursor, { diff: space, validAt });
  const from = await snapshotOf(context, space, last?.from ?? request.from, "from");
  const to = await snapshotOf(context, space, last?.to ?? request.to, "to");

  /** The versions that one point shows and the other does not, newest first, until there are more than the limit. */
  async function onlyAt(here: Snapshot, there: Snapshot): Promise<Row[]> {
    const query = {
      ...viewOf(here, validAt),
      except: viewOf(there, validAt),
      order: "newest",
      after: last?.after,
    } as const;
    const found: Row[] = [];
    for await (const rows of scan(context, space, query)) if (found.push(...rows) > limit) break;
    return found;
  }
  const olds = await onlyAt(from, to);
  const news = await onlyAt(to, from);
  const differing = [...new Set([...olds, ...news].map(({ created }) => created))].sort((a, b) => b - a);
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
  return compact({ added, removed: [...removed.values()], changed, truncated: cut > 0, cursor: next, from, to });
};
