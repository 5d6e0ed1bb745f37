import { dayOf, effectsOf, erasedCount, type Output, type StoreOutput } from "@annalist/core";
import type { Memory, MemoryEvent, Status, Verifications, Written } from "@annalist/library";
import { machineZone } from "@annalist/library/internal";
import { table } from "./terminal.ts";

// How results read without --json.

export const TRUNCATED = "there are more; raise --limit";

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

export function memoryLineWithStatus(memory: Memory): string {
  return `${memory.status.padEnd(10)}  ${memoryLine(memory)}`;
}

export function memoryFields(memory: Memory): string[] {
  return table(
    Object.entries(memory).map(([field, value]) => [field, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

export function writtenLines({ outcome, id, version, revision, state, redacted }: Written): string[] {
  const what = outcome === "superseded" ? `created ${id} in place of an earlier memory` : `${outcome} ${id}`;
  const notCurrent = state ? [`it is not current: its state is ${state}`] : [];
  return [`${what} (version ${version}, revision ${revision})`, ...notCurrent, ...redactedLines(redacted)];
}

export function observedLines({ results, skipped, extracted }: Output<"observe">): string[] {
  return [
    ...results.flatMap(writtenLines),
    ...(skipped > 0 ? [`passed over ${count(skipped, "message")} with nothing to keep`] : []),
    ...(extracted ? extractionLines(extracted) : []),
  ];
}

export function extractionLines({ turns, added, changes, declined }: Output<"extract">): string[] {
  return [
    `read ${count(turns, "turn")} and kept ${countMemories(added.length)}`,
    ...changes.map(({ type, memory }) => `${type}: ${memoryLine(memory)}`),
    ...declined.map(({ text, why }) => `declined: ${text} (${why})`),
  ];
}

export function redactedLines(kinds: string[] | undefined): string[] {
  return kinds ? [`redacted: ${kinds.join(", ")}`] : [];
}

function attribution(actor: string | undefined, reason: string | undefined): string {
  const parts = [actor && `by ${actor}`, reason].filter(Boolean);
  return parts.length > 0 ? `  -- ${parts.join(": ")}` : "";
}

function editLine(after: Memory, before?: Memory): string {
  return before ? `${memoryLine(after)}  <-  ${statementOf(before)}` : memoryLine(after);
}

export function inspectionLines({ memories }: Output<"inspect">): string[] {
  return table(
    memories.map(({ id, state, memory, remembered }) => [
      state,
      memory ? memoryLine(memory) : id,
      remembered ? `remembered ${remembered.recordedAt}${attribution(remembered.actor, remembered.reason)}` : "",
    ]),
  );
}

export function conversationLines({ turns }: Output<"conversation">): string[] {
  const marked = (line: string, state: string): string => (state === "current" ? line : `${line}  (${state})`);
  return turns.flatMap(({ memory, state, outdatedBy, facts }) => [
    marked(memoryLine(memory), state === "current" && outdatedBy ? "outdated" : state),
    ...facts.map((fact) => marked(`  fact ${memoryLine(fact.memory)}`, fact.state)),
  ]);
}

export function changeLines({ changes }: Output<"history">): string[] {
  return table(
    changes.map(({ revision, recordedAt, type, actor, reason, memory, before }) => [
      `r${revision}`,
      recordedAt,
      type,
      (memory ? editLine(memory, before) : "") + attribution(actor, reason),
    ]),
  );
}

export function diffLines({ added, removed, changed, hidden = [], states = {} }: Output<"diff">): string[] {
  return [
    ...removed.map((memory) => `- ${memoryLine(memory)}`),
    ...changed.map(({ before, after }) => `~ ${editLine(after, before)}`),
    ...added.map((memory) => `+ ${memoryLine(memory)}`),
    ...hidden.map(({ before, after }) => `  ${editLine(after, before)}  (${states[after.id]})`),
  ];
}

export function periodLines({ periods }: Output<"activity">): string[] {
  return table(periods.map(({ from, to, events }) => [`${from} to ${to}`, count(events, "event")]));
}

export function sessionLines({ sessions }: Output<"sessions">): string[] {
  return table(sessions.map((it) => [it.session, count(it.turns, "turn"), `${it.firstAt} to ${it.lastAt}`]));
}

export function spaceLines({ spaces }: StoreOutput<"spaces">): string[] {
  return table(spaces.map(({ space, revision }) => [space, count(revision, "event")]));
}

function subjectOf(event: MemoryEvent): string {
  const { erased, audited } = effectsOf(event);
  return erased === "all" ? countMemories(erasedCount(event)) : (erased ?? audited ?? [event.id]).join(" ");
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
  const header = ["SPACE", "REVISION", "MEMORIES LAG", "SEARCH LAG", "EMBEDDINGS LAG"];
  const rows = spaces.map((it) => [it.space, it.revision, it.memories.lag, it.search.lag, it.embeddings.lag]);
  return [`Embedder: ${embedder}`, ...table([header, ...rows])];
}

export function verificationLines({ spaces }: Verifications): string[] {
  return table(
    spaces.map(({ space, revision, head, withheld, problem }) => {
      if (problem) return ["FAILED", space, problem.message];
      const gone = withheld > 0 ? `; ${countMemories(withheld)} erased with no erasure in this chain` : "";
      return ["ok", space, `to revision ${revision}, head ${head}${gone}`];
    }),
  );
}
