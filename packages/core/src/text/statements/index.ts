import { LRUCache } from "lru-cache";
import { ownWordsIn } from "../own-words.ts";
import { isQuestion, sentenceRangesOf } from "../sentences.ts";
import { englishClaimsIn } from "./english.ts";
import { otherClaimsIn } from "./other-languages.ts";
import type { Statement } from "./statement.ts";

export * from "./statement.ts";

/** What lies deep in a long turn is material to work on. So is a sentence of this length. */
const READ_LENGTH = 2_000;
const SENTENCE_LENGTH = 500;
const MOST_STATEMENTS = 12;
const FIRST_PERSON = /\b(?:i|we|my|our)\b/gi;

/** Each projection reads a new turn, and every context reads the same few turns for its profile. */
const recent = /* @__PURE__ */ new LRUCache<string, Statement[]>({ max: 2_000, memoMethod: parse });

/** What the speaker of a text says about themselves in it. */
export function statementsIn(text: string): Statement[] {
  // A slice would keep all of its text in memory.
  return text.length > READ_LENGTH ? parse(text.slice(0, READ_LENGTH)) : recent.memo(text);
}

function parse(text: string): Statement[] {
  const own = ownWordsIn(text);
  const statements: Statement[] = [];
  for (const { start, end } of sentenceRangesOf(text)) {
    if (end - start > SENTENCE_LENGTH || own[start] === "\0") continue;
    // A quotation inside a sentence is mostly a title, and stays. One that speaks of an "I" is another's words.
    const sentence = text
      .slice(start, end)
      .replace(FIRST_PERSON, (word, at) => (own[start + at] === "\0" ? "one" : word));
    const english = englishClaimsIn(sentence, statements.at(-1)?.about);
    const claims = english.length > 0 || isQuestion(sentence) ? english : otherClaimsIn(sentence);
    for (const claim of claims) statements.push({ start, end, ...claim });
  }
  return statements.slice(0, MOST_STATEMENTS);
}
