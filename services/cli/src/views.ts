import { effectsOf, erasedCount } from "@annalist/core";
import type { Change, Memory, MemoryEvent, Status, Verification, Written } from "@annalist/library";
import { table } from "./terminal.ts";

// How results read without --json.

export const TRUNCATED = "there are more; raise --limit";

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`;
}

/** The calendar day as its writer gave it, whatever zone this machine is in. */
function day(time: string): string {
  return time.slice(0, 10);
}

export function saying({ key, speaker, text, validTo, expiresAt }: Memory): string {
  const ends = [validTo && `until ${day(validTo)}`, expiresAt && `expires ${day(expiresAt)}`].filter(Boolean);
  return [key && `[${key}]`, speaker && `${speaker}:`, text, ends.length > 0 && `(${ends.join(", ")})`]
    .filter(Boolean)
    .join(" ");
}

export function memoryLine(memory: Memory): string {
  return `${memory.id}  ${day(memory.validFrom)}  ${saying(memory)}`;
}

export function memoryFields(memory: Memory): string[] {
  return table(
    Object.entries(memory).map(([field, value]) => [field, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

export function writtenLines({ outcome, id, version, revision, redacted }: Written): string[] {
  const what = outcome === "superseded" ? `created ${id} in place of an earlier memory` : `${outcome} ${id}`;
  return [`${what} (version ${version}, revision ${revision})`, ...redactedLines(redacted)];
}

export function redactedLines(kinds: string[] | undefined): string[] {
  return kinds ? [`redacted: ${kinds.join(", ")}`] : [];
}

function attribution(actor: string | undefined, reason: string | undefined): string {
  const parts = [actor && `by ${actor}`, reason].filter(Boolean);
  return parts.length > 0 ? `  -- ${parts.join(": ")}` : "";
}

export function changeLines(changes: Change[]): string[] {
  if (changes.length === 0) return ["No history."];
  return table(
    changes.map(({ revision, recordedAt, type, actor, reason, memory }) => [
      `r${revision}`,
      recordedAt,
      type,
      (memory ? memoryLine(memory) : "") + attribution(actor, reason),
    ]),
  );
}

function subjectOf(event: MemoryEvent): string {
  const { erased, audited } = effectsOf(event);
  return erased === "all"
    ? count(erasedCount(event), "memory", "memories")
    : (erased ?? audited ?? [event.id]).join(" ");
}

export function eventLine(event: MemoryEvent): string {
  const { revision, recordedAt, type, actor, payload } = event;
  const text = payload ? (payload.content?.text ?? payload.trace?.query ?? "") : "(erased)";
  return (
    `r${revision}  ${recordedAt}  ${type.padEnd(10)}  ${subjectOf(event)}  ${text}`.trimEnd() +
    attribution(actor, payload?.reason)
  );
}

export function statusLines({ embedder, spaces }: Status): string[] {
  const rows = spaces.map(({ space, revision, memories, search, embeddings }) => [
    space,
    revision,
    memories.lag,
    search.lag,
    embeddings.lag,
  ]);
  return [
    `Embedder: ${embedder}`,
    ...table([["SPACE", "REVISION", "MEMORIES LAG", "SEARCH LAG", "EMBEDDINGS LAG"], ...rows]),
  ];
}

export function verificationLines(spaces: Verification[]): string[] {
  if (spaces.length === 0) return ["No events to verify."];
  return table(
    spaces.map(({ space, revision, head, withheld, problem }) => {
      if (problem) return ["FAILED", space, problem.message];
      const gone =
        withheld > 0 ? `; ${count(withheld, "memory", "memories")} erased with no erasure in this chain` : "";
      return ["ok", space, `to revision ${revision}, head ${head}${gone}`];
    }),
  );
}
