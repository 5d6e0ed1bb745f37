import { AnnalistError, tryJson, typedIn } from "@annalist/core";
import { yieldIfDue } from "@annalist/engine";
import { z } from "zod";
import type { Bytes } from "../bytes.ts";
import type { ImportContext } from "../import/import-context.ts";
import type { SourceItem } from "../import/source-item.ts";
import { readLines } from "../lines.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import type { TranscriptEntry, TranscriptFormat } from "./format.ts";
import { gemini } from "./gemini.ts";

const FORMATS = [claudeCode, codex, gemini, cursor];
/** A line may hold pictures. */
export const RECORD_LENGTH = 200_000_000;
/** How many of a file's first lines are looked at to tell its format. */
const SIGN_LINES = 50;
/** The fields with which an object starts, as far as they are short and have no others within them. */
const FIRST_FIELDS = /^\s*\{(?:\s*"\w+"\s*:\s*(?:"[^"\\]{0,500}"|[\w.]+)\s*,){1,30}/;

/** A file that a coding agent wrote. */
export interface TranscriptFile {
  format: TranscriptFormat;
  /** Whether it is one value that is spread over its lines, and not a record on each. */
  isSpread: boolean;
}

/** The kind of transcript that starts with this text, if any does. */
export function transcriptOf(head: string): TranscriptFile | undefined {
  const lines = head.trimStart().split("\n", SIGN_LINES);
  if (!lines[0]?.startsWith("{")) return undefined;
  const isSpread = lines[0].trim() === "{";
  const startOf = (text: string): unknown => tryJson(text) ?? tryJson(`${FIRST_FIELDS.exec(text)?.[0].slice(0, -1)}}`);
  const records = (isSpread ? [head] : lines).map(startOf);
  const format = FORMATS.find(({ sign }) => records.some((record) => z.validate(sign, record)));
  return format && (!isSpread || format === gemini) ? { format, isSpread } : undefined;
}

/** For a record that is being read as any other JSON, which would keep tools' output and miss the turns. */
export function refuseTranscriptRecord(record: unknown, place: string): void {
  const format = FORMATS.find(({ sign }) => z.validate(sign, record));
  if (!format) return;
  const why = `is from a transcript of ${format.agent} that has been saved in another form`;
  throw new AnnalistError("invalid", `${place}: ${why}; import the file as the agent wrote it`);
}

/** A transcript's prompts, final answers and edits, in order. */
export async function* entriesIn(
  { format, isSpread }: TranscriptFile,
  { bytes, encoding }: { bytes: Bytes; encoding: string },
  context: ImportContext,
): AsyncGenerator<TranscriptEntry> {
  context.recognise(format.agent);
  const lines = readLines(bytes, RECORD_LENGTH, encoding);
  let answer: TranscriptEntry | undefined;
  for await (const step of format.steps(isSpread ? whole(lines) : recordsIn(lines, context), (why) =>
    context.skip(why),
  )) {
    if (step.type === "work") context.skip("a tool's call or result");
    if (step.type === "prompt" && answer) yield answer;
    if (step.type === "prompt" || step.type === "edit") yield step;
    if (step.type !== "edit") answer = step.type === "answer" ? step : undefined;
  }
  if (answer) yield answer;
}

/** A transcript as any other chat, for a caller that has named the space. */
export async function* transcriptItems(
  entries: AsyncIterable<TranscriptEntry>,
  context: ImportContext,
): AsyncGenerator<SourceItem> {
  for await (const entry of entries) {
    if (entry.type === "edit") continue;
    const { type, text, sessionId, at } = entry;
    const said = type === "prompt" ? { role: "user", text: typedIn(text) } : { role: "assistant", text };
    yield* context.turn({
      ...said,
      text: said.text.trim(),
      session: sessionId && `${context.format}:${sessionId}`,
      at,
    });
  }
}

type Lines = ReturnType<typeof readLines>;

/** An agent that is still writing leaves half a line at the end, and one that was killed may go on after it. */
async function* recordsIn(lines: Lines, context: ImportContext): AsyncGenerator<unknown> {
  for await (const { number, text } of lines) {
    await yieldIfDue();
    context.place = `line ${number}`;
    const record = tryJson(text);
    if (record === undefined) context.skip("a line that is half written, or is not JSON");
    else yield record;
  }
  context.place = "";
}

async function* whole(lines: Lines): AsyncGenerator<unknown> {
  let json = "";
  for await (const { text } of lines) {
    json += text;
    if (json.length > RECORD_LENGTH) {
      throw new AnnalistError("too_large", `it is longer than the limit of ${RECORD_LENGTH} characters`);
    }
  }
  const record = tryJson(json);
  if (record === undefined) throw new AnnalistError("corrupt", "the JSON is cut off or damaged");
  yield record;
}
