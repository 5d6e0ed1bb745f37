import { hash } from "node:crypto";
import { type MemoryInput, normalized, segmentOfUser } from "@annalist/core";

/** What every format comes to: a memory, and enough to recognise it in a later import. */
export interface SourceItem {
  memory: MemoryInput;
  /** Its id at the source, if that is unique beyond this file. A later import of the same id supersedes it. */
  id?: string;
  /** Whose it is, in a file that may hold several people's. */
  user?: string | null;
  /** Set if `user` is the id that programs call with. It then has the space that `spaceOfUser` gives, even alone. */
  userIsId?: true;
  /** Whose it is, where earlier releases did not look. Unlike `user`, it is no part of a fingerprint. */
  owner?: string;
  /** The segment of its space's name if it has no owner, but is an agent's or the like. */
  scope?: string;
  /** The space that it was exported from. */
  space?: string;
  /** How ff9c6bc read it, where that differs. Importing it again then revises the old memory. */
  former?: Pick<SourceItem, "memory" | "id">;
  /** How 9fdb9eb read it, where that differs. */
  earlier?: SourceItem;
  /** Which paragraph of a note it is, whatever the note is called. */
  block?: string;
  /** The note's name and headings, with which its text starts. */
  lead?: string;
  /** Set on what people said to each other, where "forget it" is not meant for a memory. */
  asksNothing?: true;
  /** Set on a memory that an assistant saved, which a later order in the source may take back. */
  isSaved?: true;
  /** Set on what every record repeats, and so is not taken back by a mark on one. */
  recurs?: true;
  /** Why it must not become a memory. */
  exclusion?: Exclusion;
}

/** The source deleted it, or marks it as not to be remembered, or only an earlier release took it for a memory. */
export type Exclusion = "deleted" | "withheld" | "misread";

export function digest(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "base64url").slice(0, 16);
}

/** The segment of a space's name that stands for an item's user, or the space that it was exported from. */
export function ownerOf({ space, user, userIsId }: Omit<SourceItem, "memory">): string | null | undefined {
  return space ?? (user && segmentOfUser(userIsId ? user : normalized(user.toWellFormed().trim(), "NFC")));
}
