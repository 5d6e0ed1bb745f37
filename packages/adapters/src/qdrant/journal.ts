import { AnnalistError } from "@annalist/core";
import { Corpus, type KeyStore, ORIGIN, type SearchChange, yieldIfDue } from "@annalist/engine";
import type { Schemas } from "@qdrant/js-client-rest";
import { keyringOf, openChange, sealChange } from "../journal/sealed-change.ts";
import type { Pointer } from "../remote/generations.ts";
import { uuidOf } from "../remote/server.ts";
import type { Collection } from "./collection.ts";
import type { Owner } from "./filters.ts";

// Qdrant cannot give a past moment's keyword statistics, or a turn's neighbours, without a request for each value. So it
// keeps the changes, and each process folds them into a corpus. Every revision has one point, which is never updated.

interface JournalPayload extends Owner {
  revision: number;
  /** Absent if the event changes nothing. `sealed` is in base64. */
  change?: { id: string; clear: string; sealed?: string };
}

/** A corpus, and how far into the journal it has read. */
export interface Loaded extends Owner, Pointer {
  corpus: Corpus;
  /** Every entry up to this revision is known to have its vectors in Qdrant. */
  embeddedUpTo: number;
}

const PAGE = 500;

export function emptyCorpus(owner: Owner): Loaded {
  return { ...owner, revision: ORIGIN.revision, hash: ORIGIN.hash, corpus: new Corpus(), embeddedUpTo: 0 };
}

/** The points of the revisions after `from` and up to `to`. */
export async function journalPoints(
  keys: KeyStore,
  owner: Owner,
  from: number,
  to: number,
  changes: SearchChange[],
): Promise<Schemas["PointStruct"][]> {
  const entries = changes.filter(({ entry }) => entry);
  const keyring = await keyringOf(keys, owner.space, entries);
  const byRevision = new Map<number, JournalPayload["change"]>();
  for (const change of changes) {
    const { revision, id, clear, sealed } = sealChange(change, keyring);
    byRevision.set(revision, { id, clear, sealed: sealed ? Buffer.from(sealed).toString("base64") : undefined });
  }
  return revisionsAfter(from, to).map((revision) => ({
    id: journalId(owner, revision),
    vector: {},
    payload: { ...owner, revision, change: byRevision.get(revision) } satisfies JournalPayload,
  }));
}

/** Folds the journal in, up to a pointer. */
export async function foldUpTo(collection: Collection, keys: KeyStore, loaded: Loaded, end: Pointer): Promise<void> {
  while (loaded.revision < end.revision) {
    const revisions = revisionsAfter(loaded.revision, Math.min(loaded.revision + PAGE, end.revision));
    const page = await collection.retrieve<JournalPayload>(revisions.map((revision) => journalId(loaded, revision)));
    if (page.length < revisions.length) throw new JournalGap(loaded.space);
    const changes = page
      .sort((a, b) => a.revision - b.revision)
      .flatMap(({ revision, change }) => (change ? { revision, ...change } : []));
    const entries = changes.filter(({ sealed }) => sealed !== undefined);
    const keyring = await keyringOf(keys, loaded.space, entries);
    const opened: SearchChange[] = [];
    for (const { sealed, ...change } of changes) {
      await yieldIfDue();
      opened.push(
        openChange({ ...change, sealed: sealed === undefined ? null : Buffer.from(sealed, "base64") }, keyring),
      );
    }
    for (const change of opened) loaded.corpus.apply(change);
    loaded.revision += revisions.length;
    // A hash is known only where a pointer has been.
    loaded.hash = loaded.revision === end.revision ? end.hash : "";
  }
}

/** The replica that answered is behind, or a rebuild has just swept the generation. */
export class JournalGap extends AnnalistError {
  constructor(space: string) {
    super(
      "unavailable",
      `Qdrant lacks part of the search index of ${space}; try again, and run rebuild if this keeps happening`,
    );
  }
}

function journalId({ space, generation }: Owner, revision: number): string {
  return uuidOf(space, generation, revision);
}

function revisionsAfter(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index + 1);
}
