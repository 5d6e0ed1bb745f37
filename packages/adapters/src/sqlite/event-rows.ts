import { type ClearEvent, iso, millis, tryJson } from "@annalist/core";

// An event's clear part takes over 500 bytes as JSON, most of them hashes in hexadecimal and what its row says already.
// So what every event has is packed into an envelope, and the JSON keeps the rest.
// docs/contributing/format.md has the layout.

/** The format of every event that has an envelope. */
const FORMAT = 2;
/** In hexadecimal: `digest`, `previous` and `hash`, `recordedAt` in milliseconds, and how many events of its commit follow. */
const DIGITS = { hash: 64, time: 12, following: 4 };
const TIME_AT = 3 * DIGITS.hash;
const LENGTH = TIME_AT + DIGITS.time + DIGITS.following;

export interface EventRow {
  space: string;
  revision: number;
  /** The whole clear part, if there is no envelope. */
  clear: string;
  /** In hexadecimal, and empty for none. */
  envelope: string;
}

/** What does not fit an envelope is stored whole, so that any event comes back as it was. */
export function packEvent(space: string, event: ClearEvent): Pick<EventRow, "clear" | "envelope"> {
  const { format, space: stream, revision, commit, recordedAt, digest, previous, hash, ...rest } = event;
  const time = millis(recordedAt);
  const envelope = digest + previous + hash + hex(time, DIGITS.time) + hex(commit - revision, DIGITS.following);
  const fits =
    envelope.length === LENGTH &&
    [digest, previous, hash].every(({ length }) => length === DIGITS.hash) &&
    !/[^0-9a-f]/.test(envelope) &&
    iso(time) === recordedAt;
  if (!fits || format !== FORMAT || stream !== space) return { clear: JSON.stringify(event), envelope: "" };
  if (isPlainlyNew(event, Object.keys(rest))) Object.assign(rest, { type: undefined, standings: undefined });
  return { clear: JSON.stringify(rest), envelope };
}

/** Gives nothing if the row cannot be decoded. */
export function unpackEvent({ space, revision, clear, envelope }: EventRow): ClearEvent | undefined {
  const rest = tryJson(clear) as Partial<ClearEvent> | undefined;
  if (!rest || envelope === "") return rest as ClearEvent | undefined;
  if (envelope.length !== LENGTH) return undefined;
  const [digest, previous, hash] = [0, 1, 2].map((it) => envelope.slice(it * DIGITS.hash, (it + 1) * DIGITS.hash));
  const recordedAt = iso(Number.parseInt(envelope.slice(TIME_AT, -DIGITS.following), 16));
  const commit = revision + Number.parseInt(envelope.slice(-DIGITS.following), 16);
  const fields = rest.type ? rest : asPlainlyNew(rest, recordedAt);
  // The fields are in the order in which they were written, so that an archive has the same bytes from any store.
  // The JSON has the last word, so that a field which someone has put there fails the event's check.
  // `Object.assign` would hide one that is called `__proto__`.
  return {
    format: FORMAT,
    space,
    revision,
    commit,
    recordedAt,
    ...fields,
    digest,
    previous,
    hash,
    ...rest,
  } as ClearEvent;
}

/** The commonest event remembers what holds from then on, and says no more. Its JSON has neither type nor standings. */
function isPlainlyNew(event: ClearEvent, fields: string[]): boolean {
  if (event.type !== "remembered" || event.standings.length !== 1) return false;
  if (fields.slice(-3).join() !== "type,id,standings") return false;
  const { id, version, validFrom, ...more } = event.standings[0];
  return id === event.id && version === 1 && validFrom === event.recordedAt && Object.keys(more).length === 0;
}

function asPlainlyNew({ id, ...before }: Partial<ClearEvent>, validFrom: string): object {
  return Object.assign(before, { type: "remembered", id, standings: [{ id, version: 1, validFrom }] });
}

function hex(number: number, digits: number): string {
  return number.toString(16).padStart(digits, "0");
}
