import { type Passage, withEllipses } from "./passages.ts";
import { mergeRanges, overlaps, type TextRange } from "./quotes.ts";

/** Words that are no longer true, with the ids of the memories that hold instead. */
export interface OutdatedRange extends TextRange {
  by: string[];
}

/** Which parts of a memory a line shows, and which of them are no longer true. */
export interface Showing {
  /** A long text's passage that matched. */
  passage?: Passage;
  /** What a turn has for the profile. */
  sentences?: TextRange[];
  /** The ids of the memories that hold instead. */
  outdatedBy?: string[];
  outdatedPassages?: TextRange[];
  /** Where each change lies, even in a memory that is marked as a whole. */
  changes?: OutdatedRange[];
}

/** The ids of what holds instead of some parts of a memory. It is absent if nothing in them has changed. */
export function causesIn(parts: TextRange[], changes: OutdatedRange[] = []): string[] | undefined {
  const own = changes.filter((change) => parts.some((part) => overlaps(change, part)));
  return own.length > 0 ? [...new Set(own.flatMap(({ by }) => by))] : undefined;
}

/** A mark can stand inside a line, so no text may have one of its own. This moves no offset. */
export function withoutMarks(text: string): string {
  return text.replace(/[[［](?=\P{L}{0,8}OUTDATED)/giu, "(");
}

/** An outdated passage is marked in its place, unless it is all that is shown. `causes` are those of what is shown. */
export function withOutdatedMarks(
  said: string,
  showing: Showing,
  markOf: (causes?: string[]) => string = () => "OUTDATED",
): { text: string; isOutdated: boolean; causes?: string[] } {
  const { passage, sentences, outdatedBy, outdatedPassages, changes = [] } = showing;
  const whole = withoutMarks(said);
  const parts = sentences ?? [passage ?? { start: 0, end: whole.length }];
  const outdated = outdatedPassages ?? (passage ? mergeRanges(whole, changes) : []);
  const isAll =
    !outdated[0] || parts.every((part) => outdated.some(({ start, end }) => start <= part.start && part.end <= end));
  const texts = parts.map(({ start, end }) =>
    (isAll ? [] : outdated.filter((it) => overlaps(it, { start, end }))).reduceRight(
      (text, it) => {
        const [from, to] = [Math.max(it.start - start, 0), it.end - start];
        const mark = markOf(causesIn([{ start: start + from, end: Math.min(it.end, end) }], changes));
        return `${text.slice(0, from)}[${mark}: ${text.slice(from, to)}]${text.slice(to)}`;
      },
      whole.slice(start, end),
    ),
  );
  const text = texts.join(" ");
  return {
    text: passage ? withEllipses({ ...passage, text }, whole) : text,
    isOutdated: isAll && outdatedBy !== undefined,
    causes: causesIn(parts, changes),
  };
}
