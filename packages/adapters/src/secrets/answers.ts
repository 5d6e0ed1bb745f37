import { isPleasantry, type Secret } from "@annalist/core";
import { credentialOfField } from "./credential-names.ts";
import { findSecrets } from "./find-secrets.ts";
import { namesAskedIn } from "./questions.ts";
import { anyOf, matchesOf } from "./scan.ts";
import { isDescription, isExpression, isMixed, isScrambled, isSentence, isStandIn } from "./values.ts";

// An answer's value is screened as a field that its question has named.

/** Any word of a short answer may be its value. A longer one must open with that. */
const SHORT = /^(?:\S{1,200}(?:\s{1,4}|$)){1,12}$/;

const LEAD = anyOf(`yes yeah yep sure ok(?:ay)? oh oops sorry um+ uh+ well hmm+ please just maybe probably actually
  i_(?:think|believe|guess) (?:it|that)(?:['’]?s|_is|_was|_should_be|_would_be) mine_is should_be try use make_it set_it_to
  let['’]?s_(?:use|go_with) here(?:_you_go|_it_is)? es(?:_ist)? c['’]est`);
const START = String.raw`^\s{0,8}(?:${LEAD}[,.:!]{0,3}\s{1,4}){0,4}`;
const PAUSE = String.raw`(?=[.!?]{0,3}$|[,.]\s|\r?\n| ${anyOf("please thanks thank_you i_think but and")}\b)`;
const TOKEN = String.raw`(?:["'“‘\x60(]|\*\*)?(\S{4,200}?)(?:["'”’\x60)]|\*\*)?`;
/** A passphrase has a few words, and a wallet's recovery phrase 12 or 24 short ones. */
const PHRASE = "[a-z]{3,20}(?: [a-z]{3,20}){3,6}|[a-z]{3,8}(?: [a-z]{3,8}){11}(?:(?: [a-z]{3,8}){12})?";

/** What is a value by standing alone: words in quotes, a number, one word, or a phrase. */
const ALONE = new RegExp(
  String.raw`${START}(?:["'“‘\x60]([^"'”’\x60\n]{4,200})["'”’\x60]${PAUSE}|(\d(?:[ -]?\d){2,19}#?)${PAUSE}|(\p{L}{6,40}|(?=.*\d)\w{4,5}|${PHRASE})[.!]?$)`,
  "dgiu",
);
const OPENING = new RegExp(`${START}${TOKEN}(?=[,.]\\s|\\r?\\n| (?:and|but) )`, "dgi");
const WORD = new RegExp(String.raw`(?<!\S)${TOKEN}[.,;:]?(?!\S)`, "dg");
/** After these, a word names a thing or a time, as in "on my iPhone15". */
const BEFORE_THING = /\b(?:my|our|your|an?|the|on|in|from|since|error) $/i;
/** An address, a file or a version. */
const NO_VALUE = /@[\w-]+\.[a-z]{2}|\/.*\.[a-z]{2,4}$|^v?\d+\.\d/;
/** What people say in place of an answer. */
const DECLINES = new RegExp(
  `^${anyOf(`cancel forgot nevermind whatever pardon please second moment continue repeat change unsure refuse decline
    operator agent representative support`)}$`,
  "i",
);

/** The secrets that an answer gives. With no `question`, they are what some question could make secrets of. */
export function findInAnswer(answer: string, question?: string): Secret[] {
  const values = valuesIn(answer.trimEnd());
  if (values.length === 0 || question === undefined) return values;
  const names = namesAskedIn(question);
  const [secret] = values.flatMap((value) => names.flatMap((name) => secretsNamed(name, answer, value)));
  // Nothing tells a user's name from the password beside it, so they go together.
  return secret ? values.map((value) => ({ ...value, kind: secret.kind })) : [];
}

function secretsNamed(name: string, answer: string, { start, end }: Secret): Secret[] {
  const value = answer.slice(start, end);
  const isBarePhrase = /^\p{L}+ /u.test(value) && !/["'“‘`]/.test(answer.charAt(start - 1));
  if (isBarePhrase && credentialOfField(name) !== "passphrase") return [];
  // In India, a PIN code is a postal code.
  return /pin ?code$/i.test(name) && /^\d{6}$/.test(value) ? [] : findSecrets(value, name);
}

function valuesIn(answer: string): Secret[] {
  const isValue = (word: string, start: number): boolean =>
    isWrittenAsSecret(word) && !BEFORE_THING.test(answer.slice(0, start));
  return [
    ...matchesOf(answer, "password", ALONE, (words) => !isPlainAnswer(words)),
    ...matchesOf(answer, "password", SHORT.test(answer.trimStart()) ? WORD : OPENING, isValue),
  ];
}

function isPlainAnswer(words: string): boolean {
  if (/\d/.test(words)) return false;
  return DECLINES.test(words) || [isStandIn, isPleasantry, isDescription, isSentence].some((is) => is(words));
}

function isWrittenAsSecret(word: string): boolean {
  if (/^\d{4,8}$/.test(word)) return true;
  if (word.length < 6 || !(isMixed(word.replace(/[!?]+$/, "")) || isScrambled(word))) return false;
  return !NO_VALUE.test(word) && !isStandIn(word) && !isDescription(word) && !isExpression(word);
}
