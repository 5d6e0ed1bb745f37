import type { Secret } from "@annalist/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isPlaceholder } from "./placeholders.ts";
import { matchesOf, scanField } from "./scan.ts";

// The rules of ff9c6bc and 9fdb9eb, which know a key by its form. Stores hold import fingerprints of what these rules
// left of a text, so what they find must never change. New rules go in the other files.
//
// Secretlint's rules are called directly. Its runner keeps a profile of every call for the life of the process, and its
// comment filter would let a text exempt itself. Its AWS rule reports a range that misses half of the secret.

/**
 * What its rules leave out. Each repetition here is bounded, or has nothing after it that can fail, so none backtracks far.
 * A bearer token must have a run of 12 with a digit in it, so that placeholders and prose pass.
 */
const MORE: Record<string, RegExp> = {
  "private key":
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----.{0,400}?[A-Za-z\d+/]{40,}(?:[^A-Za-z\d]{1,40}[A-Za-z\d+/]{16,})*(?:.{0,200}?-----END [A-Z ]{0,40}-----)?/gs,
  "bearer token": /(?<=\bBearer\s{1,4})(?=[\w.~+/-]{0,100}?(?=[a-z]{0,11}\d)[a-z\d]{12})[\w.~+/-]{16,}=*/gi,
  "basic credentials": /(?<=\bAuthorization\W{1,5}Basic\s{1,4})[a-z\d+/]{12,}=*(?!\w)/gi,
  "AWS secret key": /(?<=secret_?(?:access_?)?key\W{1,6})(?![\w+/]{30}EXAMPLEKEY)[a-z\d+/]{40}(?![\w+/])/gi,
  "Google access token": /\bya29\.[\w-]{30,}/g,
  "xAI key": /\bxai-[A-Za-z\d]{40,}/g,
  "JSON Web Token": /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}/g,
  "API key": /(?<![\w-])sk-(?=(?:[a-z\d]+-){0,3}[\w-]{0,20}?[A-Za-z\d]{20})(?=[a-zA-Z_-]{0,200}\d)[\w-]{32,}/g,
  "AWS access key": /\b(?:AKIA|ASIA)(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b/g,
  "Google API key": /(?<![\w-])AIza[\w-]{35}(?![\w-])/g,
  "Stripe key": /\b[sr]k_(?:live|test)_[A-Za-z\d]{20,}/g,
  "Annalist token": /\bannalist_[\w-]{43}(?![\w-])/g,
};

/** Every secret has such a run in it, and most text has none. */
const LONG_WORD = /\S{12}/;

let found: Secret[] = [];
const scanners = rules
  .filter(({ meta }) => !/filter-comments$|aws$/.test(meta.id))
  .map((rule) => {
    const context = {
      // A message would quote the secret. Its id names the kind.
      createTranslator: () => (id: string) => id,
      report({ message, range: [start, end] }: { message: string; range: [number, number] }): void {
        const kind = message.replace(/(?<=[A-Za-z])(?=[A-Z][a-z]{2})|_/g, " ").toLowerCase();
        found.push({ kind, start, end });
      },
    };
    return rule.create(context as never, {}).file;
  });

export function findByFirstRules(text: string, name?: string): Secret[] {
  return scanField(text, name, findKeys);
}

export function findKeys(text: string): Secret[] {
  found = [];
  if (!LONG_WORD.test(text)) return found;
  for (const scan of scanners) scan?.({ content: text, ext: "" } as never);
  const more = Object.entries(MORE).flatMap(([kind, pattern]) => matchesOf(text, kind, pattern));
  return [...found, ...more].filter(({ start, end }) => !isPlaceholder(text.slice(start, end)));
}
