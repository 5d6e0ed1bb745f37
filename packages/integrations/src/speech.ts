import { limits, type Space } from "@annalist/core";
import type { PromptOptions } from "./options.ts";

/** Stands for a message that holds no words, since a memory must have some. */
export const NO_TEXT = "(no text)";

/** The words in a message's content, which every framework gives as text or as a list of typed parts. */
export function spoken(content: string | readonly { type: string; text?: unknown }[]): string {
  if (typeof content === "string") return content;
  return content.flatMap(({ type, text }) => (type === "text" && text ? [text] : [])).join("\n");
}

/** A text in pieces that Annalist accepts: not too long, valid Unicode, and not blank. */
export function pieces(text: string): string[] {
  const whole = text.toWellFormed();
  const cut: string[] = [];
  for (let from = 0; from < whole.length; ) {
    const piece = whole.slice(from, from + limits.textLength).replace(/[\ud800-\udbff]$/, "");
    if (piece.trim() !== "") cut.push(piece);
    from += piece.length;
  }
  return cut;
}

/** A prompt as a query that Annalist accepts, or "" if it is blank. One that is too long keeps its start and its end. */
export function queryOf(prompt: string): string {
  const text = prompt.trim();
  const half = limits.queryLength / 2;
  return (text.length > limits.queryLength ? `${text.slice(0, half - 1)}\n${text.slice(-half)}` : text).toWellFormed();
}

/** The fenced memories for a prompt, or "" if there are none. With no words to go by, it recalls nothing. */
export async function contextFor(space: Space, question: string, options: PromptOptions): Promise<string> {
  const { session, maxTokens } = options;
  const query = queryOf(question);
  return (await space.context(query || "?", { session, maxTokens, mode: query ? "hybrid" : "keyword" })).text;
}
