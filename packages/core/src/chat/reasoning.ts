// Models write their reasoning into a reply, each between its own markers, unless the server takes it out.

const NAMES = "(?:seed:)?think|thinking|thought|reasoning|antThinking";
const OPEN = String.raw`<(?:${NAMES})>|\[THINK\]|◁think▷|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>`;
const CLOSE = String.raw`</(?:${NAMES})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>`;

/** A marker in code or in a string is only spoken of. So is one that stands in a sentence like a word. */
const MARKERS = new RegExp(
  [
    String.raw`\x60{3}.*?\x60{3}|\x60[^\x60\n]*\x60|(?<![\w\\])"(?:[^"\\\n]|\\.)*"`,
    String.raw`(?<mention>(?<=[\p{L},] )(?:${OPEN})|(?:${OPEN})(?= (?:tag|block|element)))`,
    String.raw`(?<= )(?:${CLOSE})(?= \p{Ll})`,
    `(?<open>${OPEN}).*?(?:(?<closed>${CLOSE})|$)`,
    // Some chat templates put the opening marker in the prompt.
    `(?<unopened>${CLOSE})`,
  ].join("|"),
  "gsu",
);

export interface Reply {
  text: string;
  /** How many passages of reasoning were left out. */
  omitted: number;
  /** Whether the last of them was cut off. */
  isUnfinished: boolean;
}

export function withoutReasoning(given: string): Reply {
  const reply = { text: "", omitted: 0, isUnfinished: false };
  let [from, isMentioned] = [0, false];
  for (const { 0: found, index, groups = {} } of given.matchAll(MARKERS)) {
    if (groups.mention) isMentioned = true;
    if (!groups.open && (!groups.unopened || isMentioned)) continue;
    reply.text = groups.open ? reply.text + given.slice(from, index) : "";
    reply.omitted++;
    reply.isUnfinished = Boolean(groups.open && !groups.closed);
    from = index + found.length;
  }
  return { ...reply, text: reply.text + given.slice(from) };
}
