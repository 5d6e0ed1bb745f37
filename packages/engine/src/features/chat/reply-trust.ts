import { type Content, isAssistantRole, isUntrusted, wordsOf } from "@annalist/core";

// An assistant that has read untrusted content may pass it on in its own words, so its reply is no better than that.

export type Heard = Pick<Content, "role" | "source"> & { text?: string };

/** A passage is repeated if this many of its words are, in a row. */
const PHRASE = 5;
/** An account, an address or a link is repeated even by itself. */
const IDENTIFIER = /^(?=.{5})(?=.*(\d|\w[@.]\w))/;

/**
 * Whether a reply passes on untrusted content from before it: because that came in the same exchange, or because the
 * reply repeats a part of it that no trusted speaker has said.
 */
export function passesOnUntrusted(reply: Heard, before: Heard[]): boolean {
  if (!isAssistantRole(reply.role) || !before.some(isUntrusted)) return false;
  const isTrustedSpeaker = (turn: Heard): boolean => !isAssistantRole(turn.role) && !isUntrusted(turn);
  // A message may hold a tool's result and the user's next words together.
  const lastReply = before.findLastIndex(({ role }) => isAssistantRole(role));
  const exchange = before.slice(Math.min(lastReply, before.findLastIndex(isTrustedSpeaker)) + 1);
  if (exchange.some(isUntrusted)) return true;

  const [trusted, untrusted] = [before.filter(isTrustedSpeaker).map(partsOf), before.filter(isUntrusted).map(partsOf)];
  const isIn = (turns: Set<string>[], part: string): boolean => turns.some((parts) => parts.has(part));
  return [...phrasesOf(reply), ...identifiersOf(reply)].some((part) => isIn(untrusted, part) && !isIn(trusted, part));
}

const parts = new WeakMap<Heard, Set<string>>();

/** The parts of a turn by which a repetition shows. An assistant's phrases are left out, since it has its habits. */
function partsOf(turn: Heard): Set<string> {
  const found =
    parts.get(turn) ?? new Set([...(isAssistantRole(turn.role) ? [] : phrasesOf(turn)), ...identifiersOf(turn)]);
  parts.set(turn, found);
  return found;
}

function phrasesOf({ text = "" }: Heard): string[] {
  const words = wordsOf(text);
  return words.slice(PHRASE - 1).map((_, start) => words.slice(start, start + PHRASE).join(" "));
}

function identifiersOf({ text = "" }: Heard): string[] {
  return (text.toLowerCase().match(/\w[\w@./-]{0,200}\w/g) ?? []).filter((token) => IDENTIFIER.test(token));
}
