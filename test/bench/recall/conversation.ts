// The shape that every data set is read into.

export interface Turn {
  /** Unique in its conversation. */
  id: string;
  session: string;
  speaker?: string;
  role?: string;
  text: string;
  at: string;
}

export interface Question {
  text: string;
  category: string;
  /** The turns that hold the answer. There is at least one. */
  evidence: string[];
  /** The turns that said what the evidence has since updated. */
  outdated?: string[];
}

export interface Conversation {
  turns: Turn[];
  questions: Question[];
}

/** Drops the labels that name no turn, and then the questions that have no evidence. */
export function withEvidence({ turns, questions }: Conversation): Conversation {
  const ids = new Set(turns.map(({ id }) => id));
  const labelled = questions.map((question) => ({
    ...question,
    evidence: [...new Set(question.evidence)].filter((id) => ids.has(id)),
  }));
  return { turns, questions: labelled.filter(({ evidence }) => evidence.length > 0) };
}
