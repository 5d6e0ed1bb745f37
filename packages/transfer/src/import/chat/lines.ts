import { AnnalistError, DAY, limits, normalized, quote } from "@annalist/core";
import type { ImportContext } from "../import-context.ts";
import type { SourceItem } from "../source-item.ts";
import { Chat } from "./chat.ts";

// A chat as lines of text, as WhatsApp exports one. The phone's system and language decide how a line starts:
//   [13/03/2024, 09:15:02] Ana: Hello          3/13/24, 9:15 AM - Ana: Hello          [09:15, 13.3.2024] Ana: Hello
// Some logs of IRC have the first form too.

const DATE = String.raw`(?<date>\d{1,4}(?<separator>[./-]) ?\d\d?\k<separator> ?\d{1,4})\.?(?: (?:г\.|р\.|BE))?`;
const CLOCK = String.raw`(?<before>[^\d\]:-]{0,8})(?<clock>\d\d?(?:[:.]| h )\d\d(?:(?:[:.]| min )\d\d)?)(?<after>[^\d\]:–-]{0,20}?)`;
const FORMS = [
  String.raw`\[${DATE}[,،]? ${CLOCK}\]:? `,
  String.raw`\[${CLOCK}, ${DATE}\] `,
  `${DATE}[,،]? ${CLOCK}(?: [-–]|:) `,
].map((form) => new RegExp(`^${form}`));
/** A notice has no speaker, but may have a colon within quotes or brackets. */
const SPEAKER = /^(?![^:]{0,60}\([^:)]{0,60}:)([^:"“„«]{1,60}):(?:\s|$)/;
/** Words for the halves of the day. One that is in both depends on the hour. */
const MORNING =
  /^(am|vorm|morgens|vormittags|inthemorning|damanhã|damadrugada|öö|sa|fm|ص|上午|早上|清晨|凌晨|午前|오전)$/;
const EVENING =
  /^(pm|nachm|mittags|nachmittags|abends|inthe(afternoon|evening)|noon|da(tarde|noite)|ös|ch|em|م|下午|中午|傍晚|晚上|午後|오후)$/;
const NIGHT = /^(nachts|atnight|midnight)$/;
const FILLER = /^(at|à|às|um|klo?|h|s|uhr|ч|น)?$/;
const INVISIBLE = /[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g;
/** What is added to a caption or an edited text. An iPhone starts its own words with a mark, in any language. */
const ADDITIONS = [
  /\u200e<[^<>\n]{1,200}>|\u200e[\p{L} ]{1,30}$/gu,
  /<[^<>\n]{0,30}(edit|bearbeitet|modifi|bewerkt)[^<>\n]{0,30}>$/,
  /^\S[^\n]{0,200}\.\w{2,4} \([\p{L} ]{4,30}\)$/mu,
  // Signal's attachments.
  /!?\[[^[\]\n]{0,200}\]\(\.\/media\/[^()\n]{1,300}\)/g,
];
// biome-ignore lint/suspicious/noControlCharactersInRegex: IRC's colours and styles are control characters.
const IRC_STYLES = /\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x11\x16\x1d-\x1f]/g;
const IRC_NOTICE = /^[^:"“„«]{0,100}\b(?:join|part|leav|left)\w*\W{1,3}#\w/;
/** How many lines of a title may come before the first message. */
const PREAMBLE = 4;

interface Start {
  form: RegExp;
  parts: Record<string, string>;
  /** The line after its time. */
  rest: string;
}

function startOf(line: string, forms = FORMS): Start | undefined {
  // Each character stays one, so that the rest can be cut from the line itself.
  const opening = line
    .slice(0, 80)
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(/[٠-٩۰-۹]/g, (it) => String(it.charCodeAt(0) % 16));
  const visible = opening.replace(INVISIBLE, "");
  for (const form of forms) {
    const found = form.exec(visible);
    if (!found?.groups) continue;
    let end = 0;
    for (let left = found[0].length; left > 0; end++) if (visible[found[0].length - left] === opening[end]) left--;
    return { form, parts: found.groups, rest: line.slice(end) };
  }
  return undefined;
}

/** Whether a text starts as a chat does. A note may have a title and dated lines too, and is none. */
export function isChatText(head: string, isNamedNote: boolean): boolean {
  const lines = head.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  const first = lines
    .slice(0, isNamedNote || lines[0]?.startsWith("# ") ? 1 : PREAMBLE + 1)
    .map((line) => startOf(line))
    .find(Boolean);
  return first !== undefined && lines.some((line) => SPEAKER.test(startOf(line, [first.form])?.rest ?? ""));
}

/** Only its notices and its styles tell a log of IRC. */
export function productOf(head: string): string {
  const hasNotice = head.split(/\r\n?|\n/).some((line) => IRC_NOTICE.test(startOf(line)?.rest ?? ""));
  return hasNotice || head.search(IRC_STYLES) >= 0 ? "irc" : "whatsapp";
}

export async function* chatTextItems(
  text: AsyncIterable<string>,
  product: string,
  context: ImportContext,
): AsyncGenerator<SourceItem> {
  const chat = new Chat(context, product);
  let forms = FORMS;
  let open: (Start & { place: string }) | undefined;
  function close(): Iterable<SourceItem> {
    if (!open) return [];
    context.place = open.place;
    const [lead = "", name] = open.rest.match(SPEAKER) ?? [];
    const speaker = name?.replace(INVISIBLE, "").replace(/^~\s/, "").replace(/\s/g, " ").trim();
    const said = speechIn(open.rest.slice(lead.length));
    return chat.add({ product, speaker, text: said, time: timeOf(open, context), isNotice: !speaker });
  }

  let number = 0;
  for await (const styled of linesOf(text)) {
    const line = styled.replace(IRC_STYLES, "");
    const place = `line ${++number}`;
    const start = startOf(line, forms);
    if (start) {
      yield* close();
      open = { ...start, place };
      // A line in another form was pasted into a message.
      forms = [start.form];
    } else if (open) open.rest += `\n${line}`;
    else if (line.trim() !== "") context.skip("a line above the first message");
    checkLength(open?.rest ?? "");
  }
  yield* close();
  yield* chat.end();
}

async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of text) {
    const lines = (rest + piece).split(/\r\n|\r(?!$)|\n/);
    rest = lines.pop() as string;
    checkLength(rest);
    yield* lines;
  }
  yield rest;
}

function checkLength(text: string): void {
  if (text.length <= limits.documentLength) return;
  throw new AnnalistError("too_large", `one message exceeds the limit of ${limits.documentLength} characters`);
}

function speechIn(written: string): string {
  // No notice asks or exclaims.
  if (/^\u200e[^\n]*$/.test(written.trim()) && !/[?!\p{Extended_Pictographic}]\s*$/u.test(written)) return "";
  const text = ADDITIONS.reduce((rest, addition) => rest.replace(addition, ""), written.trim());
  return text.replace(INVISIBLE, "");
}

/** A line's time, in a form that `readDate` takes. With dots the day is first, unless that cannot be. */
function timeOf(
  { parts: { date = "", separator, before, clock = "", after } }: Start,
  { place }: ImportContext,
): string {
  const [hours = 0, minutes = 0, seconds = 0] = clock.split(/\D+/).map(Number);
  const words = [before, after].map((it = "") =>
    normalized(it, "NFKC")
      .toLowerCase()
      .replace(/[\s.,]/g, ""),
  );
  const half = words.find((it) => !FILLER.test(it));
  const refuse = (why: string): never => {
    throw new AnnalistError("invalid", `${place}: it looks like a WhatsApp chat, but ${why}`);
  };
  if (half && ![MORNING, EVENING, NIGHT].some((it) => it.test(half))) {
    refuse(`${quote(half)} is not known as a part of the day; set the phone to a 24-hour clock, and export it again`);
  }
  const isLate = half && (EVENING.test(half) || (NIGHT.test(half) && hours % 12 > 6));
  const hour = half && hours <= 12 ? (hours % 12) + (isLate ? 12 : 0) : hours;

  // Thailand counts its years from 543 BC.
  const [first = "", second = "", third = ""] = date
    .replace(/\b2[5-9]\d\d\b/, (year) => String(Number(year) - 543))
    .split(/[./-] ?/);
  if (third.length === 2 && first.length < 4 && Date.UTC(2000 + Number(third), 0) > Date.now() + DAY) {
    refuse(`${quote(date)} would be in the future; write its years with four digits`);
  }
  const day = [first, second, third].join(
    first.length === 4 ? "-" : separator === "." && Number(second) <= 12 ? "." : "/",
  );
  return `${day} ${[hour, minutes, seconds].map((it) => String(it).padStart(2, "0")).join(":")}`;
}
