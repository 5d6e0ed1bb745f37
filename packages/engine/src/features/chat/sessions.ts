import { label, limits, type Memory, millis, type Output } from "@annalist/core";
import { AnswerSize, type Handler, type Query, type Reader, type Row, read } from "../../kernel/index.ts";

/** A first page has room for the facts and summaries that lie between the turns. */
const SPARE_ROWS = 30;

/** A turn is an episode that has a session and no key. Those are the episodes that show early, which a sealed row tells. */
export function isTurn(row: Row): row is Row & { session: string } {
  return row.content.early && row.session !== undefined;
}

/** Pages of a session's turns, up to the query's `limit`. */
export async function* turnRows(
  reader: Reader,
  session: string,
  query: Query & { limit: number },
): AsyncGenerator<Row[]> {
  let left = query.limit;
  for await (const rows of reader.scan({
    ...query,
    labels: [label.session(session)],
    limit: Math.min(left, limits.batch) + SPARE_ROWS,
  })) {
    const some = rows.filter(isTurn).slice(0, left);
    yield some;
    left -= some.length;
    if (left === 0) return;
  }
}

/** A session's turns that show, the newest first, for as long as `wants` takes them. */
export async function lastTurns(
  reader: Reader,
  session: string,
  limit: number,
  wants: (turn: Memory) => Promise<boolean> | boolean = () => true,
): Promise<Memory[]> {
  const turns: Memory[] = [];
  const size = new AnswerSize();
  for await (const rows of turnRows(reader, session, { moment: reader.moment, order: "newest", limit })) {
    for await (const version of reader.each(rows)) {
      const turn = reader.present(version);
      if (!(await wants(turn))) return turns;
      size.add(turn, "ask for fewer turns, or read the conversation in pages");
      turns.push(turn);
    }
  }
  return turns;
}

export const turns: Handler<"turns"> = async (context, space, request) => {
  const { session, maxTokens, limit = maxTokens ? limits.page : 20 } = request;
  const reader = await read(context, space, request);
  let tokens = 0;
  const memories = await lastTurns(reader, session, limit, async ({ text }) => {
    const total = tokens + (await context.countTokens(text));
    if (total > (maxTokens ?? Infinity)) return false;
    tokens = total;
    return true;
  });
  return { memories: memories.reverse(), tokens, snapshot: reader.snapshot };
};

/** It reads every row of the space, and unseals none. */
export const sessions: Handler<"sessions"> = async (context, space, { asOf, status }) => {
  const reader = await read(context, space, { asOf });
  const found = new Map<string, Output<"sessions">["sessions"][number]>();
  for await (const rows of reader.scan(status ? {} : { moment: reader.moment })) {
    for (const { session, standing } of rows.filter(isTurn)) {
      const at = standing.validFrom;
      const { turns = 0, firstAt = at, lastAt = at } = found.get(session) ?? {};
      found.delete(session);
      found.set(session, {
        session,
        turns: turns + 1,
        firstAt: millis(at) < millis(firstAt) ? at : firstAt,
        lastAt: millis(at) < millis(lastAt) ? lastAt : at,
      });
    }
  }
  const sessions = [...found.values()].reverse().sort((a, b) => millis(b.lastAt) - millis(a.lastAt));
  return { sessions, snapshot: reader.snapshot };
};
