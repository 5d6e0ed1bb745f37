import {
  label,
  limits,
  type Memory,
  millis,
  momentOf,
  type Output,
  present,
  revisionIn,
  type Snapshot,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Row } from "../ports/index.ts";
import { AnswerSize } from "./answer-size.ts";
import { get, scan } from "./memories.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

/** Enough rows for the last turns of a context, with the facts and summaries that lie between them. */
const FIRST_PAGE = 50;

export function isTurn(row: Row): row is Row & { session: string } {
  return row.content.early && row.session !== undefined;
}

/** A session's turns, the newest first, for as long as `wants` takes them. */
export async function lastTurns(
  context: ReadContext,
  space: string,
  snapshot: Snapshot,
  { session, limit, validAt }: { session: string; limit: number; validAt?: string },
  wants: (turn: Memory) => Promise<boolean> | boolean = () => true,
): Promise<Memory[]> {
  const labels = [hashLabel(space, label.session(session))];
  const query = { revision: revisionIn(snapshot, space), moment: momentOf(snapshot, validAt), labels };
  const turns: Memory[] = [];
  const size = new AnswerSize();
  for await (const rows of scan(context, space, { ...query, order: "newest", limit: FIRST_PAGE })) {
    const wanted = rows.filter(isTurn).slice(0, limit - turns.length);
    for await (const version of eachVersion(context, space, wanted)) {
      const turn = present(space, version, millis(snapshot.at));
      if (!(await wants(turn))) return turns;
      size.add(turn, "ask for fewer turns, or read the conversation in pages");
      turns.push(turn);
    }
    if (turns.length === limit) break;
  }
  return turns;
}

export const turns: Handler<"turns"> = async (context, space, request) => {
  const { session, asOf, maxTokens, limit = maxTokens ? limits.page : 20 } = request;
  const snapshot = await snapshotOf(context, space, asOf);
  let tokens = 0;
  const memories = await lastTurns(context, space, snapshot, { session, limit }, async ({ text }) => {
    const total = tokens + (await context.countTokens(text));
    if (total > (maxTokens ?? Infinity)) return false;
    tokens = total;
    return true;
  });
  return { memories: memories.reverse(), tokens, snapshot };
};

/** It reads every row of the space, and unseals none. */
export const sessions: Handler<"sessions"> = async (context, space, { asOf, status }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const found = new Map<string, Output<"sessions">["sessions"][number]>();
  for await (const rows of scan(context, space, status ? { revision: snapshot.revision } : viewOf(snapshot))) {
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
  return { sessions: [...found.values()].reverse().sort((a, b) => millis(b.lastAt) - millis(a.lastAt)), snapshot };
};

export const loadCheckpoint: Handler<"loadCheckpoint"> = async (context, space, request) => {
  const { memory } = await get(context, space, request);
  return memory?.kind === "state" ? { memory } : {};
};
