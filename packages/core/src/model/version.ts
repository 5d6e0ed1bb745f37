import { type EventData, effectsOf, type Standing } from "./event.ts";
import { compact } from "./fields.ts";
import type { Cause, Content, Memory, MemoryState, Origin } from "./memory.ts";
import { ALWAYS, end, millis, type Snapshot } from "./time.ts";

/** An event's place in recorded time. */
export interface LogPosition {
  revision: number;
  recordedAt: string;
}

/** A memory as one event left it. `C` is its content: plain while deciding, sealed in a read model. */
export interface Version<C = Content> extends LogPosition, Origin {
  standing: Standing;
  /** The revision at which the memory was first remembered. Lists are in this order. */
  created: number;
  content: C;
}

/** The versions that an event makes. It skips a memory that `current` no longer has, because it was erased. */
export function evolve<C>(
  current: (id: string) => Version<C> | undefined,
  { data, content }: { data: EventData; content?: C },
  { revision, recordedAt }: LogPosition,
): Version<C>[] {
  const { standings = [], origin } = effectsOf(data);
  return standings.flatMap((standing) => {
    const previous = current(standing.id);
    if (standing.id === data.id && origin && content !== undefined) {
      const { session, derivedFrom, place = revision } = origin;
      return { revision, recordedAt, session, derivedFrom, standing, created: previous?.created ?? place, content };
    }
    return previous ? { ...previous, revision, recordedAt, standing } : [];
  });
}

export function causesOf({ id, forgotten, causes = [{ id }] }: Standing): Cause[] {
  return forgotten ? causes : [];
}

export function isRejection({ by }: Cause): boolean {
  return by === "rejection";
}

/** Whether it is forgotten as a fact that was wrong. */
export function isRejected(standing: Standing): boolean {
  return causesOf(standing).some(isRejection);
}

/** A standing as numbers that a backend can compare. Forgetting is expiry at the start of time. */
export interface Span {
  from: number;
  to: number;
  expires: number;
}

export function spanOf({ validFrom, validTo, expiresAt, forgotten }: Standing): Span {
  return { from: millis(validFrom), to: end(validTo), expires: forgotten ? ALWAYS : end(expiresAt) };
}

/** The two clocks of a read, in milliseconds. */
export interface Moment {
  at: number;
  /** Only when the caller gave one. It defaults to `at`. */
  validAt?: number;
  /** A snapshot's `ahead`, unless there is a `validAt`. A memory that begins or ends in it has done so. */
  ahead?: { from: number; to: number };
}

export function momentOf({ at, ahead }: Pick<Snapshot, "at" | "ahead">, validAt?: string): Moment {
  if (validAt !== undefined) return { at: millis(at), validAt: millis(validAt) };
  return { at: millis(at), ahead: ahead && { from: millis(ahead.from), to: millis(ahead.to) } };
}

export function isAhead(time: number, ahead: Moment["ahead"]): boolean {
  return ahead !== undefined && ahead.from <= time && time <= ahead.to;
}

/** Whether the start or the end of a memory's interval has come. */
export function hasCome(time: number, { at, validAt = at, ahead }: Moment): boolean {
  return time <= validAt || isAhead(time, ahead);
}

/** Whether a memory shows before its `validFrom`: a turn stamped by a fast clock has still been said. */
export function showsEarly({ kind, key }: Pick<Content, "kind" | "key">): boolean {
  return kind === "episodic" && key === undefined;
}

/** The one rule of what a read sees. Adapters that evaluate it themselves are held to it by the contract suites. */
export function isVisible({ from, to, expires }: Span, early: boolean, moment: Moment): boolean {
  const started = (early && moment.validAt === undefined) || hasCome(from, moment);
  return started && from < to && !hasCome(to, moment) && expires > moment.at;
}

export function stateOf({ standing, content }: Pick<Version, "standing" | "content">, moment: Moment): MemoryState {
  const span = spanOf(standing);
  if (isVisible(span, showsEarly(content), moment)) return "current";
  if (standing.forgotten) return "forgotten";
  if (span.expires <= moment.at) return "expired";
  if (!hasCome(span.from, moment) && span.from < span.to) return "future";
  return standing.supersededBy === undefined ? "ended" : "superseded";
}

/** A version as callers see it at the moment `at`. */
export function present(space: string, version: Version, at: number): Memory {
  const { standing, content, session, derivedFrom, recordedAt, revision } = version;
  const { id, version: number, forgotten, causes, ...validity } = standing;
  const { passages, uncut, replaces, imported, ...shown } = content;
  const { from, to } = spanOf(standing);
  const superseded = standing.supersededBy !== undefined && (to <= at || to === from);
  const status = forgotten ? "forgotten" : superseded ? "superseded" : "active";
  return compact({
    id,
    space,
    version: number,
    status,
    ...shown,
    session,
    derivedFrom,
    ...validity,
    recordedAt,
    revision,
  });
}
