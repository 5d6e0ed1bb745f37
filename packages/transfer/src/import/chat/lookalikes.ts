/** Exports of chats in which speakers and times cannot be told from the rest. */
const LOOKALIKES: [RegExp, string][] = [
  [/^={20,}\s+Guild: /, "a Discord chat that was exported as text"],
  [/^Conversation: .*\s+From: .*\s+Type: (incoming|outgoing)/, "a Signal chat that was exported as text"],
  [/^\[LINE\] /, "a LINE chat"],
  [
    /^(?:[^\r\n]{1,60}, \[[\d./-]{6,10},? \d\d?:\d\d[^\]\r\n]{0,8}\]:?\s[\s\S]{0,1000}?){2}/,
    "messages that were copied from Telegram",
  ],
  [/^\s*<(!doctype html|html).*(chatlog|Exported Data|_a6|uiBoxWhite)/is, "a chat that was exported as HTML"],
];
/** How a message starts in the log of a meeting or a channel. A timetable has no seconds, and no brackets. */
const LOGGED = [
  /^\W{0,2}\d{1,4}[./-]\d\d?[./-]\d{1,4}(\W{1,4}|T)\d\d?:\d\d.{1,60}?(\p{L}\d*[:>] |\t\S+\t)/u,
  /^(\W?\d\d?:\d\d:\d\d|[[(]\d\d?:\d\d( ?[ap]m)?[\])]).{1,100}?[:>](\s|$)/i,
  /^\d\d?:\d\d\s+<[^<>]{1,40}>\s/,
  /^1\d{9}(\.\d+)?(\s|$)/,
];
/** Between two messages lie notices, and the further lines of the first. */
const LINES_PER_MESSAGE = 10;

/** What a text looks like, if that is a chat which cannot be read. */
export function lookalikeOf(head: string): string | undefined {
  const named = LOOKALIKES.find(([sign]) => sign.test(head))?.[1];
  const lines = head.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  const messages = lines.filter((line) => LOGGED.some((start) => start.test(line))).length;
  const isLog = messages > 2 ? messages * LINES_PER_MESSAGE >= lines.length : messages === 2 && lines.length <= 4;
  return named ?? (isLog ? "a chat of an unknown form (a note must be named .md)" : undefined);
}
