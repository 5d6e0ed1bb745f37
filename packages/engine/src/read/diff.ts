import {
  compact,
  type Memory,
  type MemoryState,
  millis,
  type Output,
  present,
  type Snapshot,
  snapshot as snapshotSchema,
  stateOf,
  type Version,
} from "@annalist/core";
import { z } from "zod";
import { AnswerSize, ASK_FOR_PAGES, answerTooLarge } from "./answer-size.ts";
import { paging } from "./cursor.ts";
import { scan } from "./memories.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, snapshotOf, type View, viewOf } from "./snapshot.ts";

const place = z.object({ from: snapshotSchema, to: snapshotSchema, after: z.int() });

/** Compares what two points show rather than the events between them, since time alone also adds and removes memories. */
export const diff: Handler<"diff"> = async (context, space, request) => {
  const { validAt, status, limit = Infinity, cursor } = request;
  const { from: last, cursorAt } = paging(place, cursor, { diff: space, validAt, status });
  const from = await snapshotOf(context, space, last?.from ?? request.from, "from");
  const to = await snapshotOf(context, space, last?.to ?? request.to, "to");
  const [earlier, later] = [viewOf(from, validAt), viewOf(to, validAt)];

  /** The versions that one view has and the other does not, newest first. */
  async function* onlyIn(view: View, except: View): AsyncGenerator<Version> {
    for await (const rows of scan(context, space, { ...view, except, order: "newest", after: last?.after })) {
      yield* eachVersion(context, space, rows);
    }
  }
  const sides = [onlyIn(earlier, later), onlyIn(later, earlier)];
  if (status) {
    const [start, end] = [{ revision: from.revision }, { revision: to.revision }];
    sides.push(onlyIn(start, end), onlyIn(end, start));
  }
  const shown = (version: Version, { at }: Snapshot): Memory => present(space, version, millis(at));

  const added: Memory[] = [];
  const removed: Memory[] = [];
  const changed: Output<"diff">["changed"] = [];
  const hidden: Output<"diff">["hidden"] = [];
  const states: Record<string, MemoryState> = {};
  const size = new AnswerSize();
  let count = 0;
  let next: string | undefined;
  for await (const [gone, come, replaced, written] of byMemory(sides)) {
    const version = gone ?? come ?? written;
    if (!version) continue;
    const before = gone ? shown(gone, from) : !come && replaced ? shown(replaced, to) : undefined;
    const after = come ? shown(come, to) : !gone && written ? shown(written, to) : undefined;
    if (count++ === limit || !size.fits([before, after])) {
      if (limit === Infinity) throw answerTooLarge(ASK_FOR_PAGES);
      next = cursorAt({ from, to, after: version.created + 1 });
      break;
    }
    if (!after) removed.push(before as Memory);
    else if (!come) hidden.push(compact({ before, after }));
    else if (before) changed.push({ before, after });
    else added.push(after);
    // When `to` is the earlier point, a removed memory may not exist there yet.
    const latest = replaced ? written : (written ?? gone);
    if (!come && latest) states[latest.standing.id] = stateOf(latest, later.moment);
  }

  for (const list of [added, removed, changed, hidden]) list.reverse();
  const truncated = next !== undefined;
  return compact({ added, removed, changed, truncated, cursor: next, from, to, ...(status && { hidden, states }) });
};

/** Merges lists that have the newest memory first. For each memory, it gives the version that each list has, if any. */
async function* byMemory(lists: AsyncIterator<Version>[]): AsyncGenerator<(Version | undefined)[]> {
  const heads: (Version | undefined)[] = [];
  for (const list of lists) heads.push((await list.next()).value);
  while (heads.some(Boolean)) {
    const newest = Math.max(...heads.map((head) => head?.created ?? 0));
    const versions = heads.map((head) => (head?.created === newest ? head : undefined));
    yield versions;
    for (const [index, list] of lists.entries()) if (versions[index]) heads[index] = (await list.next()).value;
  }
}
