import { clip, type JsonObject, unlessEmpty } from "@annalist/core";
import { exclusionOf } from "../exclusion.ts";
import { formerBlock } from "../former-fingerprints.ts";
import type { ImportContext } from "../import-context.ts";
import { plainOwnerWithin } from "../owner-fields.ts";
import { digest, type SourceItem } from "../source-item.ts";
import { type Block, blocksIn, type Heading, splitMatter, TITLE_LENGTH } from "./blocks.ts";
import { NoteDates } from "./note-dates.ts";
import { OMITTED, withoutWikiMarkup } from "./wiki-markup.ts";

/** Front matter is copied into each memory of its note only if it is this short. */
const MATTER_LENGTH = 1_000;
const MEMORY_TITLE = /^(long-term )?memor(y|ies)(\.md)?$/i;
/** File names that say nothing of what is in the file. */
const PLAIN_NAME = /^[\d\W_]*(memory|memories|notes?|index|readme|untitled)[\d\W_]*$/i;
/** A template's `{{date}}`, which YAML reads as a map unless it is in quotes. */
const PLACEHOLDER = /^\{"?\{/;
/** A file's endings, and the id that Notion adds to its name. */
const NAME_ENDING = /( [\da-f]{32})?(\.(md|markdown|mdx|txt))?(\.gz|\.age)*$/i;

/**
 * A memory for each block of a note. So that it stands by itself, it is led by the note's name, the headings above it and
 * the line that introduces its list. The nearest date among those, or in the front matter, dates it.
 */
export function* markdownItems(
  given: string,
  context: ImportContext,
  path: string[] = [],
  about: JsonObject = {},
): Generator<SourceItem> {
  const note = splitMatter(given.replace(/\r\n?/g, "\n").replace(/^( *(?:[-*+]|#+|\d+[.)]))\u00a0/gm, "$1 "));
  const { matter = {} } = note;
  const title = typeof matter.title === "string" ? [clip(matter.title, TITLE_LENGTH)] : [];
  const names = [...path.map(nameOf), ...title];
  const dates = new NoteDates([...names, ...(note.body.match(/^[#*_].*/gm) ?? [])], context);
  const named = names.map((it) => dates.inTitle(it));
  const noteDate = dates.inMatter(matter) ?? named.findLast((it) => it.validFrom)?.validFrom;
  const noteTitles = named.map((it) => it.title).filter((it) => !PLAIN_NAME.test(it));
  const exclusion = exclusionOf(Object.entries(matter));
  // In a note, `owner` and `user` name whoever looks after its subject.
  const owner = plainOwnerWithin({ ...matter, owner: undefined, user: undefined });
  context.noteNames = names;
  let shared: JsonObject = matter;
  let facts = 0;

  function metadataOf(headings: Heading[]): JsonObject | undefined {
    const titles = headings.map(({ title }) => title).filter(Boolean);
    return unlessEmpty({ ...shared, ...about, ...(titles.length > 0 && { headings: titles }) });
  }

  function itemOf({ text, isCode, headings, above }: Block, words: string): SourceItem {
    const dated = above.map((it) => dates.inTitle(withoutWikiMarkup(it).text));
    const lead = withoutRepeats([...noteTitles, ...dated.map((it) => it.title)]).join(" > ");
    const memory = {
      text: lead ? `${lead}:${isCode || /^\s*- /.test(words) ? "\n" : " "}${words}` : words,
      validFrom: dated.findLast((it) => it.validFrom)?.validFrom ?? noteDate,
      metadata: metadataOf(headings),
    };
    return { memory, id: digest(names, above, text, about), block: digest(above, text, about), lead, owner, exclusion };
  }

  for (const block of blocksIn(note.body, context)) {
    const { text: words, omitted } = withoutWikiMarkup(block.said);
    context.skip(OMITTED, omitted);
    const former = formerBlock(block, metadataOf(block.headings), context.name, about);
    if (block.isLeadIn || (words !== block.text && !/[\p{L}\p{N}]/u.test(words))) {
      yield { ...former, exclusion: "misread" };
      continue;
    }
    yield { ...itemOf(block, words), former };
    if (facts++ === 0 && JSON.stringify(matter).length > MATTER_LENGTH) shared = {};
  }

  // A note that has only properties, as of a book or a person, is one fact.
  const properties = facts === 0 && describeMatter(matter);
  if (properties) {
    yield itemOf(
      { said: properties, above: [], text: properties, isCode: false, headings: [], isLeadIn: false },
      withoutWikiMarkup(properties).text,
    );
  }
}

/** Logseq writes a slash in a page's name as three underscores, and percent-encodes other signs. */
function nameOf(file: string): string {
  return file
    .replace(NAME_ENDING, "")
    .replaceAll("___", "/")
    .replace(/%[2-7][\dA-F]/g, decodeURIComponent);
}

/** A note's first heading often repeats its name. The later spelling stays, since a file's name may be a slug. */
function withoutRepeats(titles: string[]): string[] {
  const telling = titles.filter((it) => it !== "" && !MEMORY_TITLE.test(it));
  const spellings = telling.map((it) => it.toLowerCase().replace(/[\s_*-]/g, ""));
  return telling.filter((_, index) => spellings[index] !== spellings[index + 1]);
}

function describeMatter(matter: JsonObject): string {
  const properties = Object.entries(matter).flatMap(([name, value]) => {
    const values = [value].flat().filter((it) => it !== null && it !== "");
    const shown = values.map((it) => (typeof it === "object" ? JSON.stringify(it) : String(it).trim())).join(", ");
    return shown && !PLACEHOLDER.test(shown) && `${name}: ${shown}`;
  });
  return properties.filter(Boolean).join("; ");
}
