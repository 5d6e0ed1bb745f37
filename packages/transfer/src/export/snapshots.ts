import { end, isUntrusted, millis, type Snapshot } from "@annalist/core";
import avro from "avsc";
import { stringify } from "csv-stringify/sync";
import { through } from "../bytes.ts";
import { type Exported, escapeCell, FOR_READING, fieldsOf, rowOf, SNAPSHOT } from "../table.ts";

/** The memories that an export shows, a page at a time. No page is empty. */
export interface Listing {
  spaces: (Snapshot & { space: string })[];
  model?: string;
  /** Whether it may hold memories that are not active. */
  withStatus: boolean;
  pages(): AsyncGenerator<Exported[]>;
  /** The sessions, each with its turns. Under a prefix, each one's name starts with its space's. */
  conversations(): AsyncGenerator<[string, AsyncGenerator<Exported[]>]>;
  /** What was asked in traced reads. Only an export of all that is held has any. */
  queries(): AsyncGenerator<{ space: string; recordedAt: string; query: string }[]>;
}

export type Writer = (listing: Listing) => AsyncIterable<string | Uint8Array>;

/** A JSON list with an item on each line. */
export async function* jsonList<T>(
  pages: AsyncIterable<T[]>,
  shape: (item: T) => unknown = (item) => item,
): AsyncGenerator<string> {
  let lead = "[";
  for await (const page of pages) {
    if (page.length === 0) continue;
    yield `${lead}\n${page.map((item) => JSON.stringify(shape(item))).join(",\n")}`;
    lead = ",";
  }
  yield lead === "[" ? "[]" : "\n]";
}

async function* json({ spaces, model, pages, queries }: Listing): AsyncGenerator<string> {
  yield `${JSON.stringify({ ...SNAPSHOT, spaces, model }).slice(0, -1)},"memories":`;
  yield* jsonList(pages());
  let lead = ',"queries":';
  for await (const text of jsonList(queries())) {
    if (text !== "[]") yield lead + text;
    lead = "";
  }
  yield "}\n";
}

/** The byte order mark is what tells Excel that it is UTF-8. */
async function* csv({ model, withStatus, pages }: Listing): AsyncGenerator<string> {
  const columns = fieldsOf(withStatus)
    .map(({ name }) => name)
    .filter((name) => model || !["model", "vector"].includes(name));
  const cellOf = (value: unknown): string =>
    escapeCell(typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  yield `\ufeff${stringify([columns])}`;
  for await (const page of pages()) {
    // A spreadsheet may also split a cell that is not quoted at a semicolon or a tab.
    yield stringify(
      page.map(rowOf).map((row) => columns.map((name) => cellOf(row[name]))),
      { quoted_match: /[;\t\r]|^\s|\s$/ },
    );
  }
}

function avroFile({ withStatus, pages }: Listing): AsyncIterable<Uint8Array> {
  async function* rows(): AsyncGenerator<object> {
    for await (const page of pages()) yield* page.map(rowOf);
  }
  const namespace = `annalist.v${SNAPSHOT.version}`;
  const schema = { type: "record", name: "Memory", namespace, fields: fieldsOf(withStatus) };
  const options = { codec: "deflate", writeHeader: "always" };
  return through(rows(), new avro.streams.BlockEncoder(schema as avro.Schema, options as never));
}

/** Nothing in a memory becomes markup. */
function inert(text: string): string {
  const lines = text.split(/[\n\r]/).map((line) => line.trim());
  return lines
    .filter(Boolean)
    .map((line) => line.replace(/[\\`*_[\]<>&|~#!]|^[-+=]/g, "\\$&").replace(/^(\d+)([.)])/, "$1\\$2"))
    .join("\\\n  ")
    .replace(/(?![\n\t])\p{Cc}/gu, "\ufffd");
}

function markdownLine(
  { key, speaker, role, text, validFrom, validTo, expiresAt, status, source, forgottenPassages = [] }: Exported,
  withStatus: boolean,
  at: number,
): string {
  const lapse = end(expiresAt) <= at ? "expired" : end(validTo) <= at ? "ended" : status;
  const lead = key ?? speaker ?? role;
  const notes = [
    validFrom.slice(0, 10),
    validTo && `to ${validTo.slice(0, 10)}`,
    withStatus && expiresAt && `expires ${expiresAt.slice(0, 10)}`,
    withStatus && (status === "active" ? lapse : status),
    isUntrusted({ role, source }) && "untrusted",
  ];
  const forgotten = forgottenPassages.map((passage) => `  - ${inert(passage)} *(forgotten)*\n`).join("");
  return `- ${lead === undefined ? "" : `**${inert(lead.trim())}:** `}${inert(text.trim())} *(${notes.filter(Boolean).join(", ")})*\n${forgotten}`;
}

async function* markdown({ spaces, withStatus, pages, queries }: Listing): AsyncGenerator<string> {
  const points = new Map(spaces.map(({ space, revision, at }) => [space, `As of revision ${revision}, at ${at}.`]));
  const times = new Map(spaces.map(({ space, at }) => [space, millis(at)]));
  let last: { space?: string; section?: string } = {};
  yield `${FOR_READING}\n`;
  for await (const page of pages()) {
    const lines = page.map((memory) => {
      const { space, kind, session } = memory;
      const section = kind === "episodic" && session !== undefined ? `Session ${inert(session)}` : TITLES[kind];
      const title = space === last.space ? "" : `\n# ${inert(space)}\n\n${points.get(space)}\n`;
      const heading = !title && section === last.section ? "" : `\n## ${section}\n\n`;
      last = { space, section };
      return title + heading + markdownLine(memory, withStatus, times.get(space) ?? 0);
    });
    yield lines.join("");
  }
  let heading = "\n# Traced queries\n\n";
  for await (const page of queries()) {
    for (const { space, recordedAt, query } of page) {
      yield `${heading}- ${inert(query)} *(${recordedAt.slice(0, 10)}, ${inert(space)})*\n`;
      heading = "";
    }
  }
}

const TITLES = {
  semantic: "Facts",
  episodic: "Episodes",
  procedural: "Procedures",
  knowledge: "Knowledge",
  state: "State",
};

export const SNAPSHOTS = { json, csv, avro: avroFile, markdown } satisfies Record<string, Writer>;
