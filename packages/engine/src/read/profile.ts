import { type Memory, profileLine } from "@annalist/core";
import { presentRows } from "./memories.ts";
import { type Handler, snapshotOf, viewOf } from "./snapshot.ts";

const PAGE = 100;
/** With less room than this, a page in which nothing fits ends the search. */
const NEARLY_FULL = 100;

/** Takes whole memories in order of priority, passing over one that does not fit. */
export const profile: Handler<"profile"> = async (context, space, { maxChars, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const query = { ...viewOf(snapshot, validAt), order: "priority" } as const;
  const total = await context.memories.count(space, query);
  const memories: Memory[] = [];
  let text = "";
  for (let offset = 0; offset < total; offset += PAGE) {
    const before = memories.length;
    const rows = await context.memories.find(space, { ...query, offset, limit: PAGE });
    for (const memory of await presentRows(context, space, rows, snapshot)) {
      const line = profileLine(memory);
      // The last line's end is not kept, so it does not count.
      if (text.length + line.length - 1 > maxChars) continue;
      text += line;
      memories.push(memory);
    }
    if (memories.length === before && maxChars - text.length < NEARLY_FULL) break;
  }
  return { text: text.slice(0, -1), memories, omitted: total - memories.length, snapshot };
};
