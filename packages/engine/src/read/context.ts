import { type Output, pack, type Request, summaryKey } from "@annalist/core";
import { get } from "./memories.ts";
import { profile } from "./profile.ts";
import { recall } from "./recall.ts";
import { lastTurns } from "./sessions.ts";
import type { ReadContext } from "./snapshot.ts";

/** More than a token ever averages, so the profile is never what ends the budget early. */
const CHARS_PER_TOKEN = 5;
const RECENT_TURNS = 20;

/** The first space gives the profile and the session. All of them are recalled from. */
export async function packContext(
  context: ReadContext,
  spaces: string[],
  request: Omit<Request<"context">, "trace" | "actor">,
): Promise<Output<"context">> {
  const { session, maxTokens, ...query } = request;
  const [home] = spaces as [string];
  const [{ hits, snapshot, degraded }, count] = await Promise.all([
    recall(context, spaces, query),
    context.tokenCounter(),
  ]);
  const when = { asOf: snapshot, validAt: request.validAt };
  const summary =
    session === undefined ? undefined : (await get(context, home, { key: summaryKey(session), ...when })).memory;
  const offers = {
    profile: (await profile(context, home, { maxChars: maxTokens * CHARS_PER_TOKEN, ...when })).memories,
    summary: summary && summary.kind !== "state" ? [summary] : [],
    recalled: hits.map(({ memory }) => memory),
    recent:
      session === undefined
        ? []
        : await lastTurns(context, home, snapshot, { session, limit: RECENT_TURNS, validAt: request.validAt }),
  };
  return { ...pack(home, offers, maxTokens, count), snapshot, degraded };
}
