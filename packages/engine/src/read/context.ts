import {
  label,
  type Memory,
  type Output,
  pack,
  type Request,
  revisionIn,
  type Snapshot,
  summaryKey,
} from "@annalist/core";
import { blind } from "../hashes.ts";
import { get, presentRows } from "./memories.ts";
import { profile } from "./profile.ts";
import { recall } from "./recall.ts";
import { momentOf, type Reader } from "./snapshot.ts";

/** More than a token ever averages, so the profile is never what ends the budget early. */
const CHARS_PER_TOKEN = 5;
/** How far back in a session to look for its turns, among its other memories. */
const SESSION_WINDOW = 200;
const RECENT_TURNS = 20;

/** The first space gives the profile and the session. All of them are recalled from. */
export async function context(
  reader: Reader,
  spaces: string[],
  request: Omit<Request<"context">, "trace" | "actor">,
): Promise<Output<"context">> {
  const { session, maxTokens, ...query } = request;
  const [home] = spaces as [string];
  const [{ hits, snapshot, degraded }, count] = await Promise.all([
    recall(reader, spaces, query),
    reader.tokenCounter(),
  ]);
  const when = { asOf: snapshot, validAt: request.validAt };
  const summary =
    session === undefined ? undefined : (await get(reader, home, { key: summaryKey(session), ...when })).memory;
  const offers = {
    profile: (await profile(reader, home, { maxChars: maxTokens * CHARS_PER_TOKEN, ...when })).memories,
    summary: summary && summary.kind !== "state" ? [summary] : [],
    recalled: hits.map(({ memory }) => memory),
    recent: session === undefined ? [] : await recentTurns(reader, home, session, snapshot, request.validAt),
  };
  return { ...pack(home, offers, maxTokens, count), snapshot, degraded };
}

async function recentTurns(
  reader: Reader,
  space: string,
  session: string,
  snapshot: Snapshot,
  validAt?: string,
): Promise<Memory[]> {
  const rows = await reader.memories.find(space, {
    revision: revisionIn(snapshot, space),
    moment: momentOf(snapshot, validAt),
    labels: [blind(space, label.session(session))],
    order: "newest",
    limit: SESSION_WINDOW,
  });
  return presentRows(reader, space, rows.filter(({ content }) => content.early).slice(0, RECENT_TURNS), snapshot);
}
