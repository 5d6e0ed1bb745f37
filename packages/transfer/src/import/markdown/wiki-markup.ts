import { withoutWidgets } from "@annalist/core";
import type { ImportContext } from "../import-context.ts";

// What Obsidian, Logseq and their like add to Markdown.

export const OMITTED = "an embedded file, a comment or a query";

/** Code comes first in each pattern, so that markup which is only quoted stays. */
const CODE = "(```.*?```|`[^`\\n]*`)";
const EMBED = "!\\[\\[[^[\\]\\n]*\\]\\]|!\\[(?:[^[\\]\\n]*\\.(?:png|jpe?g|gif|webp|svg|mp[34]|pdf))?\\]\\([^()\\n]*\\)";
const COMMENT = "%%.*?%%|<%(?:(?!<%).)*?%>";
const MACRO = "\\{\\{(?:embed|query|renderer|function|namespace|cards|youtube-timestamp) [^{}\\n]*\\}\\}";
const BLOCK_REFERENCE = "\\(\\([\\da-f-]{36}\\)\\)";
const BOOKKEEPING = "\\s\\^[a-z\\d-]{4,}$|\\{:height \\d+,? :width \\d+\\}";
const NOT_WORDS = new RegExp(`${CODE}|(${EMBED}|${COMMENT}|${MACRO}|${BLOCK_REFERENCE})|${BOOKKEEPING}`, "gms");
const LINK = new RegExp(
  `${CODE}|\\[\\[(?:[^[\\]|\\n]*\\|)?([^[\\]|\\n]*)\\]\\]|!\\[([^[\\]\\n]+)\\]\\([^()\\n]*\\)`,
  "gs",
);
const MEDIA_OR_CLOZE = new RegExp(`${CODE}|\\{\\{(?:cloze|video|youtube|tweet) ([^{}\\n]*)\\}\\}`, "gs");
const PROPERTY = new RegExp(`${CODE}|^([ \\t]*(?:- )?[\\w.-]+:):(?= )`, "gms");
const CALLOUT = /^> ?\[!(\w+)\][+-]?/;
const EMPTY_ITEM = /\n *- *$/gm;
const QUERY = /^(```|~~~)(dataview(js)?|query|base|tasks)\s/;

const span = (open: string, close: string): string => `${open}(?:(?!${open}).)*?${close}`;
const SPANS = [
  span("%%", "%%"),
  span(":LOGBOOK:", ":END:"),
  ...["QUERY", "COMMENT"].map((name) => span(`#\\+BEGIN_${name}`, `#\\+END_${name}`)),
].join("|");
const SETTING =
  "id:: [\\da-f-]{36}|(?:collapsed|heading|background-color|(?:created|updated)-at|(?:logseq\\.|query-|card-)[\\w.-]+):: [^\\n]*";
const LINE_MARKUP = new RegExp(
  `${CODE}|%%[^\\n]*?%%|^([ \\t]*(?:- )?)(?:(?!%%[^\\n]*%%)(${SPANS})|${SETTING}|#\\+(?:BEGIN|END)_[A-Z]+)`,
  "gms",
);

/** Blanks the markup that starts a line, which may run over several blocks. Each line keeps its number. */
export function withoutLineMarkup(body: string, context: ImportContext): string {
  return body.replace(LINE_MARKUP, (whole: string, _, indent?: string, hidden?: string) => {
    if (indent === undefined) return whole;
    if (hidden) context.skip(OMITTED);
    return indent + whole.replace(/[^\n]/g, "");
  });
}

/** The words of a text, and how many embedded files, comments and queries were left out. */
export function withoutWikiMarkup(given: string): { text: string; omitted: number } {
  if (QUERY.test(given)) return { text: "", omitted: 1 };
  let omitted = 0;
  const text = withoutWidgets(given)
    .replace(NOT_WORDS, (_, code?: string, embedded?: string) => {
      if (embedded) omitted++;
      return code ?? "";
    })
    .replace(LINK, (_, code?: string, link?: string, alt?: string) => code ?? alt ?? link?.replace(/#\^.*/, "") ?? "")
    .replace(MEDIA_OR_CLOZE, (_, code?: string, words?: string) => code ?? words ?? "")
    .replace(PROPERTY, (_, code?: string, name?: string) => code ?? name ?? "")
    .replace(CALLOUT, "> $1:");
  return { text: text === given ? text : text.replace(EMPTY_ITEM, "").trim(), omitted };
}
