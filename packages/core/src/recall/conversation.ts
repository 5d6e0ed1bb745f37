import type { Candidate } from "./candidates.ts";

// What a turn gains from the conversation that it is part of.

/** How much of a turn's match passes to the turns at these distances. The answer to a question gets more. */
const ANSWER = 2.4;
const SPREAD = { before: [1, 0.4], after: [0.8, 1], afterQuestion: [ANSWER, 1] };
/**
 * A turn with more terms than this is an answer that stands by itself, unless it is a user's prompt. It shares its
 * match with the turn that prompted it and with no other, and no match passes across it.
 */
const LONG_ANSWER = 150;

export interface Conversations {
  /** What each turn inherits from the matches of its neighbours. */
  inherited: Map<Candidate, number>;
  /** The best match in each session. */
  sessions: Map<string, number>;
  /** For a turn that follows a question, the turn that asked it. */
  questions: Map<Candidate, Candidate>;
}

/** Reads the conversations among one space's candidates. */
export function conversationsOf(candidates: Candidate[], matchOf: (candidate: Candidate) => number): Conversations {
  const found: Conversations = { inherited: new Map(), sessions: new Map(), questions: new Map() };
  // In a fixed order, since the order of a sum shows in its last digits.
  const turns = candidates.filter(({ turn }) => turn).sort((a, b) => a.revision - b.revision);
  const byRevision = new Map<number | undefined, Candidate>(turns.map((turn) => [turn.revision, turn]));

  for (const candidate of turns) {
    const match = matchOf(candidate);
    const session = candidate.turn?.session as string;
    found.sessions.set(session, Math.max(match, found.sessions.get(session) ?? 0));

    const before = candidate.before?.map((revision) => byRevision.get(revision)) ?? [];
    const after = candidate.after?.map((revision) => byRevision.get(revision)) ?? [];
    for (const [heir, share] of heirsOf(candidate, before, after)) {
      if (heir) found.inherited.set(heir, (found.inherited.get(heir) ?? 0) + match * share);
    }
    if (before[0]?.turn?.asks) found.questions.set(candidate, before[0]);
    if (after[0] && candidate.turn?.asks) found.questions.set(after[0], candidate);
  }
  return found;
}

/** Absent where the read cannot see the turn. */
type Neighbour = Candidate | undefined;
type Heir = [turn: Neighbour, share: number];

/** The turns that inherit from a turn, among those on either side of it, which are given nearest first. */
function heirsOf(turn: Candidate, before: Neighbour[], after: Neighbour[]): Heir[] {
  if (isLongAnswer(turn)) return [[before[0], ANSWER]];
  const onward = turn.turn?.asks ? SPREAD.afterQuestion : SPREAD.after;
  const following: Heir[] = isLongAnswer(after[0]) ? [[after[0], ANSWER]] : untilLongAnswer(after, onward);
  return [...untilLongAnswer(before, SPREAD.before), ...following];
}

function untilLongAnswer(neighbours: Neighbour[], shares: number[]): Heir[] {
  const long = neighbours.findIndex(isLongAnswer);
  return shares.slice(0, long < 0 ? undefined : long).map((share, distance) => [neighbours[distance], share]);
}

function isLongAnswer(turn: Neighbour): boolean {
  return turn !== undefined && turn.role !== "user" && turn.length > LONG_ANSWER;
}
