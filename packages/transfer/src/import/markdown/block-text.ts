const ITEM = /^([-*+]|\d+[.)])\s/;
/** Lines that are not joined to the one before. */
const OWN_LINE = /^([-*+>]|\d+[.)])\s|^\*\*/;
const PROPERTY = /^[\w.-]+:: /;

/** What goes between a trimmed line and the one before it. */
type Separator = (line: string, indent: number) => string;

/** A block's text as ff9c6bc read it. Its ids were made from that, so this must not change. */
export function writtenText(raw: string, isItem: boolean): string {
  return joined(raw, isItem, (line) => (OWN_LINE.test(line) ? "\n" : " "));
}

/** A block's text, in which a property keeps its line and a nested item its depth. */
export function saidText(raw: string, isItem: boolean): string {
  const indents: number[] = [];
  return joined(raw, isItem, (line, indent) => {
    if (!ITEM.test(line)) return OWN_LINE.test(line) || PROPERTY.test(line) ? "\n" : " ";
    while ((indents.at(-1) ?? -1) >= indent) indents.pop();
    return `\n${"  ".repeat(indents.push(indent) - 1)}`;
  });
}

/** Without comments and the item's marker, and with wrapped lines joined. An item that holds code keeps its lines. */
function joined(raw: string, isItem: boolean, separator: Separator): string {
  const text = isItem ? raw.replace(/^\s*(?:[-*+]|\d+[.)])[ \t]*/, "") : raw;
  if (/^[ \t]*(```|~~~|\|)/m.test(text)) return text.trim();
  return text
    .replace(/(?<!`)<!--.*?(?:-->|$)/gs, "")
    .split("\n")
    .map((line) => line.trim() && separator(line.trim(), line.replaceAll("\t", "    ").search(/\S/)) + line.trim())
    .join("")
    .trim();
}
