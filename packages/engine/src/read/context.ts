import {
  type Hit,
  isPrompt,
  isStandingInstruction,
  type Memory,
  matcher,
  momentOf,
  type Offer,
  type Output,
  pack,
  passagesOf,
  priorityOf,
  type Request,
  revisionIn,
  type Snapshot,
  summaryKey,
} from "@annalist/core";
import { get } from "./memories.ts";
import { outdatedAmong } from "./outdated.ts";
import { profileOf } from "./profile.ts";
import { recall } from "./recall.ts";
import { lastTurns } from "./sessions.ts";
import { type ReadContext, revisionsIn } from "./snapshot.ts";
import { zoneOf } from "./zone.ts";

/** More than a token ever averages, so the profile is never what ends the budget early. */
const CHARS_PER_TOKEN = 5;
const RECENT_TURNS = 20;

/** The first space gives the session and its profile. The others add their pinned memories and procedures. All are recalled from. */
export async function packContext(
  context: ReadContext,
  spaces: string[],
  request: Omit<Request<"context">, "trace" | "actor" | "requestId">,
): Promise<Output<"context">> {
  const { session, maxTokens, ...query } = request;
  const { validAt, tags, metadata } = request;
  const matches = matcher({ tags, metadata });
  const isWanted = (memory: Memory): boolean => matches(memory, 0) && !isPrompt(memory);
  const [home] = spaces as [string];
  const { hits, snapshot, degraded } = await recall(context, spaces, query);
  const when = { asOf: snapshot, validAt };
  const summary =
    session === undefined ? undefined : (await get(context, home, { key: summaryKey(session), ...when })).memory;
  const last =
    session === undefined ? [] : await lastTurns(context, home, snapshot, { session, limit: RECENT_TURNS, validAt });
  const recent = last.filter(isWanted);
  const summaries = summary && summary.kind !== "state" && isWanted(summary) ? [summary] : [];
  const outdated = await outdatedAmong(context, snapshot, momentOf(snapshot, validAt), [...summaries, ...recent]);
  const offerOf = (memory: Memory): Offer => ({ memory, outdatedBy: outdated.get(memory)?.map(({ id }) => id) });
  const offers = {
    profile: await profileOffers(
      context,
      spaces,
      snapshot,
      { maxChars: maxTokens * CHARS_PER_TOKEN, validAt },
      tags || metadata ? isWanted : undefined,
    ),
    summary: summaries.map(offerOf),
    recalled: await recalledOffers(context, spaces, snapshot, hits),
    recent: recent.map((turn) => ({ ...offerOf(turn), passage: passageOf(turn, hits) })),
  };
  const zone = await zoneOf(context, revisionsIn(snapshot, spaces));
  const lacking = degraded.map(({ lacks }) => lacks);
  return {
    ...(await pack({ space: home, zone }, offers, lacking, maxTokens, context.countTokens)),
    snapshot,
    degraded,
  };
}

async function profileOffers(
  context: ReadContext,
  spaces: string[],
  snapshot: Snapshot,
  request: Request<"profile">,
  isWanted?: (memory: Memory) => boolean,
): Promise<Offer[]> {
  const profiles = await Promise.all(spaces.map((space) => profileOf(context, space, snapshot, request, isWanted)));
  return profiles
    .flatMap((memories, index) => (index === 0 ? memories : memories.filter(isStandingInstruction)))
    .sort((a, b) => (priorityOf(b) ?? 0) - (priorityOf(a) ?? 0))
    .map((memory) => ({ memory }));
}

/** A memory's own revision is that of its last change, so the order in which turns were said is read from their rows. */
async function recalledOffers(
  { memories }: ReadContext,
  spaces: string[],
  snapshot: Snapshot,
  hits: Hit[],
): Promise<Offer[]> {
  // A reranker that replaces the scores has the last word on the order, and leaves relevance out of step with it.
  const inStep = hits.every(({ score, why }) => why.reranker !== score);
  const offers = hits.map((hit): Offer => ({ ...hit, relevance: inStep ? hit.relevance : undefined }));
  for (const space of spaces) {
    const episodes = offers.filter(({ memory }) => memory.space === space && memory.kind === "episodic");
    if (episodes.length === 0) continue;
    const ids = episodes.map(({ memory }) => memory.id);
    const rows = await memories.find(space, { ids, revision: revisionIn(snapshot, space) });
    const created = new Map(rows.map((row) => [row.standing.id, row.created]));
    for (const offer of episodes) offer.created = created.get(offer.memory.id);
  }
  return offers;
}

/** A long recent turn that does not fit is shown by the passage that the query matched, or else by its first. */
function passageOf(turn: Memory, hits: Hit[]): Offer["passage"] {
  const [first, second] = passagesOf(turn.text);
  const matched = hits.find(({ memory }) => memory.id === turn.id && memory.space === turn.space)?.passage;
  return matched ?? (second && first);
}
