import type { Secret } from "@annalist/core";

/** Scans a text as `name: text`, since some secrets are known by what they are called. The places are the text's own. */
export function scanField(text: string, name: string | undefined, find: (text: string) => Secret[]): Secret[] {
  const lead = name ? `${name.slice(-40)}: ` : "";
  // In JSON or source code, an escaped line break would read as a letter before the secret.
  return find((lead + text).replace(/\\[nrt]/g, "  "))
    .map(({ kind, start, end }) => ({ kind, start: Math.max(start - lead.length, 0), end: end - lead.length }))
    .filter(({ end }) => end > 0);
}

/** Where a global pattern matches. If it captures a group, that is the secret, and the pattern needs the `d` flag. */
export function matchesOf(
  text: string,
  kind: string,
  pattern: RegExp,
  holds: (secret: string, start: number) => boolean = () => true,
): Secret[] {
  const found: Secret[] = [];
  // `matchAll` copies the pattern, which takes longer than scanning a short text.
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start, end] = match.indices?.findLast(Boolean) ?? [match.index, pattern.lastIndex];
    if (holds(text.slice(start, end), start)) found.push({ kind, start, end });
  }
  return found;
}

/** What a sticky pattern matches at a place. */
export function matchAt(text: string, pattern: RegExp, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

export function textBefore(text: string, index: number, length: number): string {
  return text.slice(Math.max(index - length, 0), index);
}

/** The words of a name or a phrase, in lower case: "db password" for `DB_PASSWORD` and for `dbPassword`. */
export function wordsOf(text: string): string {
  return text
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s_.-]+/g, " ")
    .trim()
    .toLowerCase();
}

/** Any one of the alternatives in a list, as the source of a pattern. An underscore stands for a space. */
export function anyOf(list: string): string {
  return `(?:${list.trim().replace(/\s+/g, "|").replaceAll("_", " ")})`;
}
