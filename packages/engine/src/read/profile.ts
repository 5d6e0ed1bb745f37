import { type Memory, profileLine, type Request, revisionIn, type Snapshot } from "@annalist/core";
import type { Row } from "../ports/index.ts";
import { presentRows } from "./memories.ts";
import { type Handler, momentOf, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

const PAGE = 100;

export const profile: Handler<"profile"> = async (context, space, request) => {
  const snapshot = await snapshotOf(context, space, request.asOf);
  const memories = await profileOf(context, space, snapshot, request);
  const total = await context.memories.count(space, { ...viewOf(snapshot, request.validAt), order: "priority" });
  return {
    text: memories.map(profileLine).join("").slice(0, -1),
    memories,
    omitted: total - memories.length,
    snapshot,
  };
};

/** Takes whole memories in order of priority, passing over one that does not fit. It unseals only those that it takes. */
export async function profileOf(
  context: ReadContext,
  space: string,
  snapshot: Snapshot,
  { maxChars, validAt }: Request<"profile">,
): Promise<Memory[]> {
  const query = { revision: revisionIn(snapshot, space), moment: momentOf(snapshot, validAt), limit: PAGE };
  const taken: Row[] = [];
  // The last line's end is not kept, so it does not count.
  let room = maxChars + 1;
  let last: Row | undefined;
  do {
    const start = { after: last?.created, afterPriority: last?.content.priority };
    const rows = await context.memories.find(space, { ...query, ...start, order: "priority", maxSize: room });
    for (const row of rows) {
      const { size = 0 } = row.content;
      if (size > room) continue;
      taken.push(row);
      room -= size;
    }
    last = rows[PAGE - 1];
  } while (last);
  return presentRows(context, space, taken, snapshot);
}
