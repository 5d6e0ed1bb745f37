import type { Secret, Secrets } from "./secrets.ts";

// Nothing in "hunter2!x" says that it is a password. The question before it does.

export interface Spoken {
  role?: string;
  speaker?: string;
  text?: string;
}

/** How many turns before an answer its question may be. */
export const QUESTION_TURNS = 4;

/** Whether some question could make a secret of a turn. Only then need the turns before it be read. */
export function mayGiveSecret(secrets: Secrets | undefined, { text = "" }: Spoken): boolean {
  return Boolean(secrets?.findInAnswer?.(text).length);
}

/** The rules to screen a turn by, given the turns `before` it. Without those, it is taken to have been asked for a secret. */
export function rulesFor(secrets: Secrets | undefined, turn: Spoken, before?: Spoken[]): Secrets | undefined {
  const { text: answer = "" } = turn;
  const question = before && questionFor(turn, before);
  const findIn = (text: string): Secret[] => secrets?.findInAnswer?.(text, question) ?? [];
  if (!secrets || findIn(answer).length === 0) return secrets;
  return {
    ...secrets,
    find(text, name, place) {
      // An integration may keep a copy of a message, or of its parts, in its metadata.
      const isAnswer = (name === "text" || place) && answer.includes(text.trim());
      return secrets.find(text, name, place).concat(isAnswer ? findIn(text) : []);
    },
  };
}

export function isBySame(turn: Spoken, other: Spoken): boolean {
  return turn.role === other.role && (turn.speaker === undefined || turn.speaker === other.speaker);
}

/** What the last other party said, which may be several turns. Where no one else has spoken, it is the turn before. */
function questionFor(turn: Spoken, before: Spoken[]): string {
  const near = before.slice(-QUESTION_TURNS);
  const last = near.findLast((it) => !isBySame(turn, it));
  if (!last) return near.at(-1)?.text ?? "";
  const upToLast = near.slice(0, near.lastIndexOf(last) + 1);
  const run = upToLast.slice(upToLast.findLastIndex((it) => !isBySame(last, it)) + 1);
  return run.map(({ text }) => text).join("\n");
}
