import { isPlainObject, type JsonObject, limits } from "@annalist/core";
import markdownIt from "markdown-it";
import { parse as parseYaml } from "yaml";
import { digest, type ImportContext, type SourceItem } from "./import-context.ts";

const markdown = markdownIt({ html: true }).disable(["inline"]);

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s;
/** A line that is all bold or all italic, which some writers use as a heading. */
const LABEL = /^(\*\*|__|\*|_)([^*_\n]{1,80}[^*_\n.!?])\1:?$/;
const INDEX_LINE = /^\[[^\]\n]+\]\([^):\n]+\.md\)(?: [—–-] [^\n]*)?$/;
const DAY = /\d{4}-(?:0[1-9]|1[0-2])-(?:[0-2]\d|3[01])/;
/** Headings and front matter are copied into each memory under them, so only short ones are. */
const TITLE_LENGTH = limits.nameLength;
const MATTER_LENGTH = 1_000;

/** A memory for each paragraph, list item or block. Its heading leads it, and a date in a heading or the file's name dates it. */
export function* markdownItems(given: string, context: ImportContext, about: JsonObject = {}): Generator<SourceItem> {
  let { matter, body } = splitMatter(given.replace(/\r\n?/g, "\n").replace(/^( *(?:[-*+]|#+|\d+[.)]))\u00a0/gm, "$1 "));
  const lines = body.split("\n");
  const tokens = markdown.parse(body, {});
  let headings: { depth: number; title: string }[] = [];
  /** The depth of the last heading, until something comes under it. */
  let bare = 0;
  const enter = (depth: number, title: string): void => {
    if (bare && depth <= bare) context.skip("a heading with nothing under it");
    bare = depth;
    headings = [...headings.filter((it) => it.depth < depth), { depth, title: title.replace(/:$/, "") }];
  };

  let lead = "";
  for (const [index, { type, level, tag, map }] of tokens.entries()) {
    const isItem = type === "list_item_open" && level === 1;
    if (!map || (level > 0 && !isItem) || /_list_open$|^hr$/.test(type)) continue;
    context.place = `line ${map[0] + 1}`;
    const inline = tokens[index + 1]?.content ?? "";
    const heads = type === "heading_open" && inline.length <= TITLE_LENGTH;
    const raw = type === "heading_open" ? inline : lines.slice(...map).join("\n");
    const text = lead + (type === "fence" || type === "code_block" ? raw.trimEnd() : tidy(raw, isItem));
    const leads = !["heading_open", undefined].includes(tokens[index + 3]?.type);
    const label = type === "paragraph_open" && leads && text.match(LABEL);
    lead = "";
    if (!heads && !label) bare = 0;
    if (heads) enter(Number(tag[1]), inline);
    else if (label) enter(label[1]?.length === 2 ? 7 : 8, label[2] as string);
    else if (text === "") context.skip("a comment or an empty item");
    else if (INDEX_LINE.test(text)) context.skip("a line of an index, which names another file");
    else if (type === "paragraph_open" && text.endsWith(":") && tokens[index + 3]?.type === "fence") lead = `${text}\n`;
    else {
      const titles = headings.map(({ title }) => title).filter(Boolean);
      const validFrom = [context.name.replace(/.*\//, ""), ...titles].findLast((it) => DAY.test(it))?.match(DAY)?.[0];
      const title = titles.findLast((it) => !DAY.test(it) && !/^(long-term )?memor(y|ies)(\.md)?$/i.test(it));
      const metadata = { ...matter, ...about, ...(titles.length > 0 && { headings: titles }) };
      const memory = {
        text: title ? `${title}:${type === "fence" ? "\n" : " "}${text}` : text,
        validFrom,
        metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
      };
      yield { memory, id: digest(memory.text, validFrom, about) };
      if (JSON.stringify(matter ?? {}).length > MATTER_LENGTH) matter = undefined;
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
function splitMatter(text: string): { matter?: JsonObject; body: string } {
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
