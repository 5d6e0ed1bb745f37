import { parse } from "@annalist/core";
import { z } from "zod";

/** What happened in a session, in no agent's terms. */
export type Happening =
  /** The model has none of what it was told before: the session is new, or was cleared or compacted. */
  | { type: "start" }
  /** The session goes on with what the model was told. */
  | { type: "resume" }
  /** A compaction, by an event that cannot add to the model's context. */
  | { type: "compaction" }
  | Said;

/** What is stored of a session. A path is absolute, or is relative to the working directory. */
export type Said = Speech | { type: "edit"; paths: string[] };

export type Speech = { type: "prompt" | "answer"; text: string };

/** One of an agent's events that Annalist listens to. */
export interface Hook {
  /** For the agent's settings: the tools after which it is to fire. */
  matcher?: string;
  /** Gives nothing for an event that is of no concern, such as a sub-agent's. Throws if the input is malformed. */
  read(input: unknown): Happening | undefined;
}

export interface Agent {
  /** As `--agent` and `install` take it. */
  name: string;
  /** By the agent's own names for the events. */
  hooks: Record<string, Hook>;
  /** The session and the working directory of any event, and an id that words said anew do not share with it. */
  origin: z.ZodType<{ sessionId: string; cwd: string; eventId?: string }>;
  /** What a hook prints to add some text to the model's context. */
  output(event: string, context: string): object;
}

export function hook<Shape extends z.ZodRawShape>(
  shape: Shape,
  read: (input: z.output<z.ZodObject<Shape>>) => Happening | undefined,
  matcher?: string,
): Hook {
  const schema = z.object(shape);
  return { matcher, read: (input) => read(parse(schema, input)) };
}

export const filled = z.string().min(1, "must not be empty");
/** An event can do without it. */
export const stamp = filled.optional().catch(undefined);

/** The parts of Claude Code's form that Codex and Gemini CLI have taken over. */
export const commonForm = {
  origin: z
    .object({ session_id: filled, cwd: filled, prompt_id: stamp, turn_id: stamp, timestamp: stamp })
    .transform((it) => ({
      sessionId: it.session_id,
      cwd: it.cwd,
      eventId: it.prompt_id ?? it.turn_id ?? it.timestamp,
    })),
  output: (hookEventName, additionalContext) => ({ hookSpecificOutput: { hookEventName, additionalContext } }),
} satisfies Partial<Agent>;

export const sessionStart = hook({ source: z.string().nullish() }, ({ source }) => ({
  type: source === "resume" ? "resume" : "start",
}));
