import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { AnnalistError, type ClearEvent, type MemoryEvent, millis } from "@annalist/core";
import { type ChainPosition, type EventLog, ORIGIN, type SealedEvent } from "../ports/index.ts";
import { digestOf } from "./hashes.ts";

const PAGE = 500;

/** A link, and what is known of the event there. */
export type Predecessor = ChainPosition & Partial<Pick<ClearEvent, "recordedAt" | "commit">>;

/** Says what is wrong with an event, if it is not the true successor of `previous` in `space`. */
export function flawOf(space: string, previous: Predecessor, event: ClearEvent): string | undefined {
  const { hash, ...hashed } = event;
  if (event.revision !== previous.revision + 1) {
    return `is missing or out of order: event ${event.revision} is in its place`;
  }
  if (digestOf(hashed) !== hash) return "was changed: it does not match its hash";
  if (event.previous !== previous.hash) return "does not follow from the event before it: one of the two was replaced";
  if (event.space !== space) return "belongs to another space";
  if (previous.recordedAt && millis(event.recordedAt) < millis(previous.recordedAt)) return "goes back in time";
  const continues = previous.commit !== undefined && previous.commit > previous.revision;
  const whole = continues
    ? event.commit === previous.commit && event.recordedAt === previous.recordedAt
    : event.commit >= event.revision;
  return whole ? undefined : "breaks its commit";
}

export function payloadFlawOf({ payload, digest }: MemoryEvent): string | undefined {
  return payload === null || digestOf(payload) === digest
    ? undefined
    : "was changed: its content does not match its digest";
}

export function damaged(space: string, revision: number, flaw: string): AnnalistError {
  return new AnnalistError("corrupt", `${space}: event ${revision} ${flaw}`);
}

/** The events after `after` and up to `until` (Infinity for all there are), unchecked, in pages between which other work gets a turn. */
export async function* readPages(
  log: EventLog,
  space: string,
  after: number,
  until: number,
): AsyncGenerator<SealedEvent[]> {
  for (let read = after; read < until; ) {
    if (read > after) await yieldToEventLoop();
    const page = await log.read(space, read, Math.min(PAGE, until - read));
    if (page.length === 0 && until === Infinity) return;
    if (page.length === 0) throw damaged(space, read + 1, "is missing");
    read += page.length;
    yield page;
  }
}

/** The same, checked against the chain, in pages of whole commits. */
export async function* readChain(
  log: EventLog,
  space: string,
  from: ChainPosition,
  until: number,
): AsyncGenerator<SealedEvent[]> {
  let previous: Predecessor = from;
  const held: SealedEvent[] = [];
  for await (const page of readPages(log, space, from.revision, until)) {
    for (const event of page) {
      const flaw = flawOf(space, previous, event.clear);
      if (flaw) throw damaged(space, previous.revision + 1, flaw);
      previous = event.clear;
      held.push(event);
    }
    const whole = held.findLastIndex(({ clear }) => clear.commit === clear.revision) + 1;
    if (whole > 0) yield held.splice(0, whole);
  }
  if (held.length > 0) throw damaged(space, previous.revision + 1, "is missing: the log ends inside a commit");
}

export async function eventAt(log: EventLog, space: string, revision: number): Promise<SealedEvent> {
  const [event] = await log.read(space, revision - 1, 1);
  if (event?.clear.revision !== revision) throw damaged(space, revision, "is missing or out of order");
  return event;
}

/** Revisions that follow one another are read together. */
export async function eventsAt(log: EventLog, space: string, revisions: number[]): Promise<SealedEvent[]> {
  const starts = revisions.flatMap((revision, index) => (revision - 1 === revisions[index - 1] ? [] : index));
  const runs = starts.map(async (start, run) => {
    const wanted = revisions.slice(start, starts[run + 1]);
    const events: SealedEvent[] = [];
    for await (const page of readPages(log, space, (wanted[0] as number) - 1, wanted.at(-1) as number))
      events.push(...page);
    const stray = wanted.find((revision, index) => events[index]?.clear.revision !== revision);
    if (stray) throw damaged(space, stray, "is missing or out of order");
    return events;
  });
  return (await Promise.all(runs)).flat();
}

/** Bisects the log for the last event before `end` that passes a test, or 0. Once one fails, all later ones must. */
export async function lastWhere(
  log: EventLog,
  space: string,
  end: number,
  passes: (event: ClearEvent) => boolean,
): Promise<number> {
  let low = 0;
  let high = end;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (passes((await eventAt(log, space, middle)).clear)) low = middle;
    else high = middle;
  }
  return low;
}

export async function chainPositionAt(log: EventLog, space: string, revision: number): Promise<ChainPosition> {
  return { revision, hash: revision === 0 ? ORIGIN.hash : (await eventAt(log, space, revision)).clear.hash };
}
