import { z } from "zod";
import { compact } from "../model/fields.ts";
import { DAY } from "../model/time.ts";
import { bm25, type Candidate, type SearchResult, type Statistics, similarityOf } from "./candidates.ts";
import { closeness, type ParsedQuery } from "./query.ts";

/** The signals and their default weights. docs/recall.md says what each adds. */
const WEIGHTS = {
  keywords: 0.5,
  semantic: 0.5,
  neighbours: 0.25,
  session: 0.5,
  date: 0.7,
  graph: 0.5,
  // The rest scale what the signals above have found, so they never make a memory relevant.
  speaker: 0.5,
  length: 1.3,
  importance: 0.1,
  usage: 0.1,
  recency: 0.01,
};
export type Weights = typeof WEIGHTS;
type Signal = keyof Weights;

/** The weights of one read. A measure that is alone takes the weight of both, so the other signals keep their proportion. */
export function weightsFor(given: Partial<Weights> = {}, alone?: "keywords" | "semantic"): Weights {
  const weights = { ...WEIGHTS, ...compact(given) };
  return alone ? { ...weights, keywords: 0, semantic: 0, [alone]: weights.keywords + weights.semantic } : weights;
}

export const weights = z.partialRecord(z.enum(Object.keys(WEIGHTS) as [Signal]), z.number().min(0).max(100));

export interface Ranking {
  parsed: ParsedQuery;
  weights: Weights;
  /** A cosine at or below this is no evidence of relevance. */
  minSimilarity: number;
  /** The depth that the search was given. */
  depth: number;
}

/**
 * The relations near the entities that a query names, by id, each with the relations a hop away whose match raises it.
 * For one that is a hop away, that is itself. For one of the entity's own, it is those that it leads to.
 */
export type Links = Map<string, string[]>;

/** One space's candidates. */
export type SpaceCandidates = SearchResult & { linked: Links };

export interface Ranked {
  /** Which of the sources it came from. */
  source: number;
  id: string;
  revision: number;
  score: number;
  /** The signals that contributed. They add up to the score. */
  why: Partial<Weights>;
}

type Match = Pick<Weights, "keywords" | "semantic">;

/** How much of a turn's match passes to the turns at these distances. The reply to a question gets more. */
const SPREAD = { before: [1, 0.4], after: [0.8, 1], afterQuestion: [2.4, 1] };
/** About how much of its own match a turn gets back from its neighbours, where they match well too. */
const OWN_SPREAD = 4;
/** A link makes up a weaker match to this much: enough to be returned, and too little to pass a real one. */
const LINK = 0.1;
const RECENCY_HALF_LIFE = 30 * DAY;

/** Orders the candidates of one or several spaces, best first, leaving out those that nothing makes relevant. */
export function rank(sources: SpaceCandidates[], ranking: Ranking): Ranked[] {
  const { parsed, weights: w } = ranking;
  const statistics = sources.map((source) => source.statistics).reduce(pool);
  const all = ([] as Candidate[]).concat(...sources.map(({ candidates }) => candidates));
  const matchOf = matching(all, statistics, ranking);
  // Age counts from the newest candidate rather than the clock, so the same memories always get the same scores.
  const newest = highest(all, ({ validFrom }) => validFrom, -Infinity);
  const usualLength = statistics.length / statistics.memories || 1;
  // A memory outside any conversation is given what a well-placed turn would gain, or turns would bury the facts.
  const alone = (1 + OWN_SPREAD * w.neighbours + w.session) * (1 + w.length / 2);

  const ranked: Ranked[] = [];
  for (const [source, { candidates, linked }] of sources.entries()) {
    const strength = (candidate: Candidate): number => total(matchOf(candidate));
    const links = new Map(candidates.filter(({ id }) => linked.has(id)).map((it) => [it.id, strength(it)]));
    const context = contextOf(candidates, strength);
    for (const candidate of candidates) {
      const { id, revision, turn, validFrom, length, uses, importance = 0.5 } = candidate;
      const match = matchOf(candidate);
      const matched = match.keywords + match.semantic;
      const hops = linked.get(id);
      const scale = turn ? 1 : alone;
      const why: Partial<Weights> = {
        keywords: match.keywords * scale,
        semantic: match.semantic * scale,
        neighbours: w.neighbours * (context.neighbours.get(revision) ?? 0),
        // A date alone makes an episode an answer, if the query is about what has happened. Else it favours a match.
        date: w.date * closeness(validFrom, parsed.periods) * (candidate.episodic && parsed.past ? 1 : matched),
        graph: hops ? w.graph * scale * (Math.max(0, LINK - matched) + highest(hops, (id) => links.get(id) ?? 0)) : 0,
      };
      if (total(why) === 0) continue;
      if (turn) why.session = w.session * (context.sessions.get(turn.session) ?? 0);
      why.speaker = w.speaker * total(why) * aboutNamed(candidate, parsed);
      if (turn) why.length = (w.length * total(why) * length) / (length + usualLength);
      const found = total(why);
      why.importance = w.importance * found * importance;
      why.usage = (w.usage * found * uses) / (uses + 2);
      why.recency = w.recency * found * 0.5 ** ((newest - validFrom) / RECENCY_HALF_LIFE);
      ranked.push({ source, id, revision, score: total(why), why });
    }
  }
  return ranked.sort((a, b) => b.score - a.score || b.revision - a.revision || a.source - b.source);
}

/** How surely a memory is about a speaker whom the query names. A fact that names nobody may well be. */
function aboutNamed({ speaker, frequencies }: Candidate, { speakers, naming }: ParsedQuery): number {
  if (speakers.length === 0) return 0;
  if (speaker !== undefined) return Number(speakers.includes(speaker));
  return frequencies.some((count, term) => count > 0 && naming[term]) ? 1 : 0.5;
}

/** How well a candidate's own text matches the query, by each of the two measures, relative to the best. */
function matching(
  all: Candidate[],
  statistics: Statistics,
  { parsed, weights, minSimilarity, depth }: Ranking,
): (candidate: Candidate) => Match {
  const weigh = bm25(statistics);
  const keywordsOf = ({ frequencies, length }: Candidate): number =>
    frequencies.reduce(
      (sum, count, term) => (count === 0 || parsed.naming[term] ? sum : sum + weigh(term, count, length)),
      0,
    );
  // Matching only a word that most memories share stays a weak match, even when it is the best there is.
  const once = statistics.holding.map((_, term) =>
    parsed.naming[term] ? 0 : weigh(term, 1, statistics.length / statistics.memories || 1),
  );
  const bestKeywords = highest(all, keywordsOf, Math.max(0, ...once) / 2) || 1;

  // Models use different parts of the cosine's range, so it is measured from just below the last one that the search kept.
  const cosines = new Float64Array(all.map((it) => similarityOf(it) ?? 0)).sort();
  const floor = Math.max(minSimilarity, (cosines.at(-depth) ?? 0) - 0.02);
  // The least range keeps a weak best match weak.
  const range = Math.max((cosines.at(-1) ?? 0) - floor, 0.2);
  return (candidate) => ({
    keywords: (weights.keywords * keywordsOf(candidate)) / bestKeywords,
    semantic: (weights.semantic * Math.max(0, (similarityOf(candidate) ?? floor) - floor)) / range,
  });
}

/** What each turn inherits from its neighbours, by revision, and the best match in each session. */
function contextOf(
  candidates: Candidate[],
  matchOf: (candidate: Candidate) => number,
): { neighbours: Map<number, number>; sessions: Map<string, number> } {
  const neighbours = new Map<number, number>();
  const sessions = new Map<string, number>();
  const turns = candidates.filter((it): it is Candidate & Required<Pick<Candidate, "turn">> => it.turn !== undefined);
  // In a fixed order, since the order of a sum shows in its last digits.
  for (const candidate of turns.sort((a, b) => a.revision - b.revision)) {
    const { turn } = candidate;
    const match = matchOf(candidate);
    sessions.set(turn.session, Math.max(match, sessions.get(turn.session) ?? 0));
    const spread = (revisions: (number | undefined)[], shares: number[]): void => {
      for (const [distance, revision] of revisions.entries()) {
        if (revision) neighbours.set(revision, (neighbours.get(revision) ?? 0) + match * (shares[distance] ?? 0));
      }
    };
    spread(candidate.before ?? [], SPREAD.before);
    spread(candidate.after ?? [], turn.asks ? SPREAD.afterQuestion : SPREAD.after);
  }
  return { neighbours, sessions };
}

function total(shares: Partial<Weights>): number {
  let sum = 0;
  for (const signal in shares) sum += shares[signal as Signal] ?? 0;
  return sum;
}

function highest<T>(items: T[], measure: (item: T) => number, least = 0): number {
  return items.reduce((most, item) => Math.max(most, measure(item)), least);
}

function pool(a: Statistics, b: Statistics): Statistics {
  const holding = a.holding.map((count, term) => count + (b.holding[term] as number));
  return { memories: a.memories + b.memories, length: a.length + b.length, holding };
}
