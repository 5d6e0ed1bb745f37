import {
  AnnalistError,
  byteLength,
  type ClearEvent,
  checkRevision,
  checkVersion,
  compact,
  type Decision,
  decide,
  EVENT_FORMAT,
  type EventData,
  isReceipt,
  type LogPosition,
  limits,
  type MemoryEvent,
  type MemoryState,
  millis,
  type State,
  type Step,
  stateOf,
  type WriteOptions,
} from "@annalist/core";
import { yieldIfDue } from "../async/time-slice.ts";
import { digestOf, hashFingerprint } from "../log/hashes.ts";
import { random } from "../log/random.ts";
import type { Stream } from "../log/stream.ts";
import type { Head } from "../ports/index.ts";
import type { Basis } from "./basis.ts";

export interface Command {
  steps: Step[];
  options: WriteOptions;
  /** Set if the steps were worked out from a read. If that is out of date, the command fails as `Outdated`. */
  basis?: Basis;
  /**
   * Steps that follow in the same commit, and may name the memories that `steps` make, which get these `ids` in order.
   * They are no part of what a retry must repeat, and have no outcomes. A command with a sequel needs a `basis`.
   */
  sequel?: { ids: string[]; steps: Step[] };
}

/** All that a decision rests on. */
export interface Loaded {
  head: Head;
  state: State;
  /** For each command whose idempotency key has been used, the events that it led to. */
  earlier: Map<Command, MemoryEvent[]>;
  now: string;
  newId(): string;
}

/** What one step came to, and the state that it left its memory in. */
export type Outcome = EventData & LogPosition & { state?: MemoryState };

/** A command, decided: an outcome for each step, the events that record them, and the head after those. */
export interface Decided {
  outcomes: Outcome[];
  events: MemoryEvent[];
  bytes: number;
  head: Head;
}

/** Decides a command's steps in turn, folding each into `state`, and chains their events onto `head`. */
export async function decideCommand(
  space: Stream,
  { head, state, now, newId }: Loaded,
  { steps, options, sequel }: Command,
): Promise<Decided> {
  const { expectedRevision, expectedVersion, idempotencyKey, actor, reason } = options;
  checkRevision(space.name, head.revision, expectedRevision);

  const recordedAt = millis(now) < millis(head.recordedAt) ? head.recordedAt : now;
  const moment = { at: millis(now), ahead: state.ahead };
  const outcomes: Outcome[] = [];
  const recorded: { decision: Decision; step?: Step }[] = [];
  let place: LogPosition = { revision: head.revision, recordedAt: head.recordedAt };
  const record = (decision: Decision, step?: Step): void => {
    place = { revision: place.revision + 1, recordedAt };
    state.fold(decision, place);
    recorded.push({ decision, step });
  };
  for (const [index, step] of steps.entries()) {
    await yieldIfDue();
    if (expectedVersion !== undefined) checkVersion(state, step, expectedVersion, now);
    const given = [sequel?.ids[index]];
    const decision = decide(state, step, { now, newId: () => given.pop() ?? newId() });
    // Erasing a space that does not exist must not be what creates it.
    const isVoid = decision.data.type === "cleared" && head.revision === 0 && space.isNew;

    for (const companion of decision.companions ?? []) record(companion);
    if (!isVoid && (idempotencyKey !== undefined || !isReceipt(decision))) record(decision, step);
    const memory = state.has(decision.data.id) ? state.find(decision.data.id) : undefined;
    outcomes.push(Object.assign({ state: memory && stateOf(memory, moment) }, decision.data, place));
  }
  for (const step of sequel?.steps ?? []) {
    const decision = decide(state, step, { now, newId });
    if (!isReceipt(decision)) for (const each of [...(decision.companions ?? []), decision]) record(each);
  }

  const idempotency = idempotencyKey === undefined ? undefined : space.hashIdempotencyKey(idempotencyKey)[0];
  const clockAt = recordedAt === now ? undefined : now;
  const events: MemoryEvent[] = [];
  let last = head;
  let bytes = 0;
  for (const { decision, step } of recorded) {
    await yieldIfDue();
    const { data, content, trace, fingerprints, unexplained } = decision;
    // Each step's hash is sealed with its own memory, so erasing that memory leaves nothing to test a guess against.
    const request = idempotency && step && digestOf(step);
    const payload = compact({
      salt: random(16).toString("base64url"),
      content,
      trace,
      fingerprints: fingerprints?.map(hashFingerprint),
      reason: unexplained ? undefined : (decision.reason ?? reason),
      request,
    });
    // Built up in place: spreading objects of several shapes into one costs more than hashing it.
    const position = {
      format: EVENT_FORMAT,
      space: space.id,
      revision: last.revision + 1,
      commit: place.revision,
      recordedAt,
    } as const;
    const proof = { digest: digestOf(payload), previous: last.hash };
    const { session, ...decided } = data as EventData & { session?: string };
    // Who erased a space is all that is known of it afterwards.
    const names = data.type === "cleared" ? { actor } : { names: space.sealNames({ actor, session }) };
    const signed = compact({ clockAt, ...names, idempotency: request && idempotency });
    const hashed = Object.assign(position, signed, decided, proof);
    const clear = Object.assign(hashed, { hash: digestOf(hashed) }) as ClearEvent;
    const event = Object.assign(space.show(clear), { payload });
    bytes += byteLength(event);
    if (bytes > limits.commitBytes) {
      const found = `the command's events exceed the limit of ${limits.commitBytes} bytes`;
      throw new AnnalistError("too_large", `${found}; split it, or erase the derived memories first`);
    }
    events.push(event);
    last = event;
  }
  return { outcomes, events, bytes, head: last };
}
