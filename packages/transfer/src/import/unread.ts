import { isPlainObject } from "@annalist/core";

/** Two words together, or a script that is written without spaces. Ids, flags and times have neither. */
const PROSE = /\p{L}\p{P}?\s+[\p{L}\p{N}]|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** A product's TypeScript client renames the fields of its API. */
export const snakeCased = (row: object): object =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [snakeCase(name), value]));

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/**
 * Compares a value with what a schema kept of it, and names a field once for each loss: a value or a list's entry in
 * an unknown form, or an unknown field that holds prose.
 */
export function* unreadFields(given: unknown, kept: unknown, field = ""): Generator<string> {
  if (given === kept || isBlank(given)) return;
  if (Array.isArray(given) && Array.isArray(kept)) {
    const entries = given.filter((it) => it !== null);
    if (given.length !== kept.length) yield* entries.slice(kept.length).map(() => field);
    else for (const [index, entry] of given.entries()) yield* unreadFields(entry, kept[index], field);
  } else if (isPlainObject(given) && isPlainObject(kept)) {
    for (const [name, value] of Object.entries(given)) {
      const known = [name, snakeCase(name)].find((it) => Object.hasOwn(kept, it));
      if (known !== undefined) yield* unreadFields(value, kept[known], name);
      else if (hasProse(value)) yield name;
    }
  } else if (typeof given === "object" || typeof kept === "object" || kept === undefined) yield field;
}

function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

function hasProse(value: unknown): boolean {
  if (typeof value === "string") return PROSE.test(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasProse);
}
