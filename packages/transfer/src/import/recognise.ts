import { AnnalistError } from "@annalist/core";
import { FOR_READING } from "../table.ts";
import { entriesIn, transcriptItems, transcriptOf } from "../transcripts/read.ts";
import { chatTextItems, isChatText, productOf } from "./chat/lines.ts";
import { lookalikeOf } from "./chat/lookalikes.ts";
import type { File } from "./files.ts";
import { ImportContext } from "./import-context.ts";
import { markdownItems } from "./markdown/items.ts";
import { jsonItems } from "./records.ts";
import type { SourceItem } from "./source-item.ts";
import { avroItems, csvItems, headerIn } from "./tables.ts";

export const MARKDOWN_LENGTH = 10_000_000;
/** A comment above it is no JSON, and the parser says so. */
const JSON_START = /^\s*(?:\/[/*].*[\r\n]\s*){0,20}(?:\{\s*["}]|\[\s*(?:[[{]\s*["[{\]}]|["\]])|"[[{])/;
const FENCED_JSON = /^[ \t]*(?:```|~~~)[ \t]*\w*[\r\n]\s*[[{]/m;

export function encodingOf({ head }: Pick<File, "head">, given = "utf-8"): string {
  return { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" }[head.toString("hex", 0, 2)] ?? given;
}

/** A file's text. Its first piece is no shorter than its head. */
export async function* textOf(file: File, encoding?: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encodingOf(file, encoding), { fatal: true });
  const decode = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      const cause = bytes
        ? `it is not ${decoder.encoding} text; save it as UTF-8, or set encoding (--encoding), such as windows-1252`
        : "it is cut off";
      throw new AnnalistError(bytes ? "invalid" : "corrupt", cause);
    }
  };
  for await (const chunk of file.bytes) yield decode(chunk);
  yield decode();
}

export function headOf(file: Pick<File, "head">, encoding?: string): string {
  return new TextDecoder(encodingOf(file, encoding)).decode(file.head);
}

/** Whether it starts as an archive does. One that has lost its header is still told what is wrong with it. */
export function isArchive(head: string): boolean {
  return /^\s*\{(?:[^\n{]{0,80}"annalist"\s*:\s*"archive"|"section":"[^\n]*"base":\{|"format":\d+,"space":)/.test(head);
}

/** A file's items, by what its content looks like, or `undefined` if it looks like nothing. */
export function itemsIn(file: File, context: ImportContext): AsyncIterable<SourceItem> | undefined {
  const { encoding } = context.options;
  const head = headOf(file, encoding);
  const text = textOf(file, encoding);
  if (file.head.toString("latin1", 0, 4) === "Obj\x01") return avroItems(file, context);
  const ending = file.name.toLowerCase().match(/\.(\w+)(?:\.gz|\.age)*$/)?.[1] ?? "";
  const named = ["md", "markdown", "mdx"].includes(ending);
  // A file that is named as text is told what is wrong with it, unless it is only one of many.
  const meantAs = (endings: RegExp): boolean => !file.bundled && endings.test(ending);
  if (head.includes("\0")) {
    if (!meantAs(/^(md|markdown|txt|csv|tsv|jsonl?)$/)) return undefined;
    throw new AnnalistError(
      "invalid",
      "it has a NUL character, so it is not text; remove that, or save the file as UTF-8",
    );
  }
  const transcript = named || file.accessory ? undefined : transcriptOf(head);
  if (transcript) {
    return transcriptItems(
      entriesIn(transcript, { bytes: file.bytes, encoding: encodingOf(file, encoding) }, context),
      context,
    );
  }
  if ((JSON_START.test(head) || head.trim() === "") && !named) return jsonItems(text, context, file.accessory);
  if (file.accessory) return undefined;
  const fenced = FENCED_JSON.test(head) && !named && ending !== "txt";
  if (fenced && ending.startsWith("json")) return jsonItems(unfenced(text, context), context, false);

  if (head.startsWith(FOR_READING)) {
    throw new AnnalistError(
      "invalid",
      "a Markdown snapshot is for reading and cannot be imported; export JSON or CSV instead",
    );
  }
  if (isChatText(head, named)) return chatIn(text, productOf(head), file, context);
  const table = ["csv", "tsv"].includes(ending);
  const marked = /^(#{1,6}|[-*+]) /m.test(head) && !table;
  const header = named ? undefined : headerIn(head, table);
  if (header && (!marked || (header.columns.length > 1 && header.delimiter !== "|"))) {
    return csvItems(text, header, context);
  }
  const lookalike = !named && lookalikeOf(head);
  if (lookalike && file.bundled) {
    context.warn(`${file.name} was left out, since it looks like ${lookalike}. Export the chat as JSON instead.`);
    return undefined;
  }
  if (lookalike)
    throw new AnnalistError(
      "invalid",
      `it looks like ${lookalike}; save the chat as JSON or CSV, with a speaker, a time and a text`,
    );
  if (table && !file.bundled) {
    throw new AnnalistError("invalid", "no column of the CSV is named text, memory, content or fact");
  }
  if (named || ending === "txt" || (marked && (ending === "" || !file.bundled))) {
    return markdownIn(text, file, context);
  }
  if (fenced) return jsonItems(unfenced(text, context), context, false);
  return meantAs(/^jsonl?$/) ? jsonItems(text, context, false) : undefined;
}

async function* markdownIn(
  text: AsyncIterable<string>,
  file: File,
  context: ImportContext,
): AsyncGenerator<SourceItem> {
  context.recognise("markdown");
  yield* markdownItems(await wholeMarkdown(text), context, notePathOf(file));
}

function notePathOf({ name, hasNamesake }: File): string[] {
  return name.split("/").slice(hasNamesake ? 0 : -1);
}

async function* chatIn(
  text: AsyncIterable<string>,
  product: string,
  file: File,
  context: ImportContext,
): AsyncGenerator<SourceItem> {
  let whole = "";
  async function* kept(): AsyncGenerator<string> {
    for await (const piece of text) {
      if (whole.length <= MARKDOWN_LENGTH) whole += piece;
      yield piece;
    }
  }
  let turns = 0;
  for await (const item of chatTextItems(kept(), product, context)) {
    turns++;
    yield item;
  }
  if (turns > 0 && whole.length <= MARKDOWN_LENGTH) yield* misreadAsNote(whole, file, context);
}

/** What 9fdb9eb made of a chat, which it read as a note. It refused one with too many lines. */
function misreadAsNote(text: string, file: File, { options }: ImportContext): SourceItem[] {
  try {
    const items = [...markdownItems(text, new ImportContext(file.name, options), notePathOf(file))];
    return items.map((item) => ({ ...item, exclusion: "misread" }));
  } catch (error) {
    if (error instanceof AnnalistError && error.code === "too_large") return [];
    throw error;
  }
}

/** JSON as it is copied from a chat: in code fences, with a few words around them. Each line keeps its number. */
async function* unfenced(text: AsyncIterable<string>, context: ImportContext): AsyncGenerator<string> {
  let inside = false;
  for (const line of (await wholeMarkdown(text)).split(/\r\n?|\n/)) {
    const isFence = /^\s*(```|~~~)/.test(line);
    if (isFence) inside = !inside;
    else if (!inside && line.trim() !== "") context.skip("a line outside the code fence");
    yield inside && !isFence ? `${line}\n` : "\n";
  }
}

async function wholeMarkdown(text: AsyncIterable<string>): Promise<string> {
  let whole = "";
  for await (const piece of text) {
    whole += piece;
    if (whole.length > MARKDOWN_LENGTH) {
      throw new AnnalistError("too_large", `Markdown is limited to ${MARKDOWN_LENGTH} characters a file`);
    }
  }
  return whole;
}
