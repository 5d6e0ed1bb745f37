import {
  bearingOn,
  causesIn,
  compact,
  type Hit,
  type Home,
  isPleasantry,
  isPrompt,
  isSameMemory,
  isStandingInstruction,
  type Memory,
  matcher,
  nearestLasting,
  type Offer,
  type Offers,
  type Output,
  pack,
  type Request,
  summaryKey,
} from "@annalist/core";
import { type Context, Deadline, type JointRead, type Reader, shortIdsOf, zoneOf } from "../../kernel/index.ts";
import { lastTurns } from "../chat/sessions.ts";
import { holderOf } from "../memories/get.ts";
import type { Indexed } from "../search/indexer.ts";
import { firstOfSeveral, latestTurns } from "./ends.ts";
import { profileOffers } from "./profile-offers.ts";
import { hitsOf, search } from "./recall.ts";
import type { IsLeftOut, Searched } from "./search.ts";
import { Told } from "./told.ts";
import { placePlans, upcomingOffers } from "./upcoming.ts";
import { marksOf, type Outdating, updatesAmong } from "./updates.ts";

/** More than a token ever averages, so the profile is never what ends the budget early. */
const CHARS_PER_TOKEN = 5;
const RECENT_TURNS = 20;
/** How many of the best hits come with the person's latest word on the same thing. */
const WITH_SEQUELS = 5;
const PROFILE = ["profile", "traits", "tastes"] as const;
const UNMARKED = {
  lacks: "index",
  message: "The search index is still loading, so a turn that a later one outdates may not be marked.",
} as const;

type IsWanted = (memory: Memory) => boolean;

export type Asked = Omit<Request<"context">, "trace" | "actor" | "requestId">;

/** A context, with what it was made from. */
export interface Composed {
  answer: Output<"context">;
  hits: Hit[];
  /** All that was on offer, with what the model had been told. */
  offered: Offer[];
  /** What competed for the budget. */
  offers: Offers;
}

export async function packContext(
  context: Context & Indexed,
  joint: JointRead,
  request: Asked,
): Promise<Output<"context">> {
  return (await compose(context, joint, request)).answer;
}

/** The first space gives the session. All are recalled from, and give their pinned memories and procedures at the least. */
export async function compose(
  context: Context & Indexed,
  joint: JointRead,
  { maxTokens, maxChars, profiles, told: toldBefore, waitMs = Infinity, ...request }: Asked,
): Promise<Composed> {
  const { readers, snapshot } = joint;
  const [home] = readers;
  const { query, session, turn, tags, metadata } = request;
  const matches = matcher({ tags, metadata });
  const isWanted: IsWanted = (memory) => matches(memory, 0) && !isPrompt(memory);
  const deadline = new Deadline(Math.min(context.waitMs, waitMs), context.closing);
  const told = toldBefore === undefined ? undefined : new Told(toldBefore, readers, session);
  const { hits, ranked, degraded } = await hitsFor(context, joint, request, told, deadline);

  if (told && turn) told.add([...(await home.memories({ ids: [turn] })).values()].map((memory) => ({ memory })));
  const owners = profiles === "all" ? readers : [home];
  const near = told?.hasBegun ? [] : nearestLasting(ranked.filter(({ source }) => source < owners.length));
  const summary = session === undefined ? undefined : await holderOf(home, summaryKey(session));
  const recent = told?.hasBegun ? [] : await recentTurns(home, request);
  const zone = await zoneOf(...readers);
  const plans = (await Promise.all(owners.map((reader) => upcomingOffers(reader, query ?? "", zone)))).flat();
  const offers: Offers = {
    ...(await profileOffers(
      { owners, others: readers.slice(owners.length) },
      near,
      maxTokens * CHARS_PER_TOKEN,
      tags || metadata ? isWanted : undefined,
    )),
    summary: summary && summary.kind !== "state" && isWanted(summary) ? [{ memory: summary }] : [],
    ...placePlans(
      plans.filter(({ memory }) => isWanted(memory)),
      hits.map(({ memory, passage, relevance }) => ({ memory, passage, relevance })),
    ),
    updates: [],
    recent: recent.filter(isWanted).map((turn) => ({ memory: turn, passage: passageOf(turn, hits) })),
  };
  const isNew = (offer: Offer): boolean => offer.memory.id !== turn && !told?.has(offer);
  // Once the model has had a profile, the rest of that must bear on the query like any other memory.
  if (told?.hasBegun) for (const group of PROFILE) offers[group] = offers[group].filter(instructs);
  const offered = Object.values(offers).flat();
  for (const group of Object.keys(offers) as (keyof Offers)[]) offers[group] = offers[group].filter(isNew);
  if (!(await addUpdates(context, joint, offers, isWanted, deadline, query === undefined))) degraded.push(UNMARKED);
  offers.updates = offers.updates.filter(isNew);
  await addPlaces(readers, [...offers.recalled, ...offers.updates]);

  const owner = await homeOf(readers, zone, Object.values(offers).flat());
  const lacks = degraded.map(({ lacks }) => lacks);
  const { text, tokens, memories, shown } = await pack(owner, offers, {
    lacks,
    hasQuery: query !== undefined,
    maxTokens,
    maxChars,
    countTokens: context.countTokens,
  });
  told?.add(shown);
  const answer = compact({ text, tokens, memories, snapshot, degraded, told: told?.toString() });
  return { answer, hits, offered, offers };
}

/** The hits that bear on the query, if it asks for anything, and all that the search ranked. */
async function hitsFor(
  context: Context & Indexed,
  joint: JointRead,
  { query, session, turn, ...options }: Omit<Asked, "maxTokens" | "told">,
  told: Told | undefined,
  deadline: Deadline,
): Promise<Searched & { hits: Hit[] }> {
  if (query === undefined || isPleasantry(query)) return { hits: [], ranked: [], degraded: [] };
  const isKnown = knownTo(told, turn);
  const searched = await search(context, joint, { ...options, query, conversation: session, isKnown }, deadline);
  const ranked = options.minRelevance === undefined ? bearingOn(query, searched.ranked) : searched.ranked;
  return { ...searched, ...(await hitsOf(context, joint, { ...options, query }, { ...searched, ranked }, deadline)) };
}

export function knownTo(told: Told | undefined, turn: string | undefined): IsLeftOut {
  return (it, source) => source === 0 && (it.id === turn || (told?.hasHeard(it.turn?.session, it.revision) ?? false));
}

/** The newest first. With no query and no conversation under way, they are those of the latest conversations. */
async function recentTurns(home: Reader, { query, session }: Pick<Asked, "query" | "session">): Promise<Memory[]> {
  const own = session === undefined ? [] : await lastTurns(home, session, RECENT_TURNS);
  return own.length > 0 || query !== undefined ? own : latestTurns(home, RECENT_TURNS);
}

function instructs({ memory, lasts }: Offer): boolean {
  return isStandingInstruction(memory) || lasts === "instruction" || lasts === "constraint";
}

/** Marks the offers that are outdated, and offers what outdates them, at any remove. False if it had to do without an index. */
async function addUpdates(
  context: Indexed,
  joint: JointRead,
  offers: Offers,
  isWanted: IsWanted,
  deadline: Deadline,
  canDoWithout: boolean,
): Promise<boolean> {
  let isComplete = true;
  const added = new Set<string>();
  const foremost = new Set(offers.recalled.slice(0, WITH_SEQUELS));
  for (let unchecked = Object.values(offers).flat(); unchecked.length > 0; ) {
    const memories = unchecked.map(({ memory }) => memory);
    const { outdated, sequels, lacksIndex } = await updatesAmong(context, joint, memories, deadline, canDoWithout);
    if (lacksIndex) isComplete = false;
    const { length } = offers.updates;
    for (const offer of unchecked) {
      const outdating = ofWhatIsOffered(offer, outdated.get(offer.memory));
      Object.assign(offer, marksOf(outdating), { changes: outdating?.changes });
      const sequel = foremost.has(offer) ? sequels.get(offer.memory) : undefined;
      offer.sequel = sequel?.id;
      const later = outdating?.by ?? (sequel ? [{ memory: sequel, passage: firstOfSeveral(sequel.text) }] : []);
      for (const update of later.filter(({ memory }) => isWanted(memory))) {
        const name = `${update.memory.id} ${update.memory.space}`;
        if (!added.has(name)) offers.updates.push({ ...update });
        added.add(name);
      }
    }
    unchecked = offers.updates.slice(length);
  }
  return isComplete;
}

/** The profile may offer only some sentences of a turn, and what has become of its others does not concern them. */
function ofWhatIsOffered({ sentences }: Offer, outdating: Outdating | undefined): Outdating | undefined {
  if (!sentences || !outdating) return outdating;
  const causes = causesIn(sentences, outdating.changes);
  return causes && { ...outdating, by: outdating.by.filter(({ memory }) => causes.includes(memory.id)) };
}

async function homeOf(readers: JointRead["readers"], zone: string, offers: Offer[]): Promise<Home> {
  const shortIds = new Map<string, Map<string, string>>();
  for (const reader of readers) {
    const own = offers.filter(({ memory }) => memory.space === reader.space.name);
    const ids = own.flatMap(({ memory, outdatedBy = [] }) => [memory.id, ...outdatedBy]);
    shortIds.set(reader.space.name, await shortIdsOf(reader, ids));
  }
  const [{ space, moment }] = readers;
  const shortId = (space: string, id: string): string => shortIds.get(space)?.get(id) ?? id;
  return { space: space.name, zone, now: moment.at, shortId };
}

/** A memory's own revision is that of its last change, so the order in which turns were said is read from their rows. */
async function addPlaces(readers: Reader[], offers: Offer[]): Promise<void> {
  for (const reader of readers) {
    const episodes = offers.filter(({ memory }) => memory.space === reader.space.name && memory.kind === "episodic");
    const rows = await reader.rows({ ids: episodes.map(({ memory }) => memory.id) });
    const created = new Map(rows.map((row) => [row.standing.id, row.created]));
    for (const offer of episodes) offer.created = created.get(offer.memory.id);
  }
}

/** A long recent turn that does not fit is shown by the passage that the query matched, or else by its first. */
function passageOf(turn: Memory, hits: Hit[]): Offer["passage"] {
  const matched = hits.find(({ memory }) => isSameMemory(memory, turn))?.passage;
  return matched ?? firstOfSeveral(turn.text);
}
