import { anyOf, wordsOf } from "./scan.ts";

// What stands where a credential would: the credential, or else a placeholder, code, or words about it.

/** A variable in a template or a shell, a mask, a path or an address. */
const REFERENCE =
  /^(?:<.*>$|\[.*\]$|\(.*\)$|[$#%]?\{|\$\(|\$(?:[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_]*|\d)(?![\w!@#$%&*])|%\w+%$|%\(?\w*\)?[sv](?::|$)|[:@][a-z_]+$|<[%?]|--|\.{0,2}\/[\w.-]+(?:\/|$)|~\/|[A-Z]:\\|[a-z]+:\/\/|arn:|vault:|!(?:[A-Z][a-z]+|secret|vault)$|ENC[[(]|\$(?:2[aby]|argon2\w*)\$)|\$\{|\{\{|\*{3}|•|…|\.{3}|x{4}|X{4}|^[xX]+$|^[^\p{L}\d]*$|\.(?:pem|key|json|txt|env|ya?ml)$/u;
const ASKS_FOR_ONE = new RegExp(
  String.raw`\b${anyOf("your\\w* example placeholder change.?(?:me|this|it) replace\\w* insert enter here redacted todo tbd dummy fake sample mock")}\b`,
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
    bitwarden keychain vault`)})$`,
  "u",
);
const SENTENCE = new RegExp(
  String.raw`\b${anyOf(`an? the is are was be must should can cannot not no do does has have to of in on at for with from by or
    and but so as like than because that it i me my his her our their too very your you please see ask use uses same password passphrase`)}\b`,
);

/** Whether it only shows where a credential would go. */
export function isStandIn(value: string): boolean {
  if (REFERENCE.test(value)) return true;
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

/** Whether, without quotes, it reads as an expression: a call, an element, a property or a generic type. */
export function isExpression(value: string): boolean {
  if (/[\w(][#@%^!]\w/.test(value)) return false;
  return (
    /^[!&*$@]?[A-Za-z_][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_#][\w$]*)*(?:[([<]|!\(|\?\.)|^[([{/]/.test(value) ||
    (/^[!&*$]?[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_#]\w*)+!?$/.test(value) && !isRandom(value) && !/\d$/.test(value))
  );
}
