import { limits } from "@annalist/core";
import { parse } from "csv-parse";
import { parse as parseText } from "csv-parse/sync";
import { through } from "../bytes.ts";
import { damaged, guarded } from "../envelope.ts";
import { unescapeCell } from "../table.ts";
import { avroRecords } from "./avro.ts";
import { Chat } from "./chat/chat.ts";
import { namesMessages } from "./chat/fields.ts";
import type { File } from "./files.ts";
import type { ImportContext } from "./import-context.ts";
import { fitOf, isSnapshotRow, namesText, Rows } from "./rows.ts";
import type { SourceItem } from "./source-item.ts";

/** How far down a title and notes may push the header. */
const PREAMBLE = 30;
/** More empty cells than a spreadsheet can pad a row with. */
const SPARE_CELLS = 100_000;

interface Header {
  line: number;
  /** How many lines above it have anything in them. */
  above: number;
  delimiter: string;
  columns: string[];
  /** Whether its lines end as on Windows. Those within a cell were then changed along with them. */
  crlf: boolean;
}

/**
 * The line that best names a column of text. Prose can have a line such as "Notes:", so below the first line, or with
 * prose's own punctuation, it takes two known names, unless the file is called CSV.
 */
export function headerIn(head: string, named: boolean): Header | undefined {
  const lines = head.split(/\r\n?|\n/, PREAMBLE);
  const found = lines.flatMap((text, line) =>
    [",", ";", "\t", "|"].flatMap((delimiter) => {
      const [columns = []] = parseText(text, { delimiter, relax_quotes: true, skip_records_with_error: true });
      const isChat = namesMessages(columns);
      const fit = fitOf(columns) + Number(isChat);
      const above = lines.slice(0, line).filter((it) => /[^\s,;]/.test(it)).length;
      const plainly = (named ? above < 3 || columns.length > 1 : above === 0) && !/[:#*]|, \w+ \w+ /.test(text);
      const crlf = head.match(/\r\n?|\n/)?.[0] !== "\n";
      return (isChat || namesText(columns)) && (fit > 1 || plainly)
        ? { line, above, delimiter, columns, fit, crlf }
        : [];
    }),
  );
  return found.sort((a, b) => b.fit - a.fit || a.line - b.line || b.columns.length - a.columns.length)[0];
}

export async function* csvItems(
  text: AsyncIterable<string>,
  { line, above, delimiter, columns, crlf }: Header,
  context: ImportContext,
): AsyncGenerator<SourceItem> {
  const rows = new Rows(context);
  const chat = new Chat(context, "csv");
  const own = isSnapshotRow(columns);
  context.recognise(own ? "annalist-snapshot" : "csv");
  const names = columns.map((name, index) => name.trim() || `column ${index + 1}`);
  const parser = parse({
    // In one column, a comma is part of the text.
    delimiter: columns.length === 1 ? "\x1f" : delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_quotes: true,
    relax_column_count: true,
    // Empty cells do not count towards a row's size. Past this many the rest is one cell, which does.
    ignore_last_delimiters: columns.length + SPARE_CELLS,
    max_record_size: 8 * limits.commandBytes,
  });
  context.skip("a line above the header", above);
  let number = line + 1;
  const cellOf = (cell: string): string => {
    const text = unescapeCell(crlf ? cell.replace(/\r\n?/g, "\n") : cell);
    return own ? text : text.trim();
  };
  for await (const cells of guarded(through<string[]>(after(line + 1, text), parser), "CSV")) {
    context.place = `row ${++number}`;
    const filled = cells.findLastIndex((cell) => cell.trim() !== "") + 1;
    if (filled === 0 || cells.every((cell, index) => cell === columns[index])) continue;
    if (filled === 1 && cells[0]?.trim() === "```") continue;
    if (!own && cells.some((cell) => cell.startsWith('"') && cell.includes("\n"))) {
      context.hasRefusals = true;
      context.warn(`A quote in ${context.place} may not have been closed, so one text may include the rows after it.`);
    }
    if (own && cells.length < columns.length) throw damaged("CSV", new Error(`${context.place} is not whole`));
    if (filled > columns.length) {
      context.refuse("a row with more cells than the header; put quotes around a text that has the separator in it");
    } else {
      const row = names
        .slice(0, cells.length)
        .map((name, index): [string, string] => [name, cellOf(cells[index] ?? "")]);
      const asRow = (): Iterable<SourceItem> => rows.add(row, true);
      yield* (!own && chat.read(Object.fromEntries(row), {}, asRow)) || asRow();
    }
  }
  yield* chat.end();
  rows.end();
}

/** The text after its first lines, which need not be CSV. The first piece is long enough to hold them. */
async function* after(lines: number, text: AsyncIterable<string>): AsyncGenerator<string> {
  let skipping: RegExp | undefined = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n?|\\n|$)){${lines}}`);
  for await (const piece of text) {
    yield skipping ? piece.replace(skipping, "") : piece;
    skipping = undefined;
  }
}

export async function* avroItems(file: File, context: ImportContext): AsyncGenerator<SourceItem> {
  context.recognise("annalist-snapshot");
  const rows = new Rows(context);
  let number = 0;
  for await (const record of guarded(avroRecords(file), "Avro")) {
    context.place = `record ${++number}`;
    yield* rows.add(record, true);
  }
  rows.end();
}
