import { isFunctionWord } from "./languages.ts";
import { wordsOf } from "./words.ts";

const MAX_NAME_WORDS = 5;
const MAX_QUERY_WORDS = 100;

/** Two names are one entity when they differ only in case and spacing. So C++ and C# stay apart. */
export function entityOf(name: string): string {
  return name.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
}

/** An entity as a query would spell it, without punctuation or accents. Relations are filed under this. */
export function spellingOf(name: string): string {
  return wordsOf(name).join(" ");
}

/** Every run of words in a query that could be an entity's name. */
export function spellingsIn(query: string): string[] {
  const words = wordsOf(query).slice(0, MAX_QUERY_WORDS);
  const runs = words.flatMap((_, first) =>
    Array.from({ length: MAX_NAME_WORDS }, (_, more) => words.slice(first, first + more + 1)),
  );
  return [...new Set(runs.filter((run) => !run.every((word) => isFunctionWord(word))).map((run) => run.join(" ")))];
}
