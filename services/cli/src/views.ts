import { dayOf, type Output, type Preview, type Showing, withOutdatedMarks } from "@annalist/core";
import type { Memory, Written } from "@annalist/library";
import { machineZone } from "@annalist/library/internal";

// How results read without --json, where several commands share it.

export function truncation({ truncated }: { truncated: boolean }): string[] {
  return truncated ? ["there are more; raise --limit"] : [];
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

export function countMemories(amount: number): string {
  return count(amount, "memory", "memories");
}

function day(time: string): string {
  return dayOf(time, process.env.ANNALIST_TIME_ZONE?.trim() || machineZone());
}

function statementOf({ key, speaker, text, validTo, expiresAt }: Memory): string {
  const ends = [validTo && `until ${day(validTo)}`, expiresAt && `expires ${day(expiresAt)}`].filter(Boolean);
  return [key && `[${key}]`, speaker && `${speaker}:`, text, ends.length > 0 && `(${ends.join(", ")})`]
    .filter(Boolean)
    .join(" ");
}

export function memoryLine(memory: Memory): string {
  return `${memory.id}  ${day(memory.validFrom)}  ${statementOf(memory)}`;
}

/** A memory with what in it is outdated, and the ids of what holds instead. */
export function markedLine({ memory, ...showing }: Showing & { memory: Memory }): string {
  const { outdatedBy, outdatedPassages } = showing;
  const line = memoryLine({ ...memory, text: withOutdatedMarks(memory.text, showing).text });
  if (!outdatedBy) return line;
  const causes = outdatedBy.length > 0 ? ` by ${outdatedBy.join(", ")}` : "";
  return `${line}  (${outdatedPassages ? "partly " : ""}outdated${causes})`;
}

export function writtenLines({ outcome, id, version, revision, state, redacted }: Written): string[] {
  const what = outcome === "superseded" ? `created ${id} in place of an earlier memory` : `${outcome} ${id}`;
  const notCurrent = state ? [`it is not current: its state is ${state}`] : [];
  return [`${what} (version ${version}, revision ${revision})`, ...notCurrent, ...redactedLines(redacted)];
}

/** What else a `forget`, a `reinstate` or an erasure changed, or in a dry run would. */
export function reachLines(result: Partial<Record<"forgotten" | "shortened" | "reinstated", string[]>>): string[] {
  return (["forgotten", "shortened", "reinstated"] as const).flatMap((way) =>
    result[way] ? `  ${way} with it: ${result[way].join(" ")}` : [],
  );
}

export function previewLines({ memories, passages = [] }: Preview): string[] {
  return [
    ...memories.map(({ id, kind, text }) => `  ${id}  ${kind}  ${text}`),
    ...passages.map(({ turn, text, erased }) => `  ${turn}  a passage to ${erased ? "erase" : "forget"}  ${text}`),
  ];
}

export function redactedLines(kinds: string[] | undefined): string[] {
  return kinds ? [`redacted: ${kinds.join(", ")}`] : [];
}

export function by(actor: string | undefined): string | undefined {
  return actor && `by ${actor}`;
}

export function attribution(actor: string | undefined, reason: string | undefined): string {
  const parts = [by(actor), reason].filter(Boolean);
  return parts.length > 0 ? `  -- ${parts.join(": ")}` : "";
}

export function editLine(after: Memory, before?: Memory): string {
  return before ? `${memoryLine(after)}  <-  ${statementOf(before)}` : memoryLine(after);
}

export function diffLines({
  added,
  removed,
  changed,
  corrected = [],
  hidden = [],
  states = {},
}: Pick<Output<"diff">, "added" | "removed" | "changed" | "corrected" | "hidden" | "states">): string[] {
  return [
    ...corrected.map(({ before, after }) => `~ ${editLine(after, before)}`),
    ...removed.map((memory) => `- ${memoryLine(memory)}`),
    ...changed.map(({ before, after }) => `~ ${editLine(after, before)}`),
    ...added.map((memory) => `+ ${memoryLine(memory)}`),
    ...hidden.map(({ before, after }) => `  ${editLine(after, before)}  (${states[after.id]})`),
  ];
}
