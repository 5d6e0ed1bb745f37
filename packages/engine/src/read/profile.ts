import { type Memory, momentOf, profileLine, type Request, revisionIn, type Snapshot } from "@annalist/core";
import type { Row } from "../ports/index.ts";
import { AnswerSize } from "./answer-size.ts";
import { presentRows } from "./memories.ts";
import { type Handler, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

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

/** Takes whole memories in order of priority, passing over one that does not fit. With no filter it unseals only those that it takes. */
export async function profileOf(
  context: ReadContext,
  space: string,
  snapshot: Snapshot,
  { maxChars, validAt }: Request<"profile">,
  isWanted?: (memory: Memory) => boolean,
): Promise<Memory[]> {
  const query = { revision: revisionIn(snapshot, space), moment: momentOf(snapshot, validAt), limit: PAGE };
  const taken: Row[] = [];
  // The last line's end is not kept, so it does not count.
  let room = maxChars + 1;
  let last: Row | undefined;
  do {
    const start = { after: last?.created, afterPriority: last?.content.priority };
    const rows = await context.memories.find(space, { ...query, ...start, order: "priority", maxSize: room });
    const wanted = isWanted && (await presentRows(context, space, rows, snapshot)).filter(isWanted);
    for (const row of rows) {
      const { size = 0 } = row.content;
      if (size > room || wanted?.every(({ id }) => id !== row.standing.id)) continue;
      taken.push(row);
      room -= size;
    }
    last = rows[PAGE - 1];
  } while (last);
  return presentRows(context, space, taken, snapshot, new AnswerSize());
}
