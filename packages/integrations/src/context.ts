import { inRuns, type Json, limits, type Memory, type Space } from "@annalist/core";
import { LRUCache } from "lru-cache";
import { digest } from "./digest.ts";
import type { PromptOptions } from "./options.ts";
import { queryOf } from "./speech.ts";

// A provider's prompt cache and its signed reasoning hold only while the start of the prompt stays the same. So every
// step of a tool loop gets the context of the first. Those are kept for the whole process, since a loop may span requests.

interface Held {
  text: string;
  memories: Pick<Memory, "id" | "kind" | "text">[];
}

const held = new LRUCache<string, Held>({
  maxSize: 10_000_000,
  sizeCalculation: (context) => JSON.stringify(context).length,
  ttl: 3_600_000,
});

export interface Question {
  words: string;
  /** What tells it from other questions, and is the same in each step of its loop. */
  identity: Json;
  /** Whether this call may be a later step of that loop. */
  continues: boolean;
}

/** The fenced memories for a prompt, or "" if there are none. */
export async function contextFor(space: Space, question: Question, options: PromptOptions): Promise<string> {
  const key = await digest(space.name, options.session, options.maxTokens ?? null, question.identity);
  const earlier = question.continues ? held.get(key) : undefined;
  if (earlier && (await isStillKnown(space, earlier))) return earlier.text;

  // A trace's own copy of the question would outlive the erasure of its turn.
  const quoting = { session: options.session };
  const { text, memories } = await space.context(queryOf(question.words), { ...options, quoting });
  held.set(key, { text, memories: memories.map(({ id, kind, text }) => ({ id, kind, text })) });
  return text;
}

/** What was forgotten or erased meanwhile, whole or a passage of a turn, must reach no prompt, whatever that costs. */
async function isStillKnown(space: Space, { memories }: Held): Promise<boolean> {
  for (const some of inRuns(memories, limits.batch)) {
    const now = (await space.inspect(some.map(({ id }) => id))).memories;
    const isIntact = some.every(({ kind, text }, index) => {
      const { memory } = now[index] ?? {};
      return memory && memory.status !== "forgotten" && (kind !== "episodic" || memory.text === text);
    });
    if (!isIntact) return false;
  }
  return true;
}
