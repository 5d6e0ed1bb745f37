import { addToGroup } from "@annalist/core";

// A caller may send only what is new, the whole chat, or its last few messages, and a chat's end may have been edited or
// regenerated. So a list is compared with its session as two versions of a text are: by the runs that they share.
// In doubt a turn is new, since a repeat is better than a loss.

/** A turn, as far as it can be told from another. */
export interface Said {
  /** Who said what. */
  words: string;
  /** From the message's id, if it had one. */
  identity?: string;
  /** When it was said, if the caller gave that. */
  at?: number;
  /** Whether it is the assistant's or a tool's. */
  answers: boolean;
}

export interface Chat {
  turns: Said[];
  /** Whether it also had answers with no words, such as a call to a tool. */
  hasBlanks: boolean;
  /** Whether its ids and times may be new though its messages are not. */
  restamped: boolean;
}

/** For each turn of a chat, the index of the stored turn that it is, if it is one. */
export type Matches = (number | undefined)[];

/** A stretch of a chat that its session has too. `listed` and `stored` are where it starts in each. */
interface Run {
  listed: number;
  stored: number;
  length: number;
}

/** Two exchanges, word for word, are no coincidence. */
const LONG_RUN = 4;

export function lineUp(chat: Chat, stored: Said[]): Matches {
  const matches: Matches = [];
  for (const run of knownRuns(chat, stored)) {
    for (let step = 0; step < run.length; step++) matches[run.listed + step] = run.stored + step;
  }
  const isSaidAgain = chat.turns.every(({ at }, index) => differ(at, stored[matches[index] ?? -1]?.at));
  return isSaidAgain && !chat.restamped ? [] : matches;
}

/** Whether only the end of a session can bear on some turns. */
export function isShortExchange(turns: Pick<Said, "answers">[]): boolean {
  return turns.length < LONG_RUN && isOneExchange(turns);
}

function isOneExchange(turns: Pick<Said, "answers">[]): boolean {
  return turns.filter(({ answers }) => !answers).length <= 1;
}

function knownRuns(chat: Chat, stored: Said[]): Run[] {
  if (!isOneExchange(chat.turns)) return history(chat, stored);
  const start = startOfExchange(chat, stored);
  if (start.length > 0 || isShortExchange(chat.turns)) return start;
  // An agent that works on one task may leave out its earlier steps, or shorten them, as it adds more.
  const runs = history(chat, stored);
  return runs.some(({ listed, length }) => listed + length === chat.turns.length) ? [] : runs;
}

/** "Yes" and its answer may well come twice. They are known only if the session ends with them, and something else shows it. */
function startOfExchange(chat: Chat, stored: Said[]): Run[] {
  const { turns, hasBlanks } = chat;
  for (let length = Math.min(turns.length, stored.length); length > 0; length--) {
    const place = stored.length - length;
    if (!stored.slice(place).every((turn, index) => isSame(chat, turns[index], turn))) continue;
    const goesOn = length < turns.length || (hasBlanks && !turns.at(-1)?.answers);
    const isWholeSession = place === 0 && length > 1;
    const isStampedAlike = (["identity", "at"] as const).some(
      (stamp) => turns[0]?.[stamp] && turns[0][stamp] === stored[place]?.[stamp],
    );
    if (goesOn || isWholeSession || isStampedAlike) return [{ listed: 0, stored: place, length }];
  }
  // While tools are at work on a question, more may be said in its session.
  const asked = stored.findLastIndex((turn) => turn.answers || isSame(chat, turns[0], turn));
  return hasBlanks && stored[asked]?.answers === false ? [{ listed: 0, stored: asked, length: 1 }] : [];
}

/** The runs up to where a chat's new turns begin, if any run shows that the chat has history at all. */
function history(chat: Chat, stored: Said[]): Run[] {
  const endsSession = (run: Run): boolean => run.stored + run.length === stored.length;
  const isRedated = (run: Run): boolean =>
    !chat.restamped && differ(chat.turns[run.listed]?.at, stored[run.stored]?.at);
  const showsHistory = (run: Run): boolean =>
    run.length >= LONG_RUN ||
    (run.length > 1 && run.listed + run.stored === 0) ||
    ((run.length > 1 || run.listed === 0) && endsSession(run) && !isRedated(run));
  const runs = runsOf(chat, stored);
  const first = runs.find(showsHistory);
  if (!first) return [];
  // A new turn may say again what was said long ago, or in a branch that was abandoned.
  const continues = (run: Run): boolean => run.stored > first.stored && (run.length > 1 || endsSession(run));
  return runs.slice(0, runs.findLastIndex((run) => showsHistory(run) || continues(run)) + 1);
}

/** Goes through a chat, and takes the longest run that starts at each place. No stored turn is in two runs. */
function runsOf(chat: Chat, stored: Said[]): Run[] {
  const places = new Map<string, number[]>();
  for (const [place, { words }] of stored.entries()) addToGroup(places, words, place);
  const untaken: (Said | undefined)[] = [...stored];

  const runs: Run[] = [];
  for (let listed = 0; listed < chat.turns.length; ) {
    let best: Run = { listed, stored: 0, length: 0 };
    for (const place of places.get(chat.turns[listed]?.words ?? "") ?? []) {
      // Of equal runs the earliest stands, unless a later one ends the session.
      const needed = place + best.length === stored.length ? best.length : best.length + 1;
      if (!isSame(chat, chat.turns[listed + needed - 1], untaken[place + needed - 1])) continue;
      let length = 0;
      while (isSame(chat, chat.turns[listed + length], untaken[place + length])) length++;
      if (length >= needed) best = { listed, stored: place, length };
    }
    untaken.fill(undefined, best.stored, best.stored + best.length);
    if (best.length > 0) runs.push(best);
    listed += best.length || 1;
  }
  return runs;
}

function isSame({ restamped }: Chat, listed: Said | undefined, stored: Said | undefined): boolean {
  if (!listed || !stored || listed.words !== stored.words) return false;
  return restamped || !differ(listed.identity, stored.identity);
}

function differ<T>(a: T | undefined, b: T | undefined): boolean {
  return a !== undefined && b !== undefined && a !== b;
}
