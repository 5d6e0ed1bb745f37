// An embedder reads only the start of a long text, and one vector blurs its topics, so a text is embedded in passages.
// An index knows a passage by its number alone. Splitting differently needs a new version of the search projection.

/** A part of a text. The offsets count UTF-16 code units. */
export interface Passage {
  start: number;
  end: number;
  text: string;
}

/** The longest passage, in bytes of UTF-8. Bytes follow a model's tokens across scripts better than characters do. */
const PASSAGE_BYTES = 640;
/** A text that would have more passages than this has longer ones. An index can hold only so many vectors for one text. */
const MAX_PASSAGES = 250;
/** Where a passage may end, the best first: after a paragraph, a line, a sentence or a word. */
const BOUNDARIES = [/\n\s*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /\s/g];

const encoder = new TextEncoder();

/** Splits a text into passages that add up to it. A short text is one passage. */
export function passagesOf(text: string): Passage[] {
  if (text.length <= PASSAGE_BYTES / 3) return [{ start: 0, end: text.length, text }];
  // Passages are on average at least half as long as the longest.
  const room = new Uint8Array(Math.max(PASSAGE_BYTES, Math.ceil((2 * encoder.encode(text).length) / MAX_PASSAGES)));
  const passages: Passage[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + lengthOfFirst(text.slice(start), room);
    passages.push({ start, end, text: text.slice(start, end) });
    start = end;
  }
  return passages;
}

/** The first passage ends at the best boundary that fills half of the room, and that leaves as much for the next. */
function lengthOfFirst(text: string, room: Uint8Array): number {
  const fitting = encoder.encodeInto(text, room).read;
  if (fitting === text.length) return fitting;
  const shortest = encoder.encodeInto(text, room.subarray(room.length / 2)).read;
  const longest = Math.max(shortest, Math.min(fitting, text.length - shortest));
  for (const boundary of BOUNDARIES) {
    const last = [...text.slice(shortest, longest).matchAll(boundary)].at(-1);
    if (last) return shortest + last.index + last[0].length;
  }
  return text.slice(0, longest).isWellFormed() ? longest : longest - 1;
}

/** A passage as it is shown in place of the whole text. */
export function withEllipses({ start, end, text }: Passage, whole: string): string {
  return (start > 0 ? "…" : "") + text.trim() + (end < whole.length ? "…" : "");
}
