import {
  byteLength,
  type Content,
  type Draft,
  isAnswerRole,
  isUntrusted,
  label,
  millis,
  QUESTION_TURNS,
  rulesFor,
  type Secrets,
  screen,
  showsEarly,
  speechIn,
  type Version,
} from "@annalist/core";
import { digestOf, type Reader, type Row, type RowQuery, timeOf } from "../../kernel/index.ts";
import type { Said } from "./line-up.ts";
import { isTurn } from "./sessions.ts";

// A session's turns as `observe` compares a list with them: as they were first said, whatever has become of them since.

const IDENTITY = "message:";

export interface StoredTurn extends Said {
  version: Version;
}

/** Which part of which message a turn is. It is kept as the turn's fingerprint. */
export function identityOf(session: string, id: string, role: string | undefined, part: number): string {
  return IDENTITY + digestOf([session, id, role ?? "", part]).slice(0, 32);
}

export function saidIn(
  { role, speaker, text, source }: Pick<Draft, "role" | "speaker" | "text" | "source">,
  at?: string,
): Said {
  return {
    words: `${role ?? ""}\n${speaker ?? ""}\n${text?.trim()}`,
    identity: source?.fingerprint?.startsWith(IDENTITY) ? source.fingerprint : undefined,
    at: at === undefined ? undefined : millis(at),
    answers: isAnswerRole(role),
  };
}

/** How many of a session's first turns are wanted, and how many of its last. */
export interface Window {
  first: number;
  last: number;
}

export interface StoredTurns {
  turns: StoredTurn[];
  /** The same, with anything untrusted that was put in the session between them. */
  heard: Content[];
  isPartial: boolean;
  /** Set if the next reading can go on from this one. */
  whole?: WholeSession;
}

/** All of a session at a revision. `rows` and `bytes` say how much was unsealed for it. */
export interface WholeSession extends Pick<StoredTurns, "turns" | "heard"> {
  revision: number;
  /** Of the event there. A log that is restored from a backup may have another, or none. */
  hash?: string;
  secrets?: Secrets;
  rows: number;
  bytes: number;
}

/** Some of a session's first turns and some of its last, in order. After an `earlier` reading, only what is new is read. */
export async function storedTurns(
  reader: Reader,
  session: string,
  count: Window,
  secrets?: Secrets,
  earlier?: WholeSession,
): Promise<StoredTurns> {
  async function take(order: RowQuery["order"], limit: number): Promise<Row[]> {
    const found: Row[] = [];
    for await (const rows of reader.scan({ labels: [label.session(session)], order, limit })) {
      found.push(...rows.filter(isHeard));
      if (found.length >= limit) break;
    }
    return found.slice(0, limit);
  }
  const nothing: WholeSession = { turns: [], heard: [], revision: 0, secrets, rows: 0, bytes: 0 };
  const added = earlier && earlier.secrets === secrets && (await addedSince(reader, session, earlier, count.last));
  const last = added || (await take("newest", count.last)).reverse();
  const isPartial = last.length === count.last;
  const first = isPartial && count.first > 0 ? await take("oldest", count.first) : [];
  const rows = [...first.filter(({ created }) => created < (last[0] as Row).created), ...last];
  const found = await extended(added ? earlier : nothing, reader, rows);
  return { turns: found.turns, heard: found.heard, isPartial, whole: isPartial ? undefined : found };
}

function isHeard(row: Row): boolean {
  return isTurn(row) || !row.derivedFrom;
}

/** The rows that have been added to a session, unless anything else has happened to it or it has grown to `limit`. */
async function addedSince(
  reader: Reader,
  session: string,
  { revision, hash, rows }: WholeSession,
  limit: number,
): Promise<Row[] | undefined> {
  if (rows >= limit || revision > reader.revision || hash !== (await hashAt(reader, revision))) return undefined;
  if ((await reader.marks(label.erasure, { after: revision, limit: 1 })).length > 0) return undefined;
  const room = limit - rows;
  const changed = await reader.rows({ labels: [label.session(session)], except: { revision }, limit: room });
  const added = changed.filter(isHeard);
  return changed.length < room && added.every(({ created }) => created > revision) ? added : undefined;
}

async function hashAt(reader: Reader, revision: number): Promise<string | undefined> {
  return revision === 0 ? undefined : (await reader.clearEvents([revision]))[0]?.hash;
}

async function extended(earlier: WholeSession, reader: Reader, rows: Row[]): Promise<WholeSession> {
  const versions = await reader.open(rows);
  const turns = versions.filter(({ content }) => showsEarly(content));
  const heard = versions.map(({ content }) => content).filter((it) => showsEarly(it) || isUntrusted(it));
  return {
    turns: earlier.turns.concat(await asFirstSaid(reader, turns, earlier.secrets, earlier.turns)),
    heard: earlier.heard.concat(heard),
    revision: reader.revision,
    hash: await hashAt(reader, reader.revision),
    secrets: earlier.secrets,
    rows: earlier.rows + rows.length,
    bytes: heard.reduce((sum, content) => sum + byteLength(content), earlier.bytes),
  };
}

/** The last untrusted things in a session, however long ago. */
export async function untrustedIn(reader: Reader, session: string, limit: number): Promise<Content[]> {
  const rows = await reader.rows({ labels: [label.untrusted(session)], order: "newest", limit });
  return (await reader.open(rows.reverse())).map(({ content }) => content);
}

/**
 * A list has a shortened turn as it was first said or, if the caller read it back, as it is now. This gives the latter
 * their first words too, and returns the stored turns to compare with: all but the copies that the list cannot have.
 */
export function restoreCuts(list: Said[], stored: StoredTurn[]): StoredTurn[] {
  const shortened = stored.filter(({ version }) => version.content.uncut);
  const byWords = new Map(shortened.map((turn) => [saidIn(turn.version.content).words, turn]));
  const listed = new Set<StoredTurn | undefined>();
  for (const said of shortened.length > 0 ? list : []) {
    const turn = byWords.get(said.words);
    listed.add(turn);
    said.words = turn?.words ?? said.words;
  }
  return stored.filter((turn) => !turn.version.content.replaces || listed.has(turn));
}

/** The newest turn with each identity in a list, wherever it lies. */
export async function turnsWithIds(
  reader: Reader,
  list: Said[],
  stored: StoredTurns,
  secrets?: Secrets,
): Promise<Map<string | undefined, StoredTurn>> {
  const labels = list.flatMap(({ identity }) => (identity ? label.imported(identity) : []));
  if (labels.length === 0) return new Map();
  const turns = stored.isPartial ? await asFirstSaid(reader, await reader.find({ labels }), secrets) : stored.turns;
  return new Map(turns.filter(({ identity }) => identity).map((turn) => [turn.identity, turn]));
}

/** `earlier` are the turns that these follow. */
export async function asFirstSaid(
  reader: Reader,
  versions: Version[],
  secrets?: Secrets,
  earlier: StoredTurn[] = [],
): Promise<StoredTurn[]> {
  const changed = versions.filter(({ revision, created }) => revision > created).map(({ created }) => created);
  const firsts = new Map((await reader.events(changed)).map((event) => [event.revision, event]));
  const before = earlier.slice(-QUESTION_TURNS).map(({ version }) => version.content);
  return versions.map((version) => {
    const first = firsts.get(version.created);
    const { validFrom } = version.standing;
    const isDated = validFrom !== timeOf(first ?? version);
    const said = first?.payload?.content ?? version.content;
    // Turns that were imported, or stored by an earlier release, may still have their markup and their secrets.
    const speech = speechIn(said.text, said.role);
    const { text } = screen(rulesFor(secrets, { ...said, text: speech }, before), { text: speech }, "redact").value;
    before.push(said);
    return { version, ...saidIn({ ...said, text }, isDated ? validFrom : undefined) };
  });
}
