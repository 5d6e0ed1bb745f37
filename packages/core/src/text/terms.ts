import { stemmer } from "stemmer";
import { isFunctionWord, type Language } from "./languages.ts";
import { fold, wordsOf } from "./words.ts";

/** A letter whose signs are part of its name, as in C++ and F#. */
const SIGNED_LETTER = /\b([a-z])(\+\+|#)(?![a-z])/gi;
const CASED_WORD = /[\p{LC}\p{M}\p{N}]{1,64}/gu;
/** Where a word starts inside another, as in nullPointer, HTTPServer and utf8Decode, but not in URLs. */
const INNER_START = /(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\p{N}])(?=\p{Lu}\p{Ll}{2})/u;
/** Words joined by punctuation, as in an e-mail address, a version, an IP address or a path. */
const IDENTIFIER = /(?<![\p{LC}\p{N}])[\p{LC}\p{N}]{1,64}(?:[-._@/\\:+]{1,3}[\p{LC}\p{N}]{1,64})+/gu;

/** The terms under which a text is indexed. */
export function termsOf(text: string): string[] {
  const spelled = spellSigns(text);
  const terms: string[] = [];
  for (const word of searchWordsOf(spelled)) terms.push(stemmer(word), ...partsOf(word));
  return terms.concat(identifierTermsOf(spelled));
}

/** The distinct terms that a query searches for. There are none if it has only function words. */
export function keywordsOf(query: string, languages: Language[]): string[] {
  const spelled = spellSigns(query);
  const words = searchWordsOf(spelled).filter((word) => !isFunctionWord(word, languages));
  return [...new Set(words.map((word) => stemmer(word)).concat(identifierTermsOf(spelled)))];
}

/** The distinct stems of a text's words, without English function words unless it has no others. */
export function stemsOf(text: string): string[] {
  const words = wordsOf(text);
  const telling = words.filter((word) => !isFunctionWord(word));
  return [...new Set((telling.length > 0 ? telling : words).map((word) => stemmer(word)))];
}

/** Makes C++ and C# words of their own, and drops the v of v1.2. */
function spellSigns(text: string): string {
  return text
    .replace(SIGNED_LETTER, (_, letter, signs) => `${letter.toLowerCase()}${signs === "#" ? "sharp" : "plusplus"} `)
    .replace(/\bv(?=\d+\.\d)/gi, "");
}

/** A text's words, and then the parts of those that are in camel case. */
function searchWordsOf(text: string): string[] {
  const camelCase = text.match(CASED_WORD)?.filter((word) => INNER_START.test(word)) ?? [];
  return wordsOf(text).concat(wordsOf(camelCase.flatMap((word) => word.split(INNER_START)).join(" ")));
}

/**
 * What tells an identifier from another with the same words: the whole of it, and each pair of neighbouring words.
 * The pairs also find it inside a longer one, as `src/main.ts` is in `/app/src/main.ts`.
 */
function identifierTermsOf(text: string): string[] {
  return (fold(text).match(IDENTIFIER) ?? []).flatMap((identifier) => {
    const words = identifier.split(/[^\p{LC}\p{N}]+/u);
    return [identifier, ...words.slice(1).map((word, index) => `${words[index]} ${word}`)];
  });
}

/** Chinese words nest (猫 is in 小猫), and Korean ones carry their particles (서울 is in 서울에). */
function partsOf(word: string): string[] {
  if (!/^[\p{sc=Han}\p{sc=Hangul}]{2,}$/u.test(word)) return [];
  const letters = [...word];
  if (/^\p{sc=Hangul}/u.test(word)) return letters.slice(1).map((_, last) => letters.slice(0, last + 1).join(""));
  return letters.length === 2
    ? letters
    : [...letters, ...letters.slice(1).map((letter, index) => letters[index] + letter)];
}
