import { AnnalistError, type Memory, pieces, type Space } from "@annalist/core";
import { digest } from "../digest.ts";
import type { SessionOptions } from "../options.ts";
import { NO_TEXT } from "../speech.ts";

/** What one call to a model adds to a conversation. */
export interface Exchange {
  /** The user's messages since the assistant last spoke. */
  questions: string[];
  /** How many of the user's messages came before those, which tells a second "yes" from the first one sent again. */
  position: number;
  /** What the assistant said before them, which does the same where the caller sends only the last few messages. */
  prompted?: string;
  /** Whether an earlier step of a tool loop has been through these questions. */
  continued: boolean;
  /** Empty until the answer is whole. */
  answer: string;
}

/** A message. It is known again by its digest, since redaction or `revise` may change its text. */
interface Said {
  role: "user" | "assistant";
  text: string;
  digest: string;
}

/** How far back in a session a repeat is looked for. */
const WINDOW = 50;
const GUARDED_TRIES = 5;

/** Stores what the session lacks of an exchange, in one commit. */
export async function record(space: Space, exchange: Exchange, { session, actor }: SessionOptions): Promise<void> {
  for (let tries = 1; ; tries++) {
    const { memories, snapshot } = await space.turns(session, { limit: WINDOW });
    const messages = (await missing(exchange, memories)).flatMap(({ role, text, digest }) =>
      pieces(text).map((text) => ({ role, text, metadata: { digest } })),
    );
    if (messages.length === 0) return;
    // A duplicate of this call may be writing too. In a space too busy to tell, a repeat is better than a loss.
    const expectedRevision = tries <= GUARDED_TRIES ? snapshot.revision : undefined;
    try {
      await space.observe({ session, messages }, { actor, expectedRevision });
      return;
    } catch (error) {
      if (!(error instanceof AnnalistError && error.code === "conflict" && tries <= GUARDED_TRIES)) throw error;
    }
  }
}

async function missing(exchange: Exchange, turns: Memory[]): Promise<Said[]> {
  const { questions, position, prompted, continued, answer } = exchange;
  const said = async (role: Said["role"], text: string, place: number): Promise<Said> => ({
    role,
    text,
    digest: await digest(role, place, prompted ?? "", text),
  });
  const asked = await Promise.all(questions.map((text, i) => said("user", text.trim() ? text : NO_TEXT, position + i)));
  const reply = await said("assistant", answer, position);
  const indexOf = (message?: Said): number =>
    turns.findLastIndex(({ metadata }) => metadata?.digest === message?.digest);

  // A question that comes back after other questions is being asked anew.
  const question = asked.at(-1);
  const at = indexOf(question);
  const repeats = at >= 0 && (continued || at === turns.findLastIndex(({ role }) => role === "user"));
  if (repeats && indexOf(reply) > at) return [];
  // With no history to go by, one that has been answered is asked anew too: a "yes" must not be lost.
  const answered = turns.slice(at + 1).some(({ role }) => role === "assistant");
  if (repeats && (continued || prompted !== undefined || !answered)) return [reply];
  return [...asked.filter((message) => message === question || indexOf(message) < 0), reply];
}
