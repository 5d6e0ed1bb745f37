import { isUtf8 } from "node:buffer";
import { isPlainObject } from "@annalist/core";
import type { People } from "./people.ts";

// Each product's way of writing a text, undone.

/** What a product writes in a message's place. */
const PLACEHOLDERS: Record<string, RegExp> = {
  messenger:
    /^(Liked a message|Reacted \S+ to your message|.{1,60} (sent an attachment\.|reacted \S+ to your message)|You are now connected on Messenger\.?)\s*$/,
  discord: /^(Joined the server|Pinned a message|Started a thread|Started a call[^.]*)\.$/,
};
const SLACK_ESCAPES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** Meta writes each byte of UTF-8 as a character of its own. */
export function decoded<T extends string | undefined>(text: T, product: string | undefined): T {
  if (product !== "messenger" || !text || /[^\0-\xff]/.test(text)) return text;
  const bytes = Buffer.from(text, "latin1");
  return isUtf8(bytes) ? (bytes.toString() as T) : text;
}

/** The words of a message, or none if it only stands for something else. */
export function wordsIn(given: unknown, product: string | undefined, people: People): string {
  const parts = [given ?? ""].flat().map((part) => (isPlainObject(part) ? linked(part.text, part.href) : part));
  const text = decoded(parts.join(""), product).trim();
  if (PLACEHOLDERS[product ?? ""]?.test(text)) return "";
  return product === "slack" ? withoutSlackMarkup(text, people) : text;
}

function linked(label: unknown, address: unknown): unknown {
  return address && label && !String(address).endsWith(String(label)) ? `${label} (${address})` : (label ?? address);
}

function withoutSlackMarkup(text: string, people: People): string {
  return text
    .replace(/<([@#!]?)([^<>|\s]+)(?:\|([^<>]*))?>/g, (_, sign: string, target: string, label?: string) => {
      if (sign === "@") return `@${people.nameOf(target) ?? label ?? target}`;
      if (sign === "#") return `#${label || target}`;
      return sign === "!" ? (label ?? `@${target}`) : String(linked(label, target));
    })
    .replace(/&(amp|lt|gt);/g, (escaped) => SLACK_ESCAPES[escaped] as string);
}
