import { isPleasantry, type Secret } from "@annalist/core";
import { credentialOfField } from "./credential-names.ts";
import { findSecrets } from "./find-secrets.ts";
import { namesAskedIn } from "./questions.ts";
import { anyOf } from "./scan.ts";
import { isDescription, isExpression, isMixed, isScrambled, isSentence, isStandIn } from "./values.ts";

// An answer's value is screened as a field that its question has named.

/** A longer message does more than answer. */
const LONGEST = 250;
/** In a message of more words, a value must stand alone. */
const MOST_WORDS = 12;

const LEAD = anyOf(`yes yeah yep sure ok(?:ay)? oh oops sorry um+ uh+ well hmm+ please just maybe probably actually
  i_(?:think|believe|guess) (?:it|that)(?:['’]?s|_is|_was|_should_be|_would_be) mine_is should_be try use make_it set_it_to
  let['’]?s_(?:use|go_with) here(?:_you_go|_it_is)? es(?:_ist)? c['’]est`);
const TAIL = String.raw`[.!?]*$|[,.] |\s+${anyOf("please thanks thank_you i_think but and")}\b`;
/** A value that is all that is said: in quotes, a number, one word, or the words of a passphrase. */
const ALONE = new RegExp(
  String.raw`^\s*(?:${LEAD}[,.:!]*\s+){0,4}(?:["'“‘\x60]([^"'”’\x60\n]+)["'”’\x60](?=${TAIL})|(\d(?:[ -]?\d){2,}#?)(?=${TAIL})|(\p{L}{6,}|[a-z]{3,}(?: [a-z]{3,}){3,})[.!]?$)`,
  "diu",
);
const WORD = /(?<!\S)(?:["'“‘`(]|\*\*)?(\S+?)(?:["'”’`]|\*\*)?[.,;:)]?(?!\S)/dg;
/** After these, a word names a thing, as in "on my iPhone15". */
const BEFORE_THING = /\b(?:my|our|your|an?|the|on|in|from|error) $/i;
/** An address, a file, a version, a question, or a plain word that is called out. */
const NO_VALUE = /@[\w-]+\.[a-z]{2}|\/.*\.[a-z]{2,4}$|^v?\d+\.\d|^\w+\?$|^[\p{L}'’]+[!?]+$/u;
/** What people say in place of an answer. */
const DECLINES = new RegExp(
  `^${anyOf(`cancel forgot nevermind whatever pardon please second moment continue repeat change unsure refuse decline
    operator agent representative support`)}$`,
  "i",
);

/** The secret that an answer gives. With no `question`, it is what some question could make a secret of. */
export function findInAnswer(answer: string, question?: string): Secret | undefined {
  const place = answer.length <= LONGEST ? valueIn(answer.trimEnd()) : undefined;
  if (!place) return undefined;
  const [start, end] = place;
  if (question === undefined) return { kind: "password", start, end };
  const value = answer.slice(start, end);
  const isPhrase = /^\p{L}+ /u.test(value) && !/["'“‘`]/.test(answer.charAt(start - 1));
  const [secret] = namesAskedIn(question)
    .filter((name) => !isPhrase || credentialOfField(name) === "passphrase")
    // In India, a PIN code is a postal code.
    .filter((name) => !(/pin ?code$/i.test(name) && /^\d{6}$/.test(value)))
    .flatMap((name) => findSecrets(value, name));
  return secret && { kind: secret.kind, start, end };
}

function valueIn(answer: string): [start: number, end: number] | undefined {
  if (answer.includes("[REDACTED]")) return undefined;
  const alone = ALONE.exec(answer);
  if (alone) return isPlainAnswer(alone.findLast(Boolean) ?? "") ? undefined : alone.indices?.findLast(Boolean);
  if (answer.split(/\s+/).length > MOST_WORDS) return undefined;
  // A user's name comes before the password.
  return [...answer.matchAll(WORD)].findLast(
    ({ 1: word = "", index }) => isWrittenAsSecret(word) && !BEFORE_THING.test(answer.slice(0, index)),
  )?.indices?.[1];
}

function isPlainAnswer(words: string): boolean {
  if (/\d/.test(words)) return false;
  return DECLINES.test(words) || isPleasantry(words) || isDescription(words) || isSentence(words);
}

function isWrittenAsSecret(word: string): boolean {
  if (word.length < 6 || !(isMixed(word) || isScrambled(word))) return false;
  return !NO_VALUE.test(word) && !isStandIn(word) && !isDescription(word) && !isExpression(word);
}
