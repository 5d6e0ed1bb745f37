import { type Memory, profileLine } from "@annalist/core";
import { AnswerSize, type Handler, type Reader, type Row, read } from "../../kernel/index.ts";

const PAGE = 100;

export const profile: Handler<"profile"> = async (context, space, request) => {
  const reader = await read(context, space, request);
  const memories = await profileOf(reader, request.maxChars);
  const omitted = (await reader.count({ moment: reader.moment, order: "priority" })) - memories.length;
  return { text: memories.map(profileLine).join("").slice(0, -1), memories, omitted, snapshot: reader.snapshot };
};

/** Takes whole memories in order of priority, passing over one that does not fit. With no filter it unseals only those that it takes. */
export async function profileOf(
  reader: Reader,
  maxChars: number,
  isWanted?: (memory: Memory) => boolean,
): Promise<Memory[]> {
  const taken: Row[] = [];
  // The last line's end is not kept, so it does not count.
  let room = maxChars + 1;
  let last: Row | undefined;
  do {
    const start = { after: last?.created, afterPriority: last?.content.priority };
    const rows = await reader.rows({ ...start, moment: reader.moment, order: "priority", maxSize: room, limit: PAGE });
    const wanted = isWanted && (await reader.open(rows)).map(reader.present).filter(isWanted);
    for (const row of rows) {
      const { size = 0 } = row.content;
      if (size > room || wanted?.every(({ id }) => id !== row.standing.id)) continue;
      taken.push(row);
      room -= size;
    }
    last = rows[PAGE - 1];
  } while (last);
  return (await reader.open(taken, new AnswerSize())).map(reader.present);
}
