import { once } from "node:events";

/** Characters that a terminal would obey, or that reorder the text around them. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes text inert and keeps it on one line. The escapes are JSON's, so JSON stays JSON. */
export function inert(text: string): string {
  return text.replace(UNSAFE, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Everything the commands show goes through here. It waits for a slow reader. */
export async function print(...lines: string[]): Promise<void> {
  if (!process.stdout.write(lines.map((line) => `${inert(line)}\n`).join(""))) await once(process.stdout, "drain");
}

export function note(message: string): void {
  process.stderr.write(`annalist: ${inert(message)}\n`);
}

/** Aligns every column but the last, which is free text. */
export function table(rows: (string | number | undefined)[][]): string[] {
  const widths: number[] = [];
  const cells = rows.map((row) => row.map((cell = "") => String(cell)));
  for (const row of cells) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, i) => (i < row.length - 1 ? cell.padEnd(widths[i] ?? 0) : cell))
      .join("  ")
      .trimEnd(),
  );
}
