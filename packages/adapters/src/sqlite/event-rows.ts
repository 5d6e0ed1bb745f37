import { type ClearEvent, iso, millis, tryJson } from "@annalist/core";

// An event's clear part takes over 500 bytes as JSON, most of them hashes in hexadecimal and what its row says already.
// So what every event has is packed into an envelope, and the JSON keeps the rest.
// docs/contributing/format.md has the layout.

/** The format of every event that has an envelope. */
const FORMAT = 2;
const HASH = /^[0-9a-f]{64}$/;
/** `digest`, `previous` and `hash`, then `recordedAt` in milliseconds, then how many events of its commit follow it. */
const ENVELOPE = /^(.{64})(.{64})(.{64})(.{12})(.{4})$/;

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
  const [time, following] = [millis(recordedAt), commit - revision];
  const hasNumbers = time >= 0 && time < 2 ** 48 && iso(time) === recordedAt && following >= 0 && following < 2 ** 16;
  if (format !== FORMAT || stream !== space || !hasNumbers || ![digest, previous, hash].every((it) => HASH.test(it))) {
    return { clear: JSON.stringify(event), envelope: "" };
  }
  const isPlainlyNew = "standings" in rest && JSON.stringify(rest.standings) === JSON.stringify(plainStandings(event));
  const clear = JSON.stringify(isPlainlyNew ? Object.assign(rest, { type: undefined, standings: undefined }) : rest);
  return { clear, envelope: digest + previous + hash + hex(time, 12) + hex(following, 4) };
}

/** Gives nothing if the row cannot be decoded. */
export function unpackEvent({ space, revision, clear, envelope }: EventRow): ClearEvent | undefined {
  const rest = tryJson(clear) as ClearEvent | undefined;
  if (!rest || envelope === "") return rest;
  const [, digest, previous, hash, time, following] = ENVELOPE.exec(envelope) ?? [];
  if (!time || !following) return undefined;
  const [commit, recordedAt] = [revision + Number.parseInt(following, 16), iso(Number.parseInt(time, 16))];
  const event = Object.assign({ format: FORMAT, space, revision, commit, recordedAt, type: "remembered" }, rest);
  // The JSON has the last word, so that a field which someone has put there fails the event's check.
  return Object.assign(event, !rest.type && { standings: plainStandings(event) }, { digest, previous, hash }, rest);
}

/** The commonest event remembers what holds from then on, and replaces nothing. Its JSON has neither type nor standings. */
function plainStandings({ type, id, recordedAt }: ClearEvent): object[] | undefined {
  return type === "remembered" ? [{ id, version: 1, validFrom: recordedAt }] : undefined;
}

function hex(number: number, digits: number): string {
  return number.toString(16).padStart(digits, "0");
}
