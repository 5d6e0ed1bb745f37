import { readdir, stat } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { AnnalistError, type ImportRequest } from "@annalist/core";
import { chunksOf } from "../bytes.ts";
import { unwrap } from "../envelope.ts";
import { ImportContext } from "../import/import-context.ts";
import { encodingOf, headOf } from "../import/recognise.ts";
import { Report } from "../import/report.ts";
import type { TranscriptEntry } from "./format.ts";
import { entriesIn, transcriptOf } from "./read.ts";

const LIKELY = /\.jsonl?(\.gz|\.zst)?$/i;
const OTHER_FILE = "a file that is not a transcript; import it by itself if it has memories";

export interface Transcript {
  agent: string;
  path: string;
  /** Its path from the folder that was given. */
  name: string;
  entries: TranscriptEntry[];
}

export interface Transcripts {
  /** The oldest first, so that a session comes before its forks. */
  found: Transcript[];
  report: Report;
}

/** The coding agents' transcripts that a file is, or that a folder has. It reads only the start of any other file. */
export async function findTranscripts(source: string, request: ImportRequest): Promise<Transcripts> {
  const report = new Report();
  // A pipe can be read only once, and the import itself says what is wrong with a path.
  const stats = await stat(source).catch(() => undefined);
  const paths = stats?.isDirectory() ? await filesIn(source) : stats?.isFile() ? [source] : [];
  const found: (Transcript & { createdAt: number })[] = [];
  for (const path of paths) {
    const name = relative(source, path) || basename(path);
    const context = new ImportContext(name, request, report);
    const transcript = (path === source || LIKELY.test(path)) && (await transcriptAt(path, context));
    if (transcript) found.push({ ...transcript, path, name, createdAt: (await stat(path)).birthtimeMs });
    else context.skip(OTHER_FILE);
  }
  return { found: found.sort((a, b) => a.createdAt - b.createdAt), report };
}

async function transcriptAt(
  path: string,
  context: ImportContext,
): Promise<Pick<Transcript, "agent" | "entries"> | undefined> {
  const { encoding, maxExpandedMb } = context.options;
  let expanded = 0;
  const count = (bytes: number): void => {
    expanded += bytes;
    if (expanded <= maxExpandedMb * 2 ** 20) return;
    throw new AnnalistError(
      "too_large",
      `its unpacked size exceeds the limit of ${maxExpandedMb} MB (--max-expanded-mb)`,
    );
  };
  const file = await unwrap(chunksOf(path), {}, count).catch(() => undefined);
  try {
    const kind = file && transcriptOf(headOf(file, encoding));
    if (!kind) return undefined;
    const entries: TranscriptEntry[] = [];
    const content = { bytes: file.all, encoding: encodingOf(file, encoding) };
    // To date an old session today would make it the last one that was worked on.
    const changedAt = (await stat(path)).mtime.toISOString();
    for await (const entry of entriesIn(kind, content, context)) {
      entries.push({ ...entry, at: entry.at ?? entries.at(-1)?.at ?? changedAt });
    }
    return { agent: kind.format.agent, entries };
  } catch (error) {
    if (!(error instanceof AnnalistError)) throw error;
    throw new AnnalistError(error.code, `${context.name}: ${error.message}`, { cause: error });
  } finally {
    await file?.drop();
  }
}

/** It passes over links and hidden folders, as any import does. */
async function filesIn(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesIn(path));
    else if (entry.isFile()) found.push([path]);
  }
  return found.flat();
}
