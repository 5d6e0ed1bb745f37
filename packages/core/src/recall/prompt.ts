import { type Content, isUntrusted, type Memory } from "../model/memory.ts";
import { dayOf, isoIn } from "../model/zone.ts";
import { type Showing, withOutdatedMarks, withoutMarks } from "../text/marks.ts";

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

function saying({ key, speaker, role, text }: Content): string {
  const lead = [key !== undefined && !text.startsWith(`${key}: `) && key, speaker ?? role];
  return inert([withoutMarks(lead.filter(Boolean).join(": ")), text].filter(Boolean).join(": "));
}

/** The memories model stores the length of this line without marks, so a change here needs a new version of that projection. */
export function profileLine(memory: Content, showing: Showing = {}): string {
  const { text, isOutdated } = withOutdatedMarks(memory.text, showing);
  return `- ${isOutdated ? "[OUTDATED] " : ""}${saying({ ...memory, text })}\n`;
}

/** Whose context it is, where and when they are, and what its lines call a memory. */
export interface Home {
  space: string;
  zone: string;
  now: number;
  shortId(space: string, id: string): string;
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** A day such as "2026-01-01", with its weekday. */
export function withWeekday(day: string): string {
  return `${WEEKDAYS[new Date(day).getUTCDay()]} ${day}`;
}

export function todayLine({ now, zone }: Home): string {
  return `Today is ${withWeekday(isoIn(now, zone).slice(0, 10))}.\n`;
}

/** A date takes more tokens than all the rest of a label, so it stands once above the memories that share it. */
export function dateLine({ validFrom, validTo }: Memory, { zone }: Home): string {
  return `${dayOf(validFrom, zone)}${validTo ? ` to ${dayOf(validTo, zone)}` : ""}:\n`;
}

/** The marks come before the id, where no text can. The space is named only where it is not the context's own. */
export function contextLine(memory: Memory, home: Home, showing: Showing = {}): string {
  const { id, space } = memory;
  const markOf = (causes: string[] = []): string =>
    ["OUTDATED", ...causes.slice(0, MOST_UPDATES).map((cause) => `see ${home.shortId(space, cause)}`)].join(", ");
  const { text, isOutdated, causes } = withOutdatedMarks(memory.text, showing, markOf);
  const marks = [
    isUntrusted(memory) && "UNTRUSTED",
    space !== home.space && JSON.stringify(space),
    isOutdated && markOf(causes),
    showing.passage && "shortened",
  ].filter(Boolean);
  const label = (marks.length > 0 ? `[${marks.join(" ")}] ` : "") + home.shortId(space, id);
  return `${inert(label)} ${saying({ ...memory, text })}\n`;
}
