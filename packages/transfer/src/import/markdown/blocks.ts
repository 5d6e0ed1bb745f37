import { isPlainObject, type JsonObject, limits, sentencesOf } from "@annalist/core";
import markdownIt from "markdown-it";
import { parse as parseYaml } from "yaml";
import type { ImportContext } from "../import-context.ts";

const markdown = markdownIt({ html: true }).disable(["inline"]);

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s;
/** A line that is all bold or all italic, which some writers use as a heading. */
const LABEL = /^(\*\*|__|\*|_)([^*_\n]{1,80}[^*_\n.!?])\1:?$/;
const INDEX_LINE = /^\[[^\]\n]+\]\([^):\n]+\.md\)(?: [—–-] [^\n]*)?$/;
const COLON = /\s?[:：][*_]{0,2}$/;
/** A full sentence introduces a list only if it points to it. */
const INTRODUCES = /[^.!。！]$|\b(following|follows|these|below)\b/i;
/** Headings and lead-ins are copied into each memory under them, so only short ones are. */
export const TITLE_LENGTH = limits.nameLength;

export interface Heading {
  depth: number;
  title: string;
  /** Whether it was a bold line that introduced one list, which has ended. */
  lapsed?: boolean;
}

/** A paragraph, a list item with all that is under it, a table, a quotation or a piece of code. */
export interface Block {
  text: string;
  isCode: boolean;
  headings: Heading[];
  /** The words that introduce its list, table or quotation. */
  leadIn?: string;
  /** Whether it says nothing but the lead-in of the blocks after it. */
  isLeadIn: boolean;
}

export function* blocksIn(body: string, context: ImportContext): Generator<Block> {
  const lines = body.split("\n");
  const tokens = markdown.parse(body, {});
  let headings: Heading[] = [];
  /** The depth of the last heading, until something comes under it. */
  let bare = 0;
  const enter = (depth: number, title: string): void => {
    if (bare && depth <= bare) context.skip("a heading with nothing under it");
    bare = depth;
    headings = [...headings.filter((it) => it.depth < depth), { depth, title: title.replace(/:$/, "") }];
  };

  let caption = "";
  let leadIn: string | undefined;
  /** The bold line that introduces the list under way. */
  let listLabel: Heading | undefined;
  for (const [index, { type, level, tag, map }] of tokens.entries()) {
    const isItem = type === "list_item_open" && level === 1;
    if (!map || (level > 0 && !isItem) || /_list_open$|^hr$/.test(type)) continue;
    context.place = `line ${map[0] + 1}`;
    const inline = tokens[index + 1]?.content ?? "";
    const next = type === "paragraph_open" ? tokens[index + 3]?.type : undefined;
    const raw = type === "heading_open" ? inline : lines.slice(...map).join("\n");
    const text = caption + (type === "fence" || type === "code_block" ? raw.trimEnd() : tidy(raw, isItem));
    const heads = type === "heading_open" && inline.length <= TITLE_LENGTH;
    const label = next !== undefined && next !== "heading_open" && text.match(LABEL);
    const introduces = /_list_open$|^table_open$|^blockquote_open$/.test(next ?? "");
    caption = "";
    if (/^(paragraph|heading)_open$/.test(type)) {
      if (listLabel) listLabel.lapsed = true;
      leadIn = undefined;
    }
    if (!heads && !label) bare = 0;
    if (heads) enter(Number(tag[1]), inline);
    else if (label) {
      enter(label[1]?.length === 2 ? 7 : 8, label[2] as string);
      if (introduces && COLON.test(text)) listLabel = headings.at(-1);
    } else if (text === "") context.skip("a comment or an empty item");
    else if (INDEX_LINE.test(text)) context.skip("a line of an index, which names another file");
    else if (next === "fence" && text.endsWith(":")) caption = `${text}\n`;
    else {
      const last = (introduces && sentencesOf(text).at(-1)) || "";
      const leads = last.length <= TITLE_LENGTH && INTRODUCES.test(last);
      yield { text, isCode: type === "fence", headings, leadIn, isLeadIn: leads && last === text && COLON.test(text) };
      if (leads)
        leadIn = last
          .replace(/\*\*|__/g, "")
          .replace(COLON, "")
          .replace(/\.$/, "");
    }
  }
  if (bare) context.skip("a heading with nothing under it");
}

/** Without comments and the item's marker, and with wrapped lines joined. An item that holds code keeps its lines. */
function tidy(raw: string, isItem: boolean): string {
  const text = isItem ? raw.replace(/^\s*(?:[-*+]|\d+[.)])[ \t]*/, "") : raw;
  if (/^[ \t]*(```|~~~|\|)/m.test(text)) return text.trim();
  const lines = text
    .replace(/(?<!`)<!--.*?(?:-->|$)/gs, "")
    .split("\n")
    .map((line) => line.trim());
  return lines
    .reduce(
      (joined, line) => (line ? joined + (/^([-*+>]|\d+[.)])\s|^\*\*/.test(line) ? "\n" : " ") + line : joined),
      "",
    )
    .trim();
}

/** The front matter's lines are left blank, so that the others keep their numbers. */
export function splitMatter(text: string): { matter?: JsonObject; body: string } {
  const [whole = "", yaml = ""] = text.slice(0, 20_000).match(FRONT_MATTER) ?? [];
  if (!/^[\w-]+:/m.test(yaml)) return { body: text };
  const body = whole.replace(/[^\n]/g, "") + text.slice(whole.length);
  try {
    const fields: unknown = parseYaml(yaml, { logLevel: "error" });
    return { matter: isPlainObject(fields) ? (fields as JsonObject) : { frontMatter: yaml }, body };
  } catch {
    // People write a colon in a description, which YAML does not allow.
    return { matter: { frontMatter: yaml }, body };
  }
}
