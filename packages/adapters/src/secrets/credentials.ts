import type { Secret } from "@annalist/core";
import { type Credential, credentialNamed, NAME_END } from "./credential-names.ts";
import { anyOf, matchAt, textBefore, wordsOf } from "./scan.ts";
import { isDescription, isExpression, isMixed, isRandom, isSentence, isStandIn } from "./values.ts";

// A credential that has no form of its own is known by its name: a name, then a link, then a value.

/** How a value is tied to its name. The looser the link, the more the value must look like a credential. */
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
const VARIABLE = /^(?:[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]*_[A-Za-z_]*\d?|[a-z]+(?:_[a-z]+)+_\d+)$/;
const PIN_AS_VERB = /(?:^|[.!?] |\b(?:I|we|you|to|please) )[Pp]in$/;
const GIVEN_FIRST =
  /(?<=(?:^|\s)["'`]?([^\s"'`]{6,64})["'`]? (?:is|was|as) (?:my|our|the|his|her)(?: [\w-]{1,20}){0,2} \w{1,12})/dy;

interface Value {
  text: string;
  start: number;
  /** Whether it cannot be a variable: it is in quotes, the whole of a field, or the value of an environment variable. */
  literal: boolean;
  /** Whether a plain word in its place would be a value, and not a variable or the start of a sentence. */
  alone: boolean;
}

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
  const ending = name.slice(-40);
  const credential = ending.search(NAME_END) >= 0 && credentialNamed(ending, wordsOf(ending));
  const value = { text, start: 0, literal: true, alone: true };
  return credential && text.length <= 500 && isSecret(credential, "assigned", value)
    ? [{ kind: kindOf(credential), start: 0, end: text.length }]
    : [];
}

/** The secret that belongs to the name that ends here, if it is a credential's. */
function secretAt(text: string, nameEnd: number): Secret | undefined {
  const name = textBefore(text, nameEnd, 40);
  const words = wordsOf(name);
  const credential = credentialNamed(name, words);
  if (!credential) return undefined;
  for (const [link, value] of valuesFor(text, nameEnd, name, credential)) {
    // In India, a PIN code is a postal code.
    if (/pin ?code$/.test(words) && /^\d{6}$/.test(value.text)) continue;
    if (link === "adjacent" && PIN_AS_VERB.test(name)) continue;
    if (!isSecret(credential, link, value)) continue;
    const end = value.start + value.text.length;
    const rest = value.text.length < JUDGED - 10 ? "" : (matchAt(text, REST, end)?.[0] ?? "");
    return { kind: kindOf(credential), start: value.start, end: end + rest.length };
  }
  return undefined;
}

function* valuesFor(text: string, nameEnd: number, name: string, credential: Credential): Generator<[Link, Value]> {
  for (const [link, pattern] of LINKS) {
    const tie = matchAt(text, pattern, nameEnd)?.[0];
    if (!tie) continue;
    const from = nameEnd + tie.length;
    const quoted = matchAt(text, QUOTED, from)?.indices?.findLast(Boolean);
    if (quoted) {
      yield [link, { text: text.slice(...quoted), start: quoted[0], literal: true, alone: true }];
      return;
    }
    const personal = PERSONAL.test(wordsOf(name));
    const phrase = (credential === "passphrase" || personal) && matchAt(text, PHRASE, from)?.[0];
    if (phrase) yield [link, { text: phrase, start: from, literal: false, alone: true }];

    const [start, end] = matchAt(text, BARE, from)?.indices?.[1] ?? [from, from];
    const bare = withoutPunctuation(text.slice(start, end));
    if (isExpression(bare)) return;
    const after = start + bare.length;
    const endsClause = matchAt(text, CLAUSE_END, after) !== null;
    const inCode = /(?:\b(?:const|let|var|self|this)\W\w+|\w\.\w+)$/.test(name) && tie.includes(" =");
    const isSetting = (/^[=>]$/.test(tie) && !/[,)]/.test(text.charAt(after))) || text.startsWith(" -", after);
    const alone =
      link === "assigned"
        ? isSetting || (endsClause && !inCode)
        : (endsClause && !tie.endsWith(" to ")) ||
          (personal && /^(?:$|[,.!]| (?:and|but|so|if|btw)\b)/.test(text.slice(after, after + 5)));
    const inEnvironment = /[A-Z]$/.test(name) && tie === "=" && isSetting && !/^[A-Z_]+$/.test(bare);
    yield [link, { text: bare, start, literal: inEnvironment, alone }];
    if (link === "assigned" && bare) return;
  }
  const first = matchAt(text, GIVEN_FIRST, nameEnd)?.indices?.[1];
  if (first) yield ["adjacent", { text: text.slice(...first), start: first[0], literal: false, alone: false }];
}

/** A final `!` stays with a password, unless that is a plain word. */
function withoutPunctuation(run: string): string {
  let end = run.length;
  while (end > 0 && ".,;:?)]}\\".includes(run.charAt(end - 1))) end--;
  // A placeholder needs its closing bracket, or its dots, to be known as one.
  if (/^[[(]/.test(run) || run.includes("...", end)) return run.replace(/(?<=[\])])[^\])]{1,4}$/, "");
  return run.slice(0, end).replace(/(?<=^\p{L}+)!+$/u, "");
}

function isSecret(credential: Credential, link: Link, { text, literal, alone }: Value): boolean {
  if (credential === "card security code") return /^\d{3,4}$/.test(text);
  if (credential === "PIN") return /^(?:\d{4,8}#?|\d(?:[ -]\d){3,7})$/.test(text);
  if (text.length < 4 || isStandIn(text) || isDescription(text)) return false;
  const isVariable = !literal && VARIABLE.test(text);

  if (credential === "token") {
    // A wallet's address and a UUID are ids.
    if (/\s|^0x[\da-f]{40}$|^[\da-f]{8}-[\da-f-]{27}$/i.test(text)) return false;
    return isRandom(text) || (literal && text.length >= 12 && /\d{3}[a-z]{3}|[a-z]{3}\d{3}/i.test(text));
  }
  if (credential === "key") {
    if (text.length < 8 || /\s/.test(text)) return false;
    if (link === "adjacent") return isRandom(text);
    if (isRandom(text) || (isMixed(text) && !isVariable)) return true;
    return link === "assigned" && alone && !isVariable && !/^[A-Z_]+$/.test(text);
  }

  if (link === "adjacent") return text.length >= 6 && isMixed(text) && !/^v?\d+\.\d|@\w+\.|=|^\w+\?$/.test(text);
  if (/\s/.test(text)) {
    const words = text.split(" ");
    return !isSentence(text) && (literal || words.filter(isDescription).length < (words.length > 3 ? 2 : 1));
  }
  if (literal) return !/^[A-Z]+(?:_[A-Z]+)+$/.test(text);
  if (link === "assigned" && !alone && /^(?:password|pwd?)\d$/.test(text)) return false;
  if (isMixed(text) || /^\d+$/.test(text)) return true;
  return alone && !isSentence(text) && (link === "stated" || !isVariable);
}

function kindOf(credential: Credential): string {
  return credential === "key" || credential === "token" ? "credential" : credential;
}
