import { anyOf, wordsOf } from "./scan.ts";

// What stands where a credential would: the credential, or else a placeholder, code, or words about it.

/** A mask, an address, a hash, a file or a regular expression, which may have a random part. */
const REFERENCE =
  /^(?:[a-z]+:\/\/|arn:|vault:|ENC[[(]|\$(?:2[aby]|argon2\w*)\$|\/[a-z]{3,}\/|\/.{0,40}(?:\\[bdsw]|A-Z|a-z|0-9))|\*{3}|•|…|\.{3}|x{4}|X{4}|^[xX]+$|^[^\p{L}\d]*$|\.(?:pem|key|json|txt|env|ya?ml)$/u;
/** A variable in a template or a shell, an option or a path. A generated password may start in the same way. */
const NOTATION =
  /^(?:<.*>$|\[.*\]$|\(.*\)$|[$#%]?\{|\$\(|\$(?:[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_]*|\d)(?![\w!@#$%&*])|%\w+%$|%\(?\w*\)?[sv](?::|$)|[:@][a-z_]+$|<[%?]|--|\.{0,2}\/[\w.-]+(?:\/|$)|~\/|[A-Z]:\\|!(?:[A-Z][a-z]+|secret|vault)$)|\$\{|\{\{/;
/** Where a credential comes from, or that there is none, as in `from-env` and `not_configured`. */
const STATUS = /^(?:not?|from|via|see|uses?|needs?|in)(?:[_-][a-z]+){1,3}$/i;
const ASKS_FOR_ONE = new RegExp(
  String.raw`\b${anyOf("your\\w* example placeholder change.?(?:me|this|it) replace\\w* insert enter here$ redacted todo tbd dummy fake sample mock")}\b`,
);
/** The words that a credential or its variable is called by. */
const ONLY_NAMES = new RegExp(
  `^(?:${anyOf(`pass word passwd phrase pwd pw secret token key api access refresh auth client app db database my the a some new old
    current user name test valid invalid wrong correct plain text hash input value str jwt id foo bar
    u?int\\d+ array buffer string number boolean bool int any unknown text varchar bytes object optional null nil none undefined true false yes no`)} ?){1,6}$`,
);
const NAMES_ONE = /^(?:(?:my|some|the|test)(?: [a-z]+){1,3} (?:password|key)|contraseña|mot de passe|passwort|senha)$/;
/** What people say of a credential, in place of giving it. */
const DESCRIBES = new RegExp(
  `^(?:\\p{L}{2,}(?:ed|ing|able|ible|less|ful|ous|ive|ical|[beltsy]ly)|${anyOf(`weak strong(?:er)? wrong right
    (?:in)?correct (?:in)?valid (?:in)?secure (?:un)?safe long(?:er)? short(?:er)? simple complex easy hard good bad fine ok(?:ay)?
    great terrible old new same unique random empty blank set unset reset sent lost stolen gone known unknown forgotten
    hidden shown written given taken kept broken private public secret optional default case ready due null below above
    there here now still also too very not never always just out up down off on over mine yours what this that it one
    enough better best worse worst common standard similar stale dumb stupid silly lame crap garbage trash rubbish toast
    different important mandatory compulsory temporary permanent necessary present absent (?:in)?sufficient decent ugly only
    confidential crucial essential critical personal available plaintext ascii unicode alphanumeric numeric lowercase
    uppercase characters? chars? digits? letters? bits? bytes? words? days? min(?:imum)? max(?:imum)? length
    (?:sha|md|aes|rsa|hs|rs|utf|base|argon|pbkdf|oauth|wpa|erc|uuid)v?\\d*(?:id)? [bs]crypt [12m]fa (?:1|last)pass(?:word)?
    skip omit auto ask prompt inherit keep env error fail(?:ure)? success done (?:up|down)stairs (?:some|any|no|every|else)where
    (?:in|out)side (?:on|off)line nearby underneath overleaf today tomorrow yesterday soon later again
    bitwarden keychain vault`)})$`,
  "u",
);
const SENTENCE = new RegExp(
  String.raw`\b${anyOf(`an? the is are was be must should can cannot not no do does has have to of in on at for with from by or
    and but so as like than because that it i me my his her our their too very your you please see ask use uses same password passphrase`)}\b`,
);
/** The words of a form's label, a validation error or a note on where to look. */
const MESSAGE = new RegExp(
  String.raw`\b${anyOf(`pass(?:word|phrase|code)s? must should cannot can't please required invalid incorrect characters field
    match(?:es)? blank empty missing expired stored saved provided configured vault 1password at_least same_as
    too_(?:short|long|weak|common|simple) not_(?:set|valid|allowed|found|shown|strong)`)}\b|^(?:see|ask|use) `,
);
const SOURCE =
  /\b(?:pass(?:word|wd|phrase)?|pwd?|secrets?|key|token|env|environ|config|settings|get\w*|hash\w*|args|input|read|random)\b/;

/** Whether it only shows where a credential would go. */
export function isStandIn(value: string): boolean {
  if (REFERENCE.test(value) || STATUS.test(value) || (NOTATION.test(value) && !isScrambled(value))) return true;
  const words = wordsOf(value);
  return !isRandom(value) && (ASKS_FOR_ONE.test(words) || ONLY_NAMES.test(words) || NAMES_ONE.test(words));
}

/** Whether it describes a credential, as "weak", "case-sensitive" and "SHA-256" do. */
export function isDescription(value: string): boolean {
  const words = value.toLowerCase().split(/[\s/+-]+/);
  const described = words.filter((word) => DESCRIBES.test(word)).length;
  if (words.length === 1 || described === 0) return described > 0;
  if (words.length === 2 && !/\d/.test(value)) return !isMixed(value);
  return words.every((word) => DESCRIBES.test(word) || /^\d{1,3}$/.test(word));
}

/** Whether several words in quotes are about a password. Any others may be a passphrase. */
export function isMessage(value: string): boolean {
  return /\s/.test(value) && MESSAGE.test(value.toLowerCase());
}

export function isSentence(value: string): boolean {
  return SENTENCE.test(value.toLowerCase()) && !/[a-z][!@#$%^&*][a-z]/i.test(value);
}

/** Whether it is written as no word is: with a digit among its letters, or with a symbol. */
export function isMixed(value: string): boolean {
  return /[A-Za-z]/.test(value) && /\d|[!@#$%^&*+=?~]/.test(value) && !/\s/.test(value);
}

/** Whether it has a long run that changes between digits, capitals and small letters more often than words do. */
export function isRandom(value: string): boolean {
  return (value.match(/[A-Za-z\d+/]{12,}/g) ?? []).some(
    (run) => 4 * (run.match(/\d+|[A-Z]?[a-z]+|[A-Z]/g) ?? []).length > run.length + 2,
  );
}

/** Whether it is in both cases, and falls into pieces too short to be words, as a generated password does. */
export function isScrambled(value: string): boolean {
  if (value.length < 8 || /\s/.test(value) || !/[A-Z]/.test(value) || !/[a-z]/.test(value)) return false;
  const pieces = value.match(/\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  const words = pieces.filter((piece) => /^(?=.*[aeiouy])\D{3,}$/i.test(piece));
  const inWords = words.join("").length / pieces.join("").length;
  return pieces.length >= 4 && (inWords < 0.5 || pieces.join("").length < 2.2 * pieces.length);
}

/** Whether, without quotes, it reads as an expression: a call, an element, a property or a generic type. */
export function isExpression(value: string): boolean {
  if (/[\w(][#@%^!~]\w|[)\]}]\w/.test(value) || isScrambled(value)) return false;
  return (
    /^[!&*$@]?[A-Za-z_][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_#][\w$]*)*(?:[([<]|!\(|\?\.)|^[([{/]/.test(value) ||
    (/^[!&*$]?[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_#]\w*)+!?$/.test(value) && !isRandom(value) && !/\d$/.test(value))
  );
}

/** Whether it is an expression that fetches a credential. Outside code, no other is taken for one. */
export function isLookup(value: string): boolean {
  return isExpression(value) && SOURCE.test(wordsOf(value));
}
