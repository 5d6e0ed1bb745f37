// docs/contributing/measuring.md defines the measures.

import type { Conversation, Question } from "./conversation.ts";

/** What a system gave for one question, as the ids of turns. */
export interface Answer {
  hits: string[];
  /** Absent for a system that packs no context. */
  context?: string[];
}

/** Answers questions about the conversation at an index of the data set. */
export type System = (conversation: number, question: string) => Promise<Answer>;

export interface Outcome extends Answer {
  conversation: number;
  question: Question;
  /** The evidence turns that the assistant spoke. */
  byAssistant: string[];
}

export async function outcomesOf(system: System, conversations: Conversation[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const [conversation, { turns, questions }] of conversations.entries()) {
    const assistant = new Set(turns.filter(({ role }) => role === "assistant").map(({ id }) => id));
    for (const question of questions) {
      const byAssistant = question.evidence.filter((id) => assistant.has(id));
      outcomes.push({ ...(await system(conversation, question.text)), conversation, question, byAssistant });
    }
  }
  return outcomes;
}

/** Each measure as text, which is empty where the data or the system has nothing to measure. */
export function measuresOf(outcomes: Outcome[]): Record<"recall@10" | "context" | "assistant" | "stale only", string> {
  const packed = outcomes.filter(({ context }) => context);
  const updates = packed.filter(({ question }) => question.outdated?.length);
  const stale = updates.filter(
    ({ question, context }) => shareOf(question.outdated, context) > 0 && shareOf(question.evidence, context) === 0,
  );
  return {
    "recall@10": mean(outcomes.map(({ question, hits }) => shareOf(question.evidence, hits))),
    context: mean(packed.map(({ question, context }) => shareOf(question.evidence, context))),
    assistant: mean(outcomes.flatMap(({ byAssistant, hits }) => byAssistant.map((id) => Number(hits.includes(id))))),
    "stale only": updates.length > 0 ? `${stale.length} of ${updates.length}` : "",
  };
}

function shareOf(wanted: string[] = [], found: string[] = []): number {
  return wanted.filter((id) => found.includes(id)).length / wanted.length;
}

export function mean(numbers: number[], digits = 3): string {
  return numbers.length > 0 ? (numbers.reduce((sum, number) => sum + number) / numbers.length).toFixed(digits) : "";
}
