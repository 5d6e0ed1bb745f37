// What Obsidian, Logseq and their like add to Markdown.

/** Code comes first in each pattern, so that markup which is only quoted stays. */
const CODE = "(```.*?```|`[^`\\n]*`)";
const EMBED = "!\\[\\[[^[\\]\\n]*\\]\\]|!\\[\\]\\([^()\\n]*\\)";
const COMMENT = "%%.*?%%|<%(?:(?!<%).)*?%>";
const BOOKKEEPING = "\\s\\^[a-z\\d-]{4,}$|(?:^|\\s)(?:id:: [\\da-f-]{36}|collapsed:: true)";
const NOT_WORDS = new RegExp(`${CODE}|(${EMBED}|${COMMENT})|${BOOKKEEPING}`, "gms");
const LINK = new RegExp(
  `${CODE}|\\[\\[(?:[^[\\]|\\n]*\\|)?([^[\\]|\\n]*)\\]\\]|!\\[([^[\\]\\n]+)\\]\\([^()\\n]*\\)`,
  "gs",
);
const CALLOUT = /^> ?\[!(\w+)\][+-]?/;
const QUERY = /^(```|~~~)(dataview(js)?|query|base|tasks)\s/;

/** The words of a text, and how many embedded files, comments and queries were left out. */
export function withoutWikiMarkup(given: string): { text: string; omitted: number } {
  if (QUERY.test(given)) return { text: "", omitted: 1 };
  let omitted = 0;
  const text = given
    .replace(NOT_WORDS, (_, code?: string, embedded?: string) => {
      if (embedded) omitted++;
      return code ?? "";
    })
    .replace(LINK, (_, code?: string, link?: string, alt?: string) => code ?? alt ?? link?.replace(/#\^.*/, "") ?? "")
    .replace(CALLOUT, "> $1:");
  return { text: text === given ? text : text.trim(), omitted };
}
