/** What a perfect reader would do about an exchange. `of` is a word of the known fact that it acts on. */
export type Operation =
  | { op: "add"; text: string; key?: string; validFrom?: string }
  | { op: "supersede"; of: string; text: string; validFrom?: string }
  | { op: "forget"; of: string };

/** What the user says, what the assistant answers, and what follows from that. */
export type Exchange = [user: string, assistant: string, ...operations: Operation[]];

export interface Question {
  asks: string;
  /** Words of the answer that holds at the end. */
  current?: string;
  /** Words of an answer that no longer does. */
  outdated?: string;
  /** Words that the user asked to have forgotten. */
  forgotten?: string;
}

export interface Story {
  name: string;
  /** Four weeks apart, from 5 January 2026. */
  sessions: Exchange[][];
  questions: Question[];
}

export const add = (text: string, key?: string, validFrom?: string): Operation => ({ op: "add", text, key, validFrom });
export const supersede = (of: string, text: string, validFrom?: string): Operation => ({
  op: "supersede",
  of,
  text,
  validFrom,
});
export const forget = (of: string): Operation => ({ op: "forget", of });
