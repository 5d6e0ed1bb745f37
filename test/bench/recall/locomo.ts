// Reads LoCoMo (Maharana et al., ACL 2024; github.com/snap-research/locomo, CC BY-NC 4.0). The data is not in this project.

import { z } from "zod";
import type { Conversation } from "./conversation.ts";

/** Category 5 has no answer in the conversation. */
const CATEGORIES: Record<number, string> = { 1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop" };

const turns = z.array(
  z.object({ speaker: z.string(), dia_id: z.string(), text: z.string(), blip_caption: z.string().optional() }),
);
const sample = z.object({
  conversation: z.record(z.string(), z.unknown()),
  qa: z.array(z.object({ question: z.string(), category: z.int(), evidence: z.array(z.string()).default([]) })),
});

/** The authors' locomo10.json, or a part of it. */
export const locomoFile = z.array(sample.transform(conversationOf));

function conversationOf({ conversation, qa }: z.output<typeof sample>): Conversation {
  const sessions = Object.keys(conversation)
    .filter((name) => /^session_\d+$/.test(name))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  return {
    turns: sessions.flatMap((session) =>
      turns.parse(conversation[session]).map(({ speaker, dia_id, text, blip_caption }) => ({
        id: dia_id,
        session,
        speaker,
        text: blip_caption ? `${text} ${blip_caption}` : text,
        at: dateOf(conversation[`${session}_date_time`]),
      })),
    ),
    questions: qa.flatMap(({ question, category: number, evidence }) => {
      const category = CATEGORIES[number];
      return category ? { text: question, category, evidence: evidence.join(" ").match(/D\d+:\d+/g) ?? [] } : [];
    }),
  };
}

/** Dates read "1:56 pm on 8 May, 2023" and have no zone. They are taken as UTC. */
function dateOf(text: unknown): string {
  const [time, day] = z.string().parse(text).split(" on ");
  return new Date(`${day} ${time} UTC`).toISOString();
}
