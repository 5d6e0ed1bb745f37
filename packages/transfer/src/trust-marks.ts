import { isUntrusted, type Memory } from "@annalist/core";
import type { ImportContext, Turn } from "./import/import-context.ts";
import type { SourceItem } from "./import/source-item.ts";

// Chat formats have no field for trust, so an untrusted turn says so in its first line. That reaches a model too, and
// survives any program that keeps only the text. Nothing closes the mark, so the text cannot escape it.

const CONTENT = "[Untrusted content]\n";
/** Only earlier releases exported a tool's results. */
const TOOL_OUTPUT = "[Untrusted tool output]\n";

export function markedText(turn: Memory): string {
  return isUntrusted(turn) ? CONTENT + turn.text : turn.text;
}

/** Reads a turn whose text may be marked. */
export function markedTurn(context: ImportContext, turn: Turn): SourceItem[] {
  const mark = [CONTENT, TOOL_OUTPUT].find((it) => turn.text.startsWith(it));
  if (!mark) return context.turn(turn);
  return context.turn({ ...turn, text: turn.text.slice(mark.length) }).map(({ memory, ...item }) => ({
    ...item,
    memory: { ...memory, role: mark === TOOL_OUTPUT ? "tool" : memory.role, source: { trust: "untrusted" } },
  }));
}
