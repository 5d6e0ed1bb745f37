import { isUtf8 } from "node:buffer";
import { isPlainObject } from "@annalist/core";
import { decodeHTML } from "entities/decode";
import type { Message } from "./fields.ts";
import type { People } from "./people.ts";

// Each product's way of writing a text, undone.

const WHATSAPP = [
  "<Media omitted>|(image|video|audio|sticker|GIF|document) omitted|Missed (voice|video) call",
  "This message was deleted|You deleted this message|Waiting for this message",
  "Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Eliminaste este mensaje",
  "Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada|Pesan ini (telah )?dihapus",
  "Messages and calls are end-to-end encrypted\\..*",
].join("|");
/** What a product writes in a message's place. A table of no known product is often made from a WhatsApp chat. */
const PLACEHOLDERS: Record<string, RegExp> = {
  unknown: new RegExp(`^\\u200e?(${WHATSAPP})\\.?$`),
  whatsapp: new RegExp(`^(<[\\p{L}\\p{M} '’-]{4,50}>|null|${WHATSAPP})\\.?$`, "u"),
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
export function wordsIn({ text: given, product, isHtml, mentions = [] }: Message, people: People): string {
  const parts = [given ?? ""].flat().map((part) => (isPlainObject(part) ? linked(part.text, part.href) : part));
  const text = decoded(parts.join(""), product).trim();
  if (PLACEHOLDERS[product ?? "unknown"]?.test(text)) return "";
  if (isHtml) return withoutHtml(text);
  if (product === "slack") return withoutSlackMarkup(text, people);
  if (product !== "discord") return text;
  const nameOf = (id: string): string => people.nameOf(id) ?? mentions.find((it) => it.id === id)?.name ?? id;
  return text.replace(/<@!?(\d+)>/g, (_, id: string) => `@${nameOf(id)}`).replace(/<a?(:\w+:)\d+>/g, "$1");
}

/** A reply quotes what it answers, which its speaker did not say. */
function withoutHtml(html: string): string {
  let quotes = 0;
  const pieces = html.split(/(<\/?[a-z][^<>]*>)/i).map((piece, index) => {
    const isTag = index % 2 === 1;
    if (isTag && /^<(quote\b|blockquote\b.*schema\.skype\.com)/is.test(piece)) quotes++;
    else if (isTag && /^<\/(block)?quote/i.test(piece) && quotes > 0) quotes--;
    if (quotes > 0) return "";
    if (!isTag) return piece;
    if (/^<(br|\/(p|div|li|tr|h\d|pre|blockquote))\b/i.test(piece)) return "\n";
    return /^<\/t[dh]\b/i.test(piece) ? " " : (piece.match(/^<emoji\b.*?\balt="([^"]*)"/s)?.[1] ?? "");
  });
  return decodeHTML(pieces.join("")).replaceAll("\u00a0", " ").trim();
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
