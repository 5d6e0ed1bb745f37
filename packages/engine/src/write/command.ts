import {
  AnnalistError,
  byteLength,
  checkRevision,
  checkVersion,
  compact,
  type Decision,
  decide,
  EVENT_FORMAT,
  type EventData,
  isReceipt,
  type LogPosition,
  label,
  limits,
  type MemoryEvent,
  quote,
  type State,
  type Step,
  type WriteOptions,
} from "@annalist/core";
import { eventsAt } from "../log/chain.ts";
import { digestOf, hashLabel } from "../log/hashes.ts";
import { random } from "../log/random.ts";
import { openEvents } from "../log/seal.ts";
import type { Head, Storage } from "../ports/index.ts";

export interface Command {
  steps: Step[];
  options: WriteOptions;
  /** Gives the steps in place of those above, once the revision that they will be decided at is known. */
  plan?: (revision: number) => Promise<Step[]>;
}

/** What one step came to. */
export type Outcome = EventData & LogPosition;

/** A command, decided: an outcome for each step, the events that record them, and the head after those. */
export interface Commit {
  outcomes: Outcome[];
  events: MemoryEvent[];
  bytes: number;
  head: Head;
}

/** Decides a command's steps in turn, folding each into `state`, and chains their events onto `head`. */
export function decideCommand(
  space: string,
  head: Head,
  state: State,
  { steps, options }: Command,
  now: string,
  newId: () => string,
): Commit {
  const { expectedRevision, expectedVersion, idempotencyKey, actor, reason } = options;
  checkRevision(space, head.revision, expectedRevision);

  const outcomes: Outcome[] = [];
  const recorded: { decision: Decision; step: Step }[] = [];
  let place: LogPosition = { revision: head.revision, recordedAt: head.recordedAt };
  for (const step of steps) {
    if (expectedVersion !== undefined) checkVersion(state, step, expectedVersion, now);
    const decision = decide(state, step, { now, newId: newId() });
    // Erasing a space that has no events must not be what creates it.
    const idle = isReceipt(decision) || (decision.data.type === "cleared" && head.revision === 0);
    if (idempotencyKey !== undefined || !idle) {
      place = { revision: place.revision + 1, recordedAt: now };
      state.fold(decision, place);
      recorded.push({ decision, step });
    }
    outcomes.push(Object.assign({}, decision.data, place));
  }

  const idempotency = idempotencyKey === undefined ? undefined : hashKey(space, idempotencyKey);
  const signed = compact({ actor, idempotency });
  let last = head;
  let bytes = 0;
  const events = recorded.map(({ decision: { data, content, trace }, step }): MemoryEvent => {
    // Each step's hash is sealed with its own memory, so erasing that memory leaves nothing to test a guess against.
    const request = idempotency && digestOf(step);
    const payload = compact({ salt: random(16).toString("base64url"), content, trace, reason, request });
    // Built up in place: spreading objects of several shapes into one costs more than hashing it.
    const position = {
      format: EVENT_FORMAT,
      space,
      revision: last.revision + 1,
      commit: place.revision,
      recordedAt: now,
    } as const;
    const proof = { digest: digestOf(payload), previous: last.hash };
    const hashed = Object.assign(position, signed, data, proof);
    const event = Object.assign(hashed, { hash: digestOf(hashed), payload });
    bytes += byteLength(event);
    if (bytes > limits.commitBytes) {
      const help = "split it, or erase the derived memories first";
      throw new AnnalistError(
        "too_large",
        `the command's events pass the limit of ${limits.commitBytes} bytes; ${help}`,
      );
    }
    last = event;
    return event;
  });
  return { outcomes, events, bytes, head: last };
}

/** What a command came to the first time, if its idempotency key has been used by `revision`. */
export async function firstOutcomes(
  { log, keys, memories }: Storage,
  space: string,
  revision: number,
  { steps, options }: Command,
): Promise<Outcome[] | undefined> {
  const key = options.idempotencyKey;
  if (key === undefined) return undefined;
  const revisions = await memories.marks(space, hashLabel(space, label.idempotency(hashKey(space, key))), revision);
  if (revisions.length === 0) return undefined;
  const events = await openEvents(keys, space, await eventsAt(log, space, revisions));
  const repeats = (step: Step, event?: MemoryEvent): boolean =>
    event?.payload
      ? event.payload.request === digestOf(step)
      : event !== undefined && RECORDS[step.type].includes(event.type);
  if (events.length === steps.length && steps.every((step, index) => repeats(step, events[index]))) return events;
  throw new AnnalistError("conflict", `idempotencyKey: ${quote(key)} was already used for a different request`);
}

/** The events that a step can come to. Once content is erased, this is all that a retry can be compared by. */
const RECORDS: Record<Step["type"], EventData["type"][]> = {
  remember: ["remembered", "confirmed"],
  merge: ["remembered"],
  checkpoint: ["remembered", "revised", "confirmed"],
  restore: ["revised", "forgotten", "reinstated", "confirmed"],
  revise: ["revised", "confirmed"],
  forget: ["forgotten", "confirmed"],
  reinstate: ["reinstated", "confirmed"],
  erase: ["erased"],
  eraseAll: ["cleared"],
  trace: ["recalled"],
  markUsed: ["used"],
};

export function hashKey(space: string, idempotencyKey: string): string {
  return digestOf([space, idempotencyKey]);
}
