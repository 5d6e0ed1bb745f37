import { addToGroup, highest } from "../model/collections.ts";
import { DAY } from "../model/time.ts";
import type { Passage } from "../text/passages.ts";
import type { Statement } from "../text/statements/index.ts";
import type { Candidate, SearchResult, Statistics } from "./candidates.ts";
import { type Conversations, conversationsOf } from "./conversation.ts";
import { type Matcher, matcherFor, type Ranking } from "./match.ts";
import { closeness } from "./query.ts";
import { type Speakers, speakersOf } from "./speakers.ts";
import type { Signal, Weights } from "./weights.ts";

/** Traces record it. Raise it with any change that can give the same read other hits, scores or another context. */
export const RANKING_VERSION = 4;

/**
 * The relations near the entities that a query names, by id, each with the relations a hop away whose match raises it.
 * For one that is a hop away, that is itself. For one of the entity's own, it is those that it leads to.
 */
export type Links = Map<string, string[]>;

/** One space's candidates. */
export type SpaceCandidates = Pick<SearchResult, "candidates" | "statistics"> & { linked: Links };

export interface Ranked {
  /** Which of the sources it came from. */
  source: number;
  id: string;
  revision: number;
  score: number;
  /** The signals that contributed. They add up to the score. */
  why: Partial<Weights> & { order?: number };
  /** How well its own text matches, when it became true, and whether it is a turn that holds a question. */
  own: { relevance: number; time: number; asks?: boolean };
  /** Whether it matches better than the best of so many memories would by chance. */
  isTelling: boolean;
  /** Whether it has at least half of the query's keywords. */
  hasHalf?: boolean;
  /** How near it is in meaning, from 0 to 1. */
  meaning?: number;
  /** For a turn in which a person speaks of themselves, what they say. */
  statements?: Statement[];
  /** The score on a scale from 0 to 1 that all queries share. */
  relevance: number;
  /** For a turn that follows a question, the id of the turn that asked it. */
  question?: string;
  /** Finds the passage of its text that matched, if the text has more than one. */
  passageIn(text: string): Passage | undefined;
}

/** About how much of its own match a turn gets back from its neighbours, where they match well too. */
const OWN_SPREAD = 4;
/** A turn with this many terms has all that its length can gain it. */
const FULL_TURN = 40;
/** A link makes up a weaker match to this much: enough to be returned, and too little to pass a real one. */
const LINK = 0.1;
/** The relevance of an episode that has only its date in common with a query. */
const DATE_RELEVANCE = 0.5;
/** How many better turns of its own session can count against a turn. */
const MOST_REPEATS = 3;
const RECENCY_HALF_LIFE = 30 * DAY;

/** Orders the candidates of one or several spaces, best first, leaving out those that nothing makes relevant. */
export function rank(sources: SpaceCandidates[], ranking: Ranking): Ranked[] {
  const { parsed, weights } = ranking;
  const all = sources.flatMap(({ candidates }) => candidates);
  const matcher = matcherFor(all, sources.map(({ statistics }) => statistics).reduce(pool), ranking);
  const speakers = speakersOf(parsed);
  function strength(candidate: Candidate): number {
    const { keywords, semantic } = matcher.match(candidate);
    return keywords + semantic;
  }
  // Age counts from the newest candidate rather than the clock, so the same memories always get the same scores.
  const newest = highest(all, ({ validFrom }) => validFrom, -Infinity);

  const ranked: Ranked[] = [];
  for (const [source, { candidates, linked }] of sources.entries()) {
    const links = new Map(candidates.filter(({ id }) => linked.has(id)).map((it) => [it.id, strength(it)]));
    const conversations = conversationsOf(candidates, strength);
    const setting: Setting = { source, parsed, weights, matcher, speakers, newest, conversations, linked, links };
    const bySession = new Map<string, Ranked[]>();
    for (const candidate of candidates) {
      const hit = scored(candidate, setting);
      if (hit) ranked.push(hit);
      if (hit && candidate.turn) addToGroup(bySession, candidate.turn.session, hit);
    }
    for (const turns of bySession.values()) discountRepeats(turns, weights.variety);
  }
  return calibrate(ranked.sort(bestFirst));
}

/** What the candidates of one space are scored against. */
interface Setting extends Pick<Ranking, "parsed" | "weights"> {
  source: number;
  matcher: Matcher;
  speakers: Speakers;
  newest: number;
  conversations: Conversations;
  linked: Links;
  /** How well each of those relations matches. */
  links: Map<string, number>;
}

/** Adds up a candidate's signals, unless nothing makes it relevant. */
function scored(candidate: Candidate, setting: Setting): Ranked | undefined {
  const { source, parsed, weights: w, matcher, speakers, newest, conversations, linked, links } = setting;
  const { id, revision, turn, validFrom, uses, statements, importance = 0.5 } = candidate;
  const { keywords, semantic, relevance, meaning, hasHalf, isTelling } = matcher.match(candidate);
  const matched = keywords + semantic;
  const hops = linked.get(id);
  const scale = scaleOf(candidate, w);
  const near = closeness(validFrom, parsed.periods);
  // A date alone makes an episode an answer, if the query is about what has happened. Else it favours a match.
  const dated = candidate.episodic && parsed.past;
  const why: Partial<Weights> = {
    keywords: keywords * scale,
    semantic: semantic * scale,
    neighbours: w.neighbours * (conversations.inherited.get(candidate) ?? 0),
    date: w.date * near * (dated ? 1 : matched),
    graph: hops ? w.graph * scale * (Math.max(0, LINK - matched) + highest(hops, (id) => links.get(id) ?? 0)) : 0,
  };
  if (total(why) === 0) return undefined;
  if (turn) why.session = w.session * (conversations.sessions.get(turn.session) ?? 0);
  why.speaker = w.speaker * total(why) * speakers.isNamed(candidate);
  if (turn) why.length = w.length * total(why) * fullnessOf(candidate);
  if (statements && candidate.role === "user" && !speakers.aboutAssistant) why.statement = w.statement * total(why);
  if (speakers.isUnasked(candidate)) why.role = total(why) / (1 + w.role) - total(why);
  const found = total(why);
  why.importance = w.importance * found * importance;
  why.usage = (w.usage * found * uses) / (uses + 2);
  why.recency = w.recency * found * 0.5 ** ((newest - validFrom) / RECENCY_HALF_LIFE);
  return {
    source,
    id,
    revision,
    score: total(why),
    why,
    own: { relevance, time: validFrom, asks: turn?.asks },
    relevance: Math.max(relevance, dated ? DATE_RELEVANCE * near : 0, hops ? LINK : 0),
    isTelling: isTelling || (dated && near > 0) || hops !== undefined,
    hasHalf,
    meaning,
    statements,
    question: conversations.questions.get(candidate)?.id,
    passageIn: (text) => matcher.passage(candidate, text),
  };
}

/** Lowers all but the best of one session's turns, so that a question about many sessions gets turns from several. */
function discountRepeats(turns: Ranked[], weight: number): void {
  for (const [place, turn] of turns.sort(bestFirst).entries()) {
    turn.why.variety = turn.score / (1 + weight * Math.min(place, MOST_REPEATS)) - turn.score;
    turn.score = total(turn.why);
  }
}

export function bestFirst(a: Ranked, b: Ranked): number {
  return b.score - a.score || b.revision - a.revision || a.source - b.source;
}

/**
 * Makes relevance follow the scores, which are given best first. The first takes the highest relevance that any has,
 * and the others their score's share of that. So a turn that was found through its neighbour has some too.
 */
export function calibrate<T extends { score: number; relevance: number }>(hits: T[]): T[] {
  const most = highest(hits, ({ relevance }) => relevance);
  const best = hits[0]?.score || 1;
  for (const hit of hits) hit.relevance = most * (hit.score / best);
  return hits;
}

/**
 * A memory outside any conversation is given what a well-placed turn would gain, or turns would bury the facts.
 * A summary is not: it repeats its turns, and would bury them.
 */
function scaleOf({ turn, summary }: Candidate, w: Weights): number {
  return turn || summary ? 1 : (1 + OWN_SPREAD * w.neighbours + w.session) * (1 + w.length / 2) * (1 + w.statement);
}

/** Between people, a longer turn holds more than "Nice!" does. With an assistant, length tells only who is speaking. */
function fullnessOf({ role, length }: Candidate): number {
  return role ? 0.5 : Math.min(1, length / FULL_TURN);
}

function total(shares: Partial<Weights>): number {
  let sum = 0;
  for (const signal in shares) sum += shares[signal as Signal] ?? 0;
  return sum;
}

function pool(a: Statistics, b: Statistics): Statistics {
  const holding = a.holding.map((count, term) => count + (b.holding[term] as number));
  return { memories: a.memories + b.memories, length: a.length + b.length, holding };
}
