import { clip, isPlainObject, type JsonObject, limits } from "@annalist/core";
import { type OuterBlock, outerBlocksOf } from "@annalist/core/markdown";
import { parse as parseYaml } from "yaml";
import type { ImportContext } from "../import-context.ts";
import { saidText, writtenText } from "./block-text.ts";
import { withoutLineMarkup } from "./wiki-markup.ts";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s;
/** A line that is all bold or all italic, which some writers use as a heading. */
const LABEL = /^(\*\*|__|\*|_)([^*_\n]{1,80}[^*_\n.!?])\1:?$/;
const INDEX_LINE = /^\[[^\]\n]+\]\([^):\n]+\.md\)(?: [—–-] [^\n]*)?$/;
const COLON = /\s?[:：][*_]{0,2}$/;
/** A full sentence introduces a list only if it points to it. */
const INTRODUCES = /[^.!。！]$|\b(following|follows|these|below)\b/i;
/** The full stop of an abbreviation, as in "Dr. Aho" or "e.g. nuts", ends no sentence. */
const SENTENCE_END = /\n|(?<=[。！？])(?!$)|(?<=[.!?؟])(?<!\b\p{Lu}\p{L}{0,3}\.|\.\p{L}\.)\s(?!\p{Ll})/u;
/** A property or an indented item may end a paragraph, and introduces nothing. */
const FIELD_OR_ITEM = /^\s*([\w.-]+:: |[-*+] )/;
/** Headings and lead-ins are copied into each memory under them, so only short ones are. */
export const TITLE_LENGTH = limits.nameLength;

export interface Heading {
  depth: number;
  title: string;
}

/** A paragraph, a list item with all that is under it, a table, a quotation or a piece of code. */
export interface Block {
  /** Its words, without the markup that takes whole lines. */
  said: string;
  /** The headings that it is under, and then the words that introduce it. */
  above: string[];
  /** As it is written. This and `headings` are what ff9c6bc read, so they must not change. */
  text: string;
  headings: Heading[];
  isCode: boolean;
  /** Whether it says nothing but the lead-in of the blocks after it. */
  isLeadIn: boolean;
}

const under = (headings: Heading[], heading: Heading): Heading[] => [
  ...headings.filter((it) => it.depth < heading.depth),
  heading,
];

export function* blocksIn(body: string, context: ImportContext): Generator<Block> {
  const blocks = outerBlocksOf(body);
  const lines = body.split("\n");
  const saidLines = withoutLineMarkup(body, context).split("\n");
  let headings: Heading[] = [];
  /** The headings that still apply, with those that an outliner writes as list items. */
  let outline: Heading[] = [];
  /** The depth of the last heading, until something comes under it. */
  let bare = 0;
  const enter = (depth: number, title: string, isSaid: boolean): void => {
    if (bare && depth <= bare) context.skip("a heading with nothing under it");
    bare = depth;
    const heading = { depth, title: title.replace(/:$/, "") };
    headings = under(headings, heading);
    if (isSaid) outline = under(outline, heading);
  };

  let caption = { text: "", said: "" };
  let leadIn = "";
  /** The block after the lead-in, which is the only paragraph that it may introduce. */
  let introduced = -1;
  /** The bold line that introduces the list under way. */
  let listLabel: Heading | undefined;
  for (const [index, outer] of blocks.entries()) {
    const { type, tag, map } = outer;
    const isItem = type === "list_item_open";
    if (type === "hr") leadIn = "";
    if (/_list_open$|^hr$/.test(type)) continue;
    context.place = `line ${map[0] + 1}`;
    const inline = outer.inline?.content ?? "";
    const following = blocks[index + 1];
    const next = type === "paragraph_open" ? following?.type : undefined;
    const read = (all: string[], tidy: typeof saidText, from = map[0]): string => {
      const raw = all.slice(from, map[1]).join("\n");
      if (type === "heading_open") return raw.trim() && tidy(inline, false);
      return type === "fence" || type === "code_block" ? raw.trimEnd() : tidy(raw, isItem && from === map[0]);
    };
    const text = caption.text + read(lines, writtenText);
    let said = caption.said + read(saidLines, saidText);
    const heads = type === "heading_open" && inline.length <= TITLE_LENGTH;
    const label = next !== undefined && next !== "heading_open" && text.match(LABEL);
    const beforeList = /_list_open$|^table_open$|^blockquote_open$/.test(next ?? "");
    caption = { text: "", said: "" };
    if (/^(paragraph|heading)_open$/.test(type)) {
      outline = outline.filter((it) => it !== listLabel);
      if (index !== introduced) leadIn = "";
    }
    if (!heads && !label) bare = 0;
    if (heads) enter(Number(tag[1]), inline, said !== "");
    else if (label) {
      enter(label[1]?.length === 2 ? 7 : 8, label[2] as string, said !== "");
      if (beforeList && COLON.test(text)) listLabel = headings.at(-1);
    } else if (text === "") context.skip("a comment or an empty item");
    else if (INDEX_LINE.test(text)) context.skip("a line of an index, which names another file");
    else if (next === "fence" && text.endsWith(":")) caption = { text: `${text}\n`, said: `${said}\n` };
    else {
      const block = { text, headings, isCode: type === "fence" };
      const titles = (all: Heading[]): string[] => [...all.map(({ title }) => title), leadIn].filter(Boolean);
      const own = isItem && said ? itemHeading(outer) : undefined;
      if (own) {
        // It heads what is nested in it. With nothing there, it heads the items after it.
        said = read(saidLines, saidText, map[0] + 1);
        const isLeadIn = !said && outer.parts === 1 && following?.type === "list_item_open" && !itemHeading(following);
        const parents = under(outline, own).slice(0, -1);
        outline = isLeadIn ? [...parents, own] : parents;
        yield {
          ...block,
          said: said || own.title,
          above: [...titles(parents), ...(said ? [own.title] : [])],
          isLeadIn,
        };
        continue;
      }
      const after = following?.inline?.content ?? "";
      const beforeAnswer =
        next === "paragraph_open" && COLON.test(said) && !/[:：]\W/.test(`${after} `) && !LABEL.test(after);
      const introduces = (beforeList || beforeAnswer) && !FIELD_OR_ITEM.test(lines[map[1] - 1] ?? "");
      const last = (introduces && said.split(SENTENCE_END).at(-1)) || "";
      const isLeadIn = last === said && last.length <= TITLE_LENGTH && COLON.test(last);
      yield { ...block, said, above: titles(outline), isLeadIn };
      if (next) leadIn = leadInOf(last);
      if (next && leadIn) introduced = index + 1;
    }
  }
  if (bare) context.skip("a heading with nothing under it");
}

/** The heading on the first line of a list item, as Logseq writes one. */
function itemHeading({ heading, map }: OuterBlock): Heading | undefined {
  if (!heading?.markup?.startsWith("#") || heading.map[0] !== map[0]) return undefined;
  const title = heading.inline?.content.replace(/:$/, "");
  return title && title.length <= TITLE_LENGTH ? { depth: heading.markup.length, title } : undefined;
}

/** A sentence as the lead-in of what follows it, if it is one. */
function leadInOf(sentence: string): string {
  if (!COLON.test(sentence) && (sentence.length > TITLE_LENGTH || !INTRODUCES.test(sentence))) return "";
  return clip(
    sentence
      .replace(/\*\*|__/g, "")
      .replace(COLON, "")
      .replace(/\.$/, "")
      .trim(),
    TITLE_LENGTH,
  );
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
