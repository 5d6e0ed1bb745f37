import {
  addToGroup,
  canAsk,
  clip,
  compact,
  type Draft,
  forgetRequestsIn,
  inZone,
  type Kind,
  label,
  limits,
  normalized,
  QUESTION_TURNS,
  quote,
  rulesFor,
  type Secrets,
  type Spoken,
} from "@annalist/core";
import { type ImportItem, yieldIfDue } from "@annalist/engine";
import { LRUCache } from "lru-cache";
import { Spool } from "../spool.ts";
import { draftsOf } from "./drafts.ts";
import type { Saved } from "./forget-orders.ts";
import { FormerFingerprints } from "./former-fingerprints.ts";
import type { ImportContext } from "./import-context.ts";
import { digest, ownerOf, type SourceItem } from "./source-item.ts";

export interface Owner {
  /** One person has an account at Claude and another id elsewhere, so ids of two kinds are never compared. */
  kind: "user" | "account";
  /** As a segment of a space's name. */
  id: string;
  /** Whether programs call with it, so that it always has a space of its own. */
  isId?: true;
}

export interface Waiting extends ImportItem, Pick<SourceItem, "space"> {
  index: number;
  owner?: Owner;
  /** Whom 9fdb9eb took for its owner. */
  formerOwner?: string;
  /** Its file, if it is to be forgotten once that no longer has it. */
  file?: string;
}

const WITHHELD = "the source marks it as not to be remembered; includeWithheld (--include-withheld) imports it";
const OPENING = 3;
const OPEN_CHATS = 1_000;
/** An export of these may leave out what is still so: a snapshot has filters, and ChatGPT keeps a deleted chat's memories. */
const UNFOLLOWED = ["annalist-snapshot", "chatgpt"];

/** The memories of other formats: checked as they are read, and kept until all have been. */
export class PendingImport {
  readonly redacted = new Set<string>();
  readonly owners = new Map<string, Owner>();
  /** The spaces that the items say they were exported from. */
  readonly sourceSpaces = new Set<string>();
  readonly ownedKinds = new Set<Kind>();
  readonly followedKinds = new Set<Kind>();
  /** The sessions that have a request to forget. */
  readonly asking = new Set<string | undefined>();
  /** The sessions in which several people have the role of the user. */
  readonly crowded = new Set<string | undefined>();
  /** The memories that an assistant saved, by their identity. */
  readonly saved: Saved[] = [];
  /** The wordings of each note's first paragraphs, by which it is found under another name in another folder. */
  readonly openings = new Map<string, string[]>();
  /** How many items are to be remembered. */
  total = 0;
  /** Why the first item was refused. */
  refusal?: string;
  readonly #spool = new Spool<Waiting>();
  readonly #firstSpellings = new Map<string, string>();
  readonly #firstUsers = new Map<string | undefined, string>();
  readonly #fingerprints = new FormerFingerprints();
  /** The last turns of the chats that were read last. A log may have several going on at once. */
  readonly #lastTurns = new LRUCache<string, Spoken[]>({ max: OPEN_CHATS });
  readonly #secrets?: Secrets;
  #lastOwner?: string;
  #length = 0;

  constructor(secrets: Secrets | undefined) {
    this.#secrets = secrets;
  }

  /** Whether it has nothing to remember, and nothing to take back. */
  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /** Whether an earlier import of the same files may have to follow it. */
  get mayFollow(): boolean {
    return this.isEmpty || this.followedKinds.size > 0;
  }

  async add(item: SourceItem, context: ImportContext): Promise<void> {
    await yieldIfDue();
    const { id, space, block, asksNothing } = item;
    const { includeWithheld, timeZone } = context.options;
    const isAskedFor = item.exclusion === "withheld" && includeWithheld;
    const exclusion = isAskedFor ? undefined : item.exclusion;
    const reference = clip(`${context.format}:${id ?? context.name}`, limits.noteLength);
    const read = draftsOf(item.memory, reference, this.#rulesFor(item));
    context.accounted++;
    if (exclusion === "deleted") context.skip("the source had deleted it");
    if (exclusion === "withheld") context.skip(WITHHELD);
    if (exclusion && item.recurs) return;
    if ("refusal" in read) {
      if (exclusion) return;
      this.refusal ??= read.refusal;
      if (item.memory.text) context.refuse(read.refusal);
      else context.skip(read.refusal);
      return;
    }

    if (!exclusion) for (const kind of read.redacted) this.redacted.add(kind);
    if (space !== undefined) this.sourceSpaces.add(space);
    // What an earlier release misread lies where that put it, and has no say in who the owners are.
    const isMisread = exclusion === "misread";
    const owner = isMisread || space !== undefined ? undefined : this.#ownerOf(item, context);
    const formerOwner = (isMisread ? ownerOf(item) : item.earlier && ownerOf(item.earlier)) || undefined;
    const pieces = this.#fingerprints.piecesOf(item, read, reference, ownerOf(item), context.seen);
    for (const [piece, { draft, fingerprint, ...formerly }] of pieces.entries()) {
      const retracted = exclusion ?? (piece >= read.drafts.length ? "misread" : undefined);
      const file = isFollowed(draft, context) ? context.path : undefined;
      const imported = compact({
        files: file === undefined ? undefined : [file],
        block: block && (piece > 0 ? `${block}.${piece}` : block),
        wording: file === undefined ? undefined : wordingOf(draft, item.lead),
        owner: owner && { kind: owner.kind, id: owner.id },
        withheld: isAskedFor || undefined,
      });
      const waiting: Waiting = {
        index: this.#length++,
        draft: { ...(timeZone ? inZone(draft, timeZone) : draft), source: { ...draft.source, fingerprint }, imported },
        original: space && id,
        ...formerly,
        retracted,
        // A snapshot of ours has what came of its requests, and shows one only if that was undone.
        asksNothing: Boolean(space && id) || (asksNothing && hasRequest(draft)) || undefined,
        owner,
        formerOwner,
        space,
        file,
      };
      await this.#spool.add(JSON.stringify(waiting));
      this.#note(waiting, item);
    }
  }

  /** A turn may give a secret that the turns before it asked for. */
  #rulesFor({ memory: { kind, session, role, speaker, text }, user, owner, space }: SourceItem): Secrets | undefined {
    if (kind !== "episodic" || typeof text !== "string") return this.#secrets;
    // A log may name the user only in the user's own rows.
    this.#lastOwner = space || user || owner || this.#lastOwner;
    const chat = JSON.stringify([this.#lastOwner, session]);
    const [before, turn] = [this.#lastTurns.get(chat) ?? [], { role, speaker, text }];
    this.#lastTurns.set(chat, [...before, turn].slice(-QUESTION_TURNS));
    return rulesFor(this.#secrets, turn, before);
  }

  /** Keeps what must be known of all the items before any is written. */
  #note({ draft, owner, file, retracted, asksNothing }: Waiting, { isSaved }: SourceItem): void {
    const { kind = "semantic", text = "", session, role, speaker, validFrom, source } = draft;
    if (owner) this.ownedKinds.add(kind);
    if (file !== undefined) this.followedKinds.add(kind);
    if (retracted) return;
    this.total++;
    const { block, wording } = draft.imported ?? {};
    if (file && block && wording && this.openings.get(file)?.length !== OPENING)
      addToGroup(this.openings, file, wording);
    if (isSaved)
      this.saved.push({ id: label.imported(source?.fingerprint ?? ""), text, validFrom, reference: source?.reference });
    if (kind !== "episodic" || session === undefined || !canAsk(draft)) return;
    if (!asksNothing && hasRequest(draft)) this.asking.add(session);
    if (role === undefined || speaker === undefined) return;
    const chat = JSON.stringify([owner?.id, session]);
    if ((this.#firstUsers.get(chat) ?? speaker) !== speaker) this.crowded.add(session);
    else this.#firstUsers.set(chat, speaker);
  }

  #ownerOf(item: SourceItem, context: ImportContext): Owner | undefined {
    const id = ownerOf(item) || ownerOf({ ...item, user: item.owner }) || item.scope;
    if (!id) return undefined;
    const owner: Owner = { kind: context.format?.startsWith("claude-") ? "account" : "user", id, isId: item.userIsId };
    this.owners.set(id, owner);
    const folded = normalized(id, "NFKC").toLowerCase();
    const first = this.#firstSpellings.get(folded) ?? id;
    this.#firstSpellings.set(folded, first);
    if (first !== id) {
      const found = `The owners ${quote(first)} and ${quote(id)} differ only in case, and each has a space of its own`;
      context.warn(`${found}. If they are one person, spell them one way in the file.`);
    }
    return owner;
  }

  items(): AsyncIterable<Waiting> {
    return this.#spool.read();
  }

  close(): Promise<void> {
    return this.#spool.close();
  }
}

/** An assistant's export drops its old chats and turns by itself, so of all turns only rows and messages are followed. */
function isFollowed({ kind }: Draft, { format = "", covers }: ImportContext): boolean {
  if (UNFOLLOWED.includes(format)) return false;
  return kind !== "episodic" || covers === "period" || ["csv", "json"].includes(format);
}

/** A turn is known by its time, and a keyed memory by its key. */
function wordingOf({ kind, key, text, validFrom }: Draft, lead = ""): string | undefined {
  if (kind === "episodic" || key !== undefined || text === undefined) return undefined;
  return digest(lead && text.startsWith(lead) ? text.slice(lead.length + 2) : text, validFrom);
}

export function hasRequest({ text = "" }: Draft): boolean {
  return forgetRequestsIn(text).length > 0;
}
