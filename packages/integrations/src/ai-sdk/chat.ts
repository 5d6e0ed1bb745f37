import { type ChatMessageInput, NO_TEXT, wordsIn } from "@annalist/core";

interface Message {
  role: string;
  content: string | readonly { type: string }[];
}

/** Enough for `observe` to find the place in the session. */
const QUESTIONS = 3;

/**
 * The end of a call's chat, for `observe`. All that the assistant says between two questions is one answer, and the last
 * is blank until it is whole. A tool's result is not stored, and only tells that the answer rests on one.
 */
export function chatOf(messages: Message[], isWhole: boolean): ChatMessageInput[] {
  const starts = messages.flatMap(({ role }, at) => (role === "user" && messages[at - 1]?.role !== "user" ? at : []));
  return starts.slice(-QUESTIONS).flatMap((start, index, kept) => {
    const exchange = messages.slice(start, kept[index + 1]);
    const wordsOf = (role: string): string[] => exchange.flatMap((it) => (it.role === role ? wordsIn(it.content) : []));
    const usedTool = exchange.some(
      ({ content }) => typeof content !== "string" && content.some(({ type }) => type === "tool-result"),
    );
    const answer = isWhole || index < kept.length - 1 ? wordsOf("assistant").filter(Boolean).join("\n") : "";
    return [
      ...wordsOf("user").map((words) => ({ role: "user", content: words.trim() ? words : NO_TEXT })),
      ...(usedTool ? [{ role: "tool", content: "" }] : []),
      { role: "assistant", content: answer },
    ];
  });
}
