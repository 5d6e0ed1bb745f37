// Whether a stated preference reaches a later request that it bears on. docs/contributing/measuring.md has the method.

import { readFileSync } from "node:fs";
import type { Space } from "annalist";
import { z } from "zod";
import { contextOf, type Options } from "./annalist.ts";
import type { Turn } from "./conversation.ts";

const PER_SPACE = 20;
const OTHER_TURNS = 300;
const REPLIES = ["Got it.", "Thanks for telling me.", "Understood, happy to help.", "Sure, that makes sense."];

const pair = z.tuple([z.string().regex(/^[^*]*\*[^*]+\*[^*]*$/), z.string()]);
const file = z.object({ topics: z.record(z.string(), z.array(pair)) });

export interface Preference {
  topic: string;
  said: string;
  /** The part of `said` that states the preference. A context must show it. */
  words: string;
  request: string;
}

export interface Trial {
  turns: Turn[];
  preferences: Preference[];
}

/** Spreads the preferences over spaces, among other turns that are taken from each conversation in rotation. */
export function trialsAmong(conversations: { turns: Turn[] }[]): Trial[] {
  const all = readPreferences();
  return Array.from({ length: all.length / PER_SPACE }, (_, index) => {
    const preferences = all.slice(index * PER_SPACE, (index + 1) * PER_SPACE);
    const { turns } = conversations[index % conversations.length] as { turns: Turn[] };
    const end = Math.min(turns.length, (Math.floor(index / conversations.length) + 1) * OTHER_TURNS);
    return { preferences, turns: spread(preferences, turns.slice(0, end).slice(-OTHER_TURNS)) };
  });
}

/** For each preference, 1 if the context for its request shows it, and otherwise 0. */
export async function foundOf(preferences: Preference[], space: Space, options: Options): Promise<number[]> {
  const found: number[] = [];
  for (const { words, request } of preferences) {
    const { lines } = await contextOf(space, request, options);
    found.push(Number(lines.some(({ text }) => text.includes(words))));
  }
  return found;
}

/** One of each topic, then another of each, so that no space gets a topic twice. */
function readPreferences(): Preference[] {
  const { topics } = file.parse(JSON.parse(readFileSync(new URL("../preferences.json", import.meta.url), "utf8")));
  return Object.entries(topics)
    .flatMap(([topic, pairs]) => pairs.map(([marked, request], round) => ({ topic, marked, request, round })))
    .sort((a, b) => a.round - b.round)
    .map(({ topic, marked, request }) => {
      const parts = marked.split("*");
      return { topic, said: parts.join(""), words: parts[1] as string, request };
    });
}

function spread(preferences: Preference[], others: Turn[]): Turn[] {
  const startOf = (index: number): number => Math.floor((index * others.length) / preferences.length);
  return preferences.flatMap(({ said }, index) => {
    const session = `preference_${index + 1}`;
    const { at } = others[startOf(index)] as Turn;
    return [
      { id: `${session}:1`, session, role: "user", text: said, at },
      { id: `${session}:2`, session, role: "assistant", text: REPLIES[index % REPLIES.length] as string, at },
      ...others.slice(startOf(index), startOf(index + 1)),
    ];
  });
}
