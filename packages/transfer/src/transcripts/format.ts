import { z } from "zod";
import { readDate } from "../import/dates.ts";
import { list, maybe, words } from "../import/field-schemas.ts";

/** When and where something was said, as far as the transcript tells. */
export interface Origin {
  /** The agent's own, which a copy of it in a forked session has too. */
  id?: string;
  at?: string;
  sessionId?: string;
  cwd?: string;
}

export type TranscriptEntry = Origin &
  ({ type: "prompt" | "answer"; text: string } | { type: "edit"; paths: string[] });

/** `work` is anything which shows that the answer before it was not the final one, such as a call of a tool. */
export type Step = TranscriptEntry | { type: "work" };

export interface TranscriptFormat {
  agent: string;
  /** Matches a record that only this format has. It may be given just the fields with which a long record starts. */
  sign: z.ZodType;
  steps(records: AsyncIterable<unknown>, skip: (why: string) => void): AsyncIterable<Step>;
}

export const SUB_AGENT = "a sub-agent's message";
export const HARNESS = "a note or a summary that the agent wrote for itself";

export const time = maybe(z.string().transform((given) => readDate(given, undefined, "UTC")));

/** A message's content as a list of parts, each of which has these fields as well as any text. */
export function partsOf<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess(
    (given) => (typeof given === "string" ? [{ type: "text", text: given }] : given),
    list(z.object({ text: words, ...shape })),
  );
}

export function textIn(parts: { text?: string }[]): string {
  return parts.flatMap(({ text }) => text || []).join("\n");
}
