import { crc32 } from "node:zlib";
import { clip } from "@annalist/core";
import { outerBlocksOf } from "@annalist/core/markdown";

export interface Chunk {
  /** The headings that it lies under, outermost first. */
  headings: string[];
  body: string;
}

/** About what the default embedder reads. */
const LONGEST = 1_000;
/** The usual length of the chunks of a long section. */
const USUAL = 500;
const HEADING = 120;
/** The places to split a text that is too long, the best first. */
const JOINTS = [/(?<=\n\n)/, /(?<=\n)/, /(?<=[.!?] |[。！？])/, /(?<= )/];

export function chunksOf(given: string, format: "markdown" | "text"): Chunk[] {
  const text = given.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const sections = format === "markdown" ? sectionsOf(text) : [{ headings: [], body: text }];
  return sections.flatMap(({ headings, body }, index) => {
    const bodies = gather(pieces(body.replace(/^\s*\n/, "").trimEnd())).filter((it) => it.trim() !== "");
    // A heading with nothing under it still says something.
    const bare =
      bodies.length === 0 && headings.length > 0 && (sections[index + 1]?.headings.length ?? 0) <= headings.length;
    return (bare ? [""] : bodies).map((body) => ({ headings, body: body.trimEnd() }));
  });
}

function sectionsOf(text: string): Chunk[] {
  const lines = text.split("\n");
  // The line that closes front matter would make a heading of its last field.
  const matter =
    text
      .slice(0, 20_000)
      .match(/^--- *\n[\w-]+:.*?\n--- *$/ms)
      ?.at(0) ?? "";
  const skipped = text.startsWith(matter) && matter ? matter.split("\n").length : 0;
  const blocks = outerBlocksOf(lines.map((line, index) => (index < skipped ? "" : line)).join("\n"));
  const sections: Chunk[] = [];
  let open: { depth: string; title: string }[] = [];
  let start = 0;
  const close = (end?: number): unknown =>
    sections.push({
      headings: open.map(({ title }) => title).filter(Boolean),
      body: lines.slice(start, end).join("\n"),
    });
  for (const { type, tag, map, inline } of blocks) {
    if (type !== "heading_open") continue;
    close(map[0]);
    const title = (inline?.content ?? "").replace(/\s+/g, " ");
    open = [...open.filter(({ depth }) => depth < tag), { depth: tag, title: clip(title, HEADING) }];
    start = map[title.length > HEADING ? 0 : 1];
  }
  close();
  return sections;
}

/** Splits a text, losing nothing, until each piece fits. */
function pieces(text: string, [joint, ...finer] = JOINTS): string[] {
  if (text.length <= LONGEST) return [text];
  return joint ? text.split(joint).flatMap((piece) => pieces(piece, finer)) : (text.match(/.{1,500}/gsu) ?? []);
}

/** Where a chunk ends depends on its last piece and not on all before it, so an edit leaves later chunks as they were. */
function gather(parts: string[]): string[] {
  const chunks = [""];
  for (const part of parts) {
    if ((chunks.at(-1) as string).length + part.length > LONGEST) chunks.push("");
    const chunk = chunks.pop() + part;
    chunks.push(chunk);
    if (chunk.length > USUAL / 4 && crc32(part.trim()) % USUAL < part.length) chunks.push("");
  }
  return chunks;
}
