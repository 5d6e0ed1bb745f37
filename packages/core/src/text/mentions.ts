import { fold } from "./words.ts";

/** Where scripts have spaces, a name must not lie inside a longer word or number. */
const SPACED = String.raw`[\p{LC}\p{N}]`;

/** Tests whether a text has a name's words in order, whatever their case, their accents and the signs between them. */
export function mentionOf(name: string): (text: string) => boolean {
  const words = fold(name).match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return (text) => text.includes(name);
  const phrase = words.join(String.raw`[^\p{L}\p{N}]{0,8}`);
  const before = new RegExp(`^${SPACED}`, "u").test(phrase) ? `(?<!${SPACED})` : "";
  const after = new RegExp(`${SPACED}$`, "u").test(phrase) ? `(?!${SPACED})` : "";
  const pattern = new RegExp(before + phrase + after, "u");
  return (text) => pattern.test(fold(text));
}
