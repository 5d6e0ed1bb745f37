// Reads LoCoMo (Maharana et al., ACL 2024; github.com/snap-research/locomo, CC BY-NC 4.0). The data is not in this project.

import { readFileSync } from "node:fs";
import type { MessageInput } from "annalist";
import { z } from "zod";

export const CATEGORIES: Record<number, string> = { 1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop" };

export interface Conversation {
  sessions: { session: string; messages: MessageInput[] }[];
  questions: { question: string; category: number; evidence: string[] }[];
}

const turns = z.array(
  z.object({ speaker: z.string(), dia_id: z.string(), text: z.string(), blip_caption: z.string().optional() }),
);
const file = z.array(
  z.object({
    conversation: z.record(z.string(), z.unknown()),
    qa: z.array(z.object({ question: z.string(), category: z.int(), evidence: z.array(z.string()).default([]) })),
  }),
);

/** Dates read "1:56 pm on 8 May, 2023" and have no zone. They are taken as UTC. */
function dateOf(text: unknown): Date {
  const [time, day] = z.string().parse(text).split(" on ");
  return new Date(`${day} ${time} UTC`);
}

export function readLocomo(path: string): Conversation[] {
  return file.parse(JSON.parse(readFileSync(path, "utf8"))).map(({ conversation, qa }) => {
    const names = Object.keys(conversation).filter((name) => /^session_\d+$/.test(name));
    const sessions = names
      .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
      .map((session) => ({
        session,
        messages: turns.parse(conversation[session]).map(({ speaker, dia_id, text, blip_caption }) => ({
          speaker,
          text: blip_caption ? `${text} ${blip_caption}` : text,
          at: dateOf(conversation[`${session}_date_time`]),
          metadata: { turn: dia_id },
        })),
      }));
    const real = new Set(sessions.flatMap(({ messages }) => messages.map(({ metadata }) => metadata.turn)));
    const questions = qa
      .map((it) => ({
        ...it,
        evidence: [...new Set(it.evidence.join(" ").match(/D\d+:\d+/g))].filter((id) => real.has(id)),
      }))
      .filter(({ category, evidence }) => category in CATEGORIES && evidence.length > 0);
    return { sessions, questions };
  });
}
