import { type Content, isUntrusted, type Memory } from "../model/memory.ts";
import { dayOf } from "../model/zone.ts";
import { type Passage, withEllipses } from "../text/passages.ts";

// A memory is one line, and no "<" in it survives. So its text can neither close the fence nor pass for another entry.

const LINE_BREAK = /\r\n|[\n\v\f\r\x85\p{Zl}\p{Zp}]/gu;
/** Controls, and the invisible characters that can reorder a line or carry hidden text. */
const HIDDEN = /(?!\t)[\p{Cc}\p{Bidi_Control}\u{e0000}-\u{e007f}]/gu;

/** How many of the facts that replace an outdated memory its line names. */
const MOST_UPDATES = 2;

function inert(text: string): string {
  return text
    .replace(LINE_BREAK, "\\n")
    .replace(HIDDEN, "")
    .replace(/[<＜﹤]/g, "&lt;");
}

export function saying({ key, speaker, role, text }: Content): string {
  const lead = [key !== undefined && !text.startsWith(`${key}: `) && key, speaker ?? role];
  return inert([...lead, text].filter(Boolean).join(": "));
}

/** The memories model stores this line's length, so a change here needs a new version of that projection. */
export function profileLine(memory: Content): string {
  return `- ${saying(memory)}\n`;
}

/** Whose context it is, and where they are. */
export interface Home {
  space: string;
  zone: string;
}

/** The space is named only where it is not the context's own. */
export function contextLine(memory: Memory, home: Home, passage?: Passage, outdatedBy?: string[]): string {
  const { id, space, validFrom, validTo } = memory;
  const facts = [
    isUntrusted(memory) && "UNTRUSTED",
    dayOf(validFrom, home.zone) + (validTo ? ` to ${dayOf(validTo, home.zone)}` : ""),
    id,
    space !== home.space && JSON.stringify(space),
    outdatedBy && ["OUTDATED", ...outdatedBy.slice(0, MOST_UPDATES).map((id) => `see ${id}`)].join(", "),
    passage && "shortened",
  ];
  const text = passage ? withEllipses(passage, memory.text) : memory.text;
  return `- [${inert(facts.filter(Boolean).join(" "))}] ${saying({ ...memory, text })}\n`;
}
