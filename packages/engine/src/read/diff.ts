import type { Memory, Output, Request, Snapshot } from "@annalist/core";
import type { Row } from "../ports.ts";
import { presentRows, scan } from "./memories.ts";
import { momentOf, type Reader, snapshotOf } from "./snapshot.ts";

/** Compares two full listings rather than the events between them, since time alone also adds and removes memories. */
export async function diff(reader: Reader, space: string, request: Request<"diff">): Promise<Output<"diff">> {
  const from = await snapshotOf(reader, space, request.from, "from");
  const to = await snapshotOf(reader, space, request.to, "to");
  async function* rowsAt(snapshot: Snapshot): AsyncGenerator<Row, undefined> {
    const query = { revision: snapshot.revision, moment: momentOf(snapshot, request.validAt) };
    for await (const rows of scan(reader, space, query)) yield* rows;
  }

  // Both listings are in order of creation, so one merge finds what differs, and only that is unsealed.
  const [olds, news] = [rowsAt(from), rowsAt(to)];
  const differing = { before: [] as Row[], after: [] as Row[] };
  let [old, next] = [(await olds.next()).value, (await news.next()).value];
  while (old || next) {
    const created = Math.min(old?.created ?? Infinity, next?.created ?? Infinity);
    const same = old?.created === next?.created && old?.revision === next?.revision;
    if (old?.created === created) {
      if (!same) differing.before.push(old);
      old = (await olds.next()).value;
    }
    if (next?.created === created) {
      if (!same) differing.after.push(next);
      next = (await news.next()).value;
    }
  }

  const removed = new Map((await presentRows(reader, space, differing.before, from)).map((it) => [it.id, it]));
  const added: Memory[] = [];
  const changed: Output<"diff">["changed"] = [];
  for (const after of await presentRows(reader, space, differing.after, to)) {
    const before = removed.get(after.id);
    if (before) changed.push({ before, after });
    else added.push(after);
    removed.delete(after.id);
  }
  return { added, removed: [...removed.values()], changed, from, to };
}
