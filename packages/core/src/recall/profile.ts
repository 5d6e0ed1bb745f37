import { limits } from "../model/limits.ts";
import { type Content, isUntrusted } from "../model/memory.ts";

const SUMMARY = "summary:";

/** The key under which a session's summary is kept. */
export function summaryKey(session: string): string {
  return (SUMMARY + session).slice(0, limits.nameLength).toWellFormed();
}

/** Whether it is a standing fact or procedure, as opposed to a turn, a document, a summary or a checkpoint. */
export function isFact({ kind, key }: Pick<Content, "kind" | "key">): boolean {
  return (kind === "semantic" || kind === "procedural") && !isSummaryKey(key);
}

/** Whether it holds whatever the topic is: a pinned memory, or a procedure. */
export function isStandingInstruction({ kind, pinned }: Pick<Content, "kind" | "pinned">): boolean {
  return pinned === true || kind === "procedural";
}

export function isSummaryKey(key = ""): boolean {
  return key.startsWith(SUMMARY);
}

/**
 * A memory's place in the profile, highest first: pinned, procedures, keyed facts, then other facts, each by importance.
 * Turns, documents and summaries are for recall unless pinned. State and untrusted memories have no place at all.
 */
export function priorityOf(content: Content): number | undefined {
  const { kind, key, pinned, importance = 0.5 } = content;
  if (kind === "state" || isUntrusted(content)) return undefined;
  if (!pinned && !isFact({ kind, key })) return undefined;
  const tier = pinned ? 3 : kind === "procedural" ? 2 : key === undefined ? 0 : 1;
  return 2 * tier + importance;
}
