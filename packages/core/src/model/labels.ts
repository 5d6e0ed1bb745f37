import { spellingOf } from "../text/entities.ts";
import type { Standing } from "./event.ts";
import { jobTagOf } from "./job-tag.ts";
import { canonical } from "./json.ts";
import { type Content, isUntrusted, type Kind, type Origin, type Provenance } from "./memory.ts";
import { end, offsetOf } from "./time.ts";
import { isRejected, type Version } from "./version.ts";

// A label is a name under which memories, or events, are looked up. Read models store only their hashes.

export const label = {
  key: (key: string): string => `key:${key}`,
  /** A session's memories. As a mark, the events that put anything but derived memories in it. */
  session: (session: string): string => `session:${session}`,
  kind: (kind: Kind): string => `kind:${kind}`,
  tag: (tag: string): string => `tag:${tag}`,
  /** The versions that are forgotten, and those that have a successor. */
  status: (status: "forgotten" | "superseded"): string => `status:${status}`,
  /** What a memory has replaced. It may also find what has another successor by now. */
  supersededBy: (id: string): string => `superseded by:${id}`,
  /** The facts that are rejected. It may also find what no longer is. */
  rejected: "rejected",
  /** The events that change a turn or a summary after it was written: in any session, or in one. */
  rework: (session = ""): string => `rework:${session}`,
  /** The notes of which turns of a session have been read for facts. */
  extraction: (session: string): string => `extraction:${session}`,
  /** The notes of turns that the model refused to read. */
  refusal: "refusal",
  /** What is untrusted in a session, and so may come up again in a reply. */
  untrusted: (session: string): string => `untrusted:${session}`,
  /** The trusted turns whose time was given with an offset, which tells where their owner is. */
  zoned: "zoned",
  /** What may be a plan for a day, such as 2026-01-01. */
  plan: (day: string): string => `plan:${day}`,
  document: (name: string): string => `document:${name}`,
  /** By which item it was, whatever it said. */
  imported: (fingerprint: string): string => `imported:${fingerprint.split(".")[0]}`,
  /** What was imported from a folder, or from any file of this name. */
  importedFrom: (place: string): string => `imported from:${place}`,
  /** The paragraphs of notes that were imported with this wording. */
  worded: (wording: string): string => `worded:${wording}`,
  /** What was imported as an owner's, by the kind of id that named them. */
  owned: (kind: string): string => `owned:${kind}`,
  derivedFrom: (id: string): string => `derived:${id}`,
  /** What is forgotten, whole or in part, for a cause with this id. It may also find what no longer is. */
  forgottenWith: (id: string): string => `forgotten with:${id}`,
  /** A session's turns with these words, counting any that are forgotten. */
  said: (session: string, role: string | undefined, text: string): string =>
    `said:${JSON.stringify([session, role, text.trim()])}`,
  /** Every event that forgets or erases. */
  withdrawal: "withdrawal",
  /** The copy that took the place of a turn. */
  replaces: (id: string): string => `replaces:${id}`,
  /** The erasure that took something with this fingerprint. */
  fingerprint: (hash: string): string => `fingerprint:${hash}`,
  idempotency: (hash: string): string => `idempotency:${hash}`,
  erased: (id: string): string => `erased:${id}`,
  cleared: "cleared",
  /** Every event that destroys keys, or records their loss. */
  erasure: "erasure",
  /** Every event that records a loss of keys. */
  loss: "loss",
  /** Every traced read. */
  traces: "traces",
  entity: (spelling: string): string => `entity:${spelling}`,
  /** A trace's own event, then the uses that cite it. */
  trace: (id: string): string => `trace:${id}`,
  /** The events that retrieved or used a memory. */
  usage: (id: string): string => `usage:${id}`,
};

/**
 * Names what a memory says: first its statement alone, then with its details, if it has any.
 * A write repeats a memory when the last of its names is among that memory's. Where it was heard is no part of either.
 */
export function dedupKeys(content: Content, { derivedFrom }: Origin, expiresAt?: string): string[] {
  const { text, kind, key, value, relation, source, ...rest } = content;
  if (kind === "episodic") return [];
  const untrusted = isUntrusted(content);
  const statement = `says:${canonical({ text, kind, key, value, relation, untrusted, expires: end(expiresAt) })}`;
  const details = canonical({ ...rest, derivedFrom });
  return details === "{}" ? [statement] : [statement, statement + details];
}

/** The labels of a version's content, but for its key's. */
export function labelsOf(content: Content, origin: Origin, { validFrom, expiresAt }: Standing): string[] {
  const document = content.metadata?.document;
  const isTrustedTurn = origin.session && content.kind === "episodic" && !isUntrusted(content);
  return [
    label.kind(content.kind),
    ...(content.tags ?? []).map(label.tag),
    ...(content.key === undefined ? dedupKeys(content, origin, expiresAt) : []),
    ...(origin.session === undefined ? [] : [label.session(origin.session)]),
    ...(origin.session && jobTagOf({ content }) === "extraction" ? [label.extraction(origin.session)] : []),
    ...(jobTagOf({ content }) === "extraction" && content.metadata?.refused ? [label.refusal] : []),
    ...(origin.session && isUntrusted(content) ? [label.untrusted(origin.session)] : []),
    ...(origin.session && content.kind === "episodic"
      ? [label.said(origin.session, content.role, content.uncut?.text ?? content.text)]
      : []),
    ...(isTrustedTurn && offsetOf(validFrom) ? [label.zoned] : []),
    ...(content.relation ? [content.relation.subject, content.relation.object].map(spellingOf).map(label.entity) : []),
    ...(content.kind === "knowledge" && typeof document === "string" ? [label.document(document)] : []),
    ...(content.source?.fingerprint ? [label.imported(content.source.fingerprint)] : []),
    ...labelsOfImport(content.imported),
    ...(origin.derivedFrom ?? []).map(label.derivedFrom),
    ...(content.uncut?.cuts ?? []).flatMap(({ cause }) => (cause ? label.forgottenWith(cause.id) : [])),
    ...(content.replaces ?? []).map(label.replaces),
  ];
}

function labelsOfImport({ files = [], folder, owner, block, wording }: Provenance = {}): string[] {
  const places = [...files.map(fileNameOf), ...(folder === undefined ? [] : [folder])];
  return [
    ...places.map(label.importedFrom),
    ...(owner ? [label.owned(owner.kind)] : []),
    ...(block && wording ? [label.worded(wording)] : []),
  ];
}

export function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function statusLabelsOf(standing: Standing): string[] {
  const { forgotten, supersededBy, causes = [] } = standing;
  const successor = supersededBy ? [label.supersededBy(supersededBy)] : [];
  if (!forgotten) return supersededBy ? [label.status("superseded"), ...successor] : [];
  const rejected = isRejected(standing) ? [label.rejected] : [];
  return [label.status("forgotten"), ...causes.map(({ id }) => label.forgottenWith(id)), ...successor, ...rejected];
}

export function dedupKeysOf(version: Version): string[] {
  return dedupKeys(version.content, version, version.standing.expiresAt);
}
