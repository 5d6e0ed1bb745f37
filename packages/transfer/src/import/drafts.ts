import {
  AnnalistError,
  clip,
  compact,
  type Draft,
  draft,
  end,
  inZone,
  limits,
  millis,
  parse,
  type Secrets,
  screen,
} from "@annalist/core";
import { digest, type SourceItem } from "./source-item.ts";

export interface Reading {
  drafts: Draft[];
  /** The kinds of secret that were taken out. */
  redacted: string[];
  /** The rules by which they were. */
  secrets: Secrets | undefined;
}

/** The drafts that an item's memory makes, with its secrets redacted, or why it makes none. */
export function draftsOf(
  memory: SourceItem["memory"],
  reference: string,
  secrets: Secrets | undefined,
): Reading | { refusal: string } {
  try {
    const { value, redacted = [] } = screen(secrets, memory, "redact");
    const source = compact({ ...value.source, reference: value.source?.reference ?? reference });
    // A file's path or a title may be longer than a name can be.
    const { session: title } = value;
    const session = typeof title === "string" ? clip(title.replace(/\p{Cc}/gu, " "), limits.nameLength) : title;
    const drafts = piecesOf(value.text).map((text, index, { length }) => {
      const metadata = length > 1 ? { ...value.metadata, part: index + 1 } : value.metadata;
      return parse(draft, compact({ ...value, session, text, metadata, source }));
    });
    const [{ validFrom, validTo }] = drafts as [Draft];
    const ends = end(validTo) <= (validFrom ? millis(validFrom) : Date.now());
    return ends ? { refusal: "validTo: must be later than validFrom" } : { drafts, redacted, secrets };
  } catch (error) {
    return { refusal: error instanceof AnnalistError ? error.message : "it is nested too deeply" };
  }
}

/**
 * Says which item a draft is, and what it said. Stores hold fingerprints, so their recipe must never change.
 * An item with no id is known by its content, and by how many equal ones were `seen` before it.
 */
export function fingerprintOf(
  { source, session, metadata, ...said }: Draft,
  id: string | undefined,
  piece: number,
  owner: SourceItem["user"],
  seen: Map<string, number>,
): string {
  // A conversation may be renamed, and a file too, without its turns being new.
  const content = digest(inZone(said, "UTC"), said.kind === "episodic" ? undefined : metadata);
  if (id !== undefined) return `${digest(id, piece)}.${content}`;
  const identity = digest(content, session, owner);
  const repeat = seen.get(identity) ?? 0;
  seen.set(identity, repeat + 1);
  return `${repeat > 0 ? digest(identity, repeat) : identity}.${content}`;
}

/** A text that is too long for one memory becomes several. */
function piecesOf(text: unknown): unknown[] {
  if (typeof text !== "string") return [text];
  const pieces =
    text.length <= limits.textLength ? [text] : (text.match(/.{1,50000}/gsu) ?? []).filter((piece) => piece.trim());
  return (pieces.length > 0 ? pieces : [""]).map((piece) => piece.toWellFormed());
}
