import { stemsOf } from "./terms.ts";

/** It is slow to make, and only summaries need it. */
let sentences: Intl.Segmenter | undefined;
/** The longest line of an excerpt. */
const LINE = 200;
/** Segmenting is slow on long texts, and a summary could keep little of one anyway. */
const READ = 4_000;

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** A text that is too long keeps its start and its end, where the point of a message mostly is. */
export function withoutMiddle(text: string, length: number): string {
  const half = Math.floor(length / 2);
  return (text.length > length ? `${text.slice(0, half - 1)}\n${text.slice(-half)}` : text).toWellFormed();
}

/** A turn as lines that can each stand alone. */
export function linesOf(text: string, speaker: string | undefined): string[] {
  sentences ??= new Intl.Segmenter("und", { granularity: "sentence" });
  return [...sentences.segment(text.slice(0, READ).toWellFormed())]
    .map(({ segment }) => segment.replace(/\s+/g, " ").trim())
    .filter(Boolean)
    .map((sentence) => clip(speaker === undefined ? sentence : `${speaker}: ${sentence}`, LINE));
}

/**
 * Picks the lines that say the most within a length, in their order. The groups take turns, so each has its say however
 * much it stands for. A line's worth is in its words that no picked line has: rare ones, names and numbers most of all.
 */
export function excerpt(groups: string[][], length: number): string[] {
  const lines = groups.flatMap((group, turn) => group.map((text) => ({ text, turn, terms: stemsOf(text) })));
  const worth = new Map<string, number>();
  for (const term of lines.flatMap(({ terms }) => terms)) worth.set(term, (worth.get(term) ?? 0) + 1);
  for (const [term, count] of worth) worth.set(term, Math.log(1 + lines.length / count));
  for (const { text } of lines) {
    for (const term of stemsOf(detailsOf(text).join(" "))) worth.set(term, 1.5 * Math.log(1 + lines.length));
  }
  const scoreOf = ({ text, terms }: (typeof lines)[number]): number =>
    (terms.reduce((sum, term) => sum + (worth.get(term) ?? 0), 0) * (text.endsWith("?") ? 0.5 : 1)) /
    Math.sqrt(text.length);

  const picked = new Set<(typeof lines)[number]>();
  for (let [left, idle, turn] = [length + 1, 0, 0]; idle < groups.length; turn = (turn + 1) % groups.length) {
    let best: (typeof lines)[number] | undefined;
    let most = picked.size > 0 ? 0 : -1;
    for (const line of lines) {
      if (line.turn === turn && line.text.length < left && scoreOf(line) > most) [best, most] = [line, scoreOf(line)];
    }
    idle = best ? 0 : idle + 1;
    if (!best) continue;
    picked.add(best);
    left -= best.text.length + 1;
    for (const term of best.terms) worth.delete(term);
  }
  return lines.filter((line) => picked.has(line)).map(({ text }) => text);
}

/** A text's numbers, and its capitalised words but for those that start a sentence. */
export function detailsOf(text: string): string[] {
  return (
    text.match(/\p{N}+(?:[.,:]\p{N}+)*|(?<=[^\s.!?:] )\p{Lu}[\p{L}\p{M}+#]*/gu)?.filter((word) => word !== "I") ?? []
  );
}
