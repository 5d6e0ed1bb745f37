import type { Secret } from "@annalist/core";
import { type Credential, credentialNamed, credentialOfField, NAME_END } from "./credential-names.ts";
import { anyOf, matchAt, textBefore, wordsOf } from "./scan.ts";
import {
  isDescription,
  isExpression,
  isLookup,
  isMessage,
  isMixed,
  isRandom,
  isScrambled,
  isSentence,
  isStandIn,
} from "./values.ts";

// A credential that has no form of its own is known by its name: a name, then a link, then a value.

/** How a value is tied to its name. */
type Link = "assigned" | "stated" | "adjacent";

/** Whose it is, as in "the password for the guest wifi is". */
const OWNER = String.raw`(?: \([^()\n]{1,30}\)| (?:for|to|of|on|at|für|de|del|da|do|от)(?: [\p{L}\d@.'’_-]{1,40}){1,5}?)?`;
const VERB = anyOf(`is was will_be should_be has_been ist lautet es est é è это`);
const ADVERB = anyOf("now still just actually currently simply always probably literally set_to changed_to reset_to");
const LINKS: [Link, RegExp][] = [
  // A pair of name and value, as in Kubernetes and XML.
  ["assigned", /["']?,?\s{1,40}["']?value["']? ?[:=] ?/y],
  ["assigned", /(?<=<[\w:-]{1,40})>(?=[^<\s]{1,200}<\/)/y],
  ["assigned", /(?<=\bENV \w{1,40}|(?:^|\s)--[\w-]{1,40}) (?!-)/y],
  [
    "assigned",
    /(?:\\?["'`]\]?|\*\*)?(?:: ?&?[Ss]tr(?:ing)?(?= ?=))?[ \t]{0,20}(?::=|=>|={1,3}|[:：](?!:))(?:\*\*(?= ))?[ \t]{0,20}/y,
  ],
  [
    "stated",
    new RegExp(
      `${OWNER}(?:(?: ${VERB}|['’]s)(?: ${ADVERB}){0,2}(?::\\s{1,2}| )|\\?? [Ii]t['’]?s |: | ?[是为は] ?)`,
      "iuy",
    ),
  ],
  [
    "stated",
    new RegExp(`(?<=\\b(?:re)?(?:set|chang|updat)\\w{0,4} [^.\\n]{0,40})${OWNER}(?: from \\S{1,40})? to `, "iuy"),
  ],
  ["adjacent", /,? (?:I|we|you|that|which) [^.\n]{1,50}? (?:is|was) /y],
  [
    "adjacent",
    /(?: is)?:\s{1,8}|(?: (?:was )?(?:changed|reset|set) to| [|–—-]| ->)? |\((?=["'])|["'], ?(?=["'][^"'\n]{1,200}["']\))/y,
  ],
];
const QUOTED =
  /[bru]?(?:\\"(.{0,500}?)\\"|"((?:\\.|[^"\\\n]){0,500})"|'([^'\n]{0,500})'|`([^`\n]{0,500})`|[“‘]([^”’\n]{0,500})[”’]|\*\*([^*\n]{1,200})\*\*)/dy;
/** A value without quotes ends at a space, or where the next parameter of an address or a connection string starts. */
const BARE_CHARACTER = /(?![&;,][\w -]{1,30}=|<\/|\]\(|\*\*(?![\w*])|["'`](?!\w))[^\s，。]/.source;
/** A longer value is judged by this much of it. */
const JUDGED = 100;
const BARE = new RegExp(`["']?((?:${BARE_CHARACTER}){1,${JUDGED}})`, "dy");
const REST = new RegExp(`(?:${BARE_CHARACTER})*`, "y");
const PHRASE = /[a-z]{2,20}(?: [a-z]{2,20}){2,23}(?= ?(?:[.,;!\r\n]|$))/y;
const CLAUSE_END = /[.!]?(?:$|\r?\n| {2}| #|["'`])|[.!] /y;
const PERSONAL = /\b(?:my|our|his|her|wi ?fi|new|admin|root)\b[^.,]{0,20}$/;
const PAUSE = /$|[,.!]| (?:and|but|so|if|btw)\b/y;
const DECLARED = /(?:\b(?:const|let|var|self|this)\W\w+|\w\.\w+)$/;
/** The start of a list of parameters or members, in which a type follows each colon. */
const SIGNATURE = /(?:\w\([^()]*|\b(?:interface|type|class|struct) \w+ (?:= )?\{[^{}]*)$/;
const CONSTANT = /^[A-Z]+(?:_[A-Z]+)+$/;
const VARIABLE = /^(?:[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]*_[A-Za-z_]*\d?|[a-z]+(?:_[a-z]+)+_\d+)$/;
const PIN_AS_VERB = /(?:^|[.!?] |\b(?:I|we|you|to|please) )[Pp]in$/;
const GIVEN_FIRST =
  /(?<=(?:^|\s)["'`]?([^\s"'`]{6,64})["'`]? (?:is|was|as) (?:my|our|the|his|her)(?: [\w-]{1,20}){0,2} \w{1,12})/dy;

/**
 * Where a value stands, which decides how much it must look like a credential.
 * - `literal`: in quotes, or the whole of a field.
 * - `setting`: after a bare `=`, as in an environment file or a connection string.
 * - `code`: in any other assignment, where it may be a variable or an expression.
 * - `prose`: in a sentence that states it.
 * - `nearby`: merely next to the name.
 */
type Context = "literal" | "setting" | "code" | "prose" | "nearby";

interface Value {
  text: string;
  start: number;
  context: Context;
  /** Whether more follows, so that a plain word would only be the start of a sentence or an expression. */
  runsOn?: boolean;
}

const IS_PASSWORD: Record<Context, (value: Value) => boolean> = {
  literal: ({ text }) => !CONSTANT.test(text) && !isMessage(text),
  setting: ({ text }) => !CONSTANT.test(text) && !isLookup(text),
  code: (value) =>
    !isExpression(value.text) &&
    !(value.runsOn && /^(?:password|pwd?)\d$/.test(value.text)) &&
    (isNoWord(value.text) || (isWhole(value) && !VARIABLE.test(value.text))),
  prose: (value) => !isLookup(value.text) && (isNoWord(value.text) || isWhole(value)),
  nearby: ({ text }) =>
    text.length >= 6 && isMixed(text) && !isExpression(text) && !/^v?\d+\.\d|@\w+\.|=|^\w+\?$/.test(text),
};

export function findCredentials(text: string): Secret[] {
  const found: Secret[] = [];
  NAME_END.lastIndex = 0;
  while (NAME_END.test(text)) {
    const secret = secretAt(text, NAME_END.lastIndex);
    if (!secret) continue;
    found.push(secret);
    NAME_END.lastIndex = Math.max(NAME_END.lastIndex, secret.end);
  }
  return found;
}

/** The whole of a field that has a credential's name. */
export function findInField(text: string, name: string): Secret[] {
  const credential = credentialOfField(name);
  return credential && text.length <= 500 && isSecret(credential, { text, start: 0, context: "literal" })
    ? [{ kind: kindOf(credential), start: 0, end: text.length }]
    : [];
}

/** The secret that belongs to the name that ends here, if it is a credential's. */
function secretAt(text: string, nameEnd: number): Secret | undefined {
  const name = textBefore(text, nameEnd, 40);
  const words = wordsOf(name);
  const credential = credentialNamed(name, words);
  if (!credential) return undefined;
  for (const value of valuesFor(text, nameEnd, name, credential)) {
    // In India, a PIN code is a postal code.
    if (/pin ?code$/.test(words) && /^\d{6}$/.test(value.text)) continue;
    if (value.context === "nearby" && PIN_AS_VERB.test(name)) continue;
    if (!isSecret(credential, value)) continue;
    const end = value.start + value.text.length;
    const rest = value.text.length < JUDGED - 10 ? "" : (matchAt(text, REST, end)?.[0] ?? "");
    return { kind: kindOf(credential), start: value.start, end: end + rest.length };
  }
  return undefined;
}

function* valuesFor(text: string, nameEnd: number, name: string, credential: Credential): Generator<Value> {
  const personal = PERSONAL.test(wordsOf(name));
  for (const [link, pattern] of LINKS) {
    const tie = matchAt(text, pattern, nameEnd)?.[0];
    if (!tie) continue;
    const from = nameEnd + tie.length;
    const unlessNearby = (context: Context): Context => (link === "adjacent" ? "nearby" : context);
    const quoted = matchAt(text, QUOTED, from)?.indices?.findLast(Boolean);
    if (quoted) {
      yield { text: text.slice(...quoted), start: quoted[0], context: unlessNearby("literal") };
      return;
    }
    const phrase = (credential === "passphrase" || personal) && matchAt(text, PHRASE, from)?.[0];
    if (phrase) yield { text: phrase, start: from, context: unlessNearby("prose") };

    const [start, end] = matchAt(text, BARE, from)?.indices?.[1] ?? [from, from];
    const bare = withoutPunctuation(text.slice(start, end));
    const followedBy = (what: RegExp): boolean => matchAt(text, what, start + bare.length) !== null;
    if (link !== "assigned") {
      const ends = (followedBy(CLAUSE_END) && !tie.endsWith(" to ")) || (personal && followedBy(PAUSE));
      yield { text: bare, start, context: unlessNearby("prose"), runsOn: !ends };
    } else if (bare) {
      if (tie === ": " && /^[A-Z]\w*$/.test(bare) && SIGNATURE.test(textBefore(text, nameEnd, 200))) return;
      const isSetting = (/^[=>]$/.test(tie) && !followedBy(/[,)]/y)) || followedBy(/ -/y);
      // A name in small letters may be a keyword argument, and its value a variable.
      const mayBeCode = !/[A-Z]$/.test(name) && !followedBy(/;\w/y) && (VARIABLE.test(bare) || isExpression(bare));
      const ends = isSetting || (followedBy(CLAUSE_END) && !(DECLARED.test(name) && tie.includes(" =")));
      yield { text: bare, start, context: isSetting && tie === "=" && !mayBeCode ? "setting" : "code", runsOn: !ends };
      return;
    }
  }
  const first = matchAt(text, GIVEN_FIRST, nameEnd)?.indices?.[1];
  if (first) yield { text: text.slice(...first), start: first[0], context: "nearby" };
}

/** A final `!` stays with a password, unless that is a plain word. */
function withoutPunctuation(run: string): string {
  let end = run.length;
  while (end > 0 && ".,;:?)]}\\".includes(run.charAt(end - 1))) end--;
  // A placeholder needs its closing bracket, or its dots, to be known as one.
  if (/^[[(]/.test(run) || run.includes("...", end)) return run.replace(/(?<=[\])])[^\])]{1,4}$/, "");
  return run.slice(0, end).replace(/(?<=^\p{L}+)!+$/u, "");
}

function isSecret(credential: Credential, value: Value): boolean {
  const { text } = value;
  if (credential === "card security code") return /^\d{3,4}$/.test(text);
  if (credential === "PIN") return /^(?:\d{4,8}#?|\d(?:[ -]\d){3,7})$/.test(text);
  if (text.length < 4 || isStandIn(text) || isDescription(text)) return false;
  if (credential === "password" || credential === "passphrase") return IS_PASSWORD[value.context](value);
  if (/\s/.test(text) || (value.context !== "literal" && isExpression(text))) return false;
  return credential === "key" ? isKey(value) : isToken(value);
}

function isToken({ text, context }: Value): boolean {
  // A wallet's address and a UUID are ids.
  if (/^0x[\da-f]{40}$|^[\da-f]{8}-[\da-f-]{27}$/i.test(text)) return false;
  const isGiven = context === "literal" || context === "setting";
  return isRandom(text) || (isGiven && text.length >= 12 && /\d{3}[a-z]{3}|[a-z]{3}\d{3}/i.test(text));
}

/** A key passes for a password, and is longer. No one chooses a word for a key, except in a setting. */
function isKey(value: Value): boolean {
  const { text, context } = value;
  if (text.length < 8 || /^[A-Z_]+$|^[a-z_-]+(?:[/:][a-z_-]+)+$/.test(text)) return false;
  if (isRandom(text)) return true;
  if (context === "nearby" || (context === "prose" && !isMixed(text))) return false;
  return IS_PASSWORD[context](value) && (context === "literal" || context === "setting" || !VARIABLE.test(text));
}

function isNoWord(text: string): boolean {
  return isMixed(text) || isScrambled(text) || /^\d+$/.test(text);
}

/** Whether plain words are all of the value, and do not talk about it. */
function isWhole({ text, runsOn }: Value): boolean {
  const words = text.split(" ");
  return !runsOn && !isSentence(text) && words.filter(isDescription).length < (words.length > 3 ? 2 : 1);
}

function kindOf(credential: Credential): string {
  return credential === "key" || credential === "token" ? "credential" : credential;
}
