import type { Secret } from "@annalist/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

// Secretlint's rules are called directly. Its runner keeps a profile of every call for the life of the process, and its
// comment filter would let a text exempt itself.

/** What its rules leave out. A bearer token must have a digit, so that "Bearer authentication" and placeholders pass. */
const MORE: Record<string, RegExp> = {
  "private key":
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\\[rn]|\s|[\w-]+: \S+)*[\w+/=]{16}(?:[\w+/=\\]|\s+(?=[\w+/=]{16}|\S*\s*-----END))*(?:-----END [A-Z ]{0,40}-----)?/g,
  "bearer token": /(?<=\bBearer )(?=[a-z._~+/-]{0,200}\d)[\w.~+/-]{16,}=*/gi,
  "JSON Web Token": /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}/g,
  "API key": /(?<![\w-])sk-(?=(?:[a-z\d]+-){0,3}[\w-]{0,20}?[A-Za-z\d]{20})(?=[a-zA-Z_-]{0,200}\d)[\w-]{32,}/g,
  "AWS access key": /\b(?:AKIA|ASIA)(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b/g,
  "Google API key": /(?<![\w-])AIza[\w-]{35}(?![\w-])/g,
  "Stripe key": /\b[sr]k_(?:live|test)_[A-Za-z\d]{20,}/g,
  "Annalist token": /\bannalist_[\w-]{43}(?![\w-])/g,
};

/** No secret is shorter, and most names are. */
const SHORTEST = 16;

let found: Secret[] = [];
const scanners = rules
  .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
  .map((rule) => {
    const context = {
      // A message would quote the secret. Its id names the kind.
      createTranslator: () => (id: string) => id,
      report({ message, range: [start, end] }: { message: string; range: [number, number] }): void {
        const kind = message.replace(/([a-z])([A-Z][a-z])|_/g, "$1 $2").toLowerCase();
        found.push({ kind, start, end });
      },
    };
    return rule.create(context as never, {}).file;
  });

export function findSecrets(content: string): Secret[] {
  found = [];
  if (content.length < SHORTEST) return found;
  for (const scan of scanners) scan?.({ content, ext: "" } as never);
  for (const [kind, pattern] of Object.entries(MORE)) {
    for (const { 0: match, index } of content.matchAll(pattern))
      found.push({ kind, start: index, end: index + match.length });
  }
  return found;
}
