import type { Draft, JsonObject, Secrets } from "@annalist/core";
import type { ImportItem } from "@annalist/engine";
import { draftsOf, fingerprintOf, type Reading } from "./drafts.ts";
import type { ImportContext } from "./import-context.ts";
import type { Block } from "./markdown/blocks.ts";
import { digest, ownerOf, type SourceItem } from "./source-item.ts";

// Recognises the memories that ff9c6bc and 9fdb9eb imported, so that importing their source again revises them and adds
// no copies. Each read some items differently, which a format reports as the item's `former` or `earlier`, and both
// redacted less. Stores hold the fingerprints that came of that, so nothing here may change what it computes.

type Owner = SourceItem["user"];
type Seen = Map<string, number>;

/** One piece of an item, with the fingerprint to store and the others by which a store may know it. */
type Piece = Pick<ImportItem, "draft" | "formers" | "unredacted"> & { fingerprint: string };

/** Finds the fingerprints of one import's items. */
export class FormerFingerprints {
  readonly #claimed = new Set<string>();

  /** A long text that has lost its markup may make fewer pieces than it did. The pieces left over come last. */
  piecesOf(item: SourceItem, read: Reading, reference: string, owner: Owner, seen: ImportContext["seen"]): Piece[] {
    const { earlier, id } = item;
    if (!earlier) return this.#piecesOf(item, read, reference, owner, seen);
    const formerOwner = ownerOf(earlier);
    const olds = this.#piecesOf(earlier, readingOf(earlier, reference, read.secrets), reference, formerOwner, seen);
    return read.drafts.map((draft, index) => {
      const old = olds[index];
      const fingerprint = fingerprintOf(draft, id ?? old?.fingerprint, index, owner, seen.redacted);
      return {
        draft,
        fingerprint,
        formers: old && [old.fingerprint, ...(old.formers ?? [])],
        unredacted: old?.unredacted,
      };
    });
  }

  #piecesOf(item: SourceItem, read: Reading, reference: string, owner: Owner, seen: ImportContext["seen"]): Piece[] {
    const formerly = readingOf(item.former, reference, read.secrets);
    const hasSecret = read.redacted.length + formerly.redacted.length > 0;
    const unredacted = hasSecret ? this.#unredacted(item, read, owner, seen.unredacted) : [];
    return [...read.drafts, ...formerly.drafts.slice(read.drafts.length)].map((draft, index) => {
      const [fingerprint, old] = fingerprintsOf(item, draft, formerly, index, owner, seen.redacted);
      return {
        draft,
        fingerprint,
        formers: old ? this.#claim(owner, old) : undefined,
        unredacted: unredacted[index]?.filter((it) => it !== fingerprint && it !== old),
      };
    });
  }

  /** These are only looked up, and never stored: a short secret could be found by trying each one against them. */
  #unredacted(item: SourceItem, { secrets }: Reading, owner: Owner, seen: Seen): string[][] {
    const rules = secrets?.findFormerly && { find: secrets.findFormerly, redactAll: true };
    const formerly = readingOf(item.former, "unused", rules);
    const { drafts } = readingOf(item, "unused", rules);
    return drafts.map((draft, index) => fingerprintsOf(item, draft, formerly, index, owner, seen));
  }

  /** Equal facts in several notes made one memory. It goes to the first of them, and the rest are new. */
  #claim(owner: Owner, former: string): string[] | undefined {
    const { size } = this.#claimed;
    return this.#claimed.add(digest(owner, former)).size > size ? [former] : undefined;
  }
}

function readingOf(item: SourceItem["former"], reference: string, secrets: Secrets | undefined): Reading {
  const reading = item && draftsOf(item.memory, reference, secrets);
  return reading && "drafts" in reading ? reading : { drafts: [], redacted: [], secrets };
}

/** A piece's fingerprint, and then that of its former reading if it has one. */
function fingerprintsOf(
  { id, former }: SourceItem,
  draft: Draft,
  { drafts: olds }: Reading,
  piece: number,
  owner: Owner,
  seen: Seen,
): [string, ...string[]] {
  const old = olds[piece] && fingerprintOf(olds[piece], former?.id, piece, owner, seen);
  // An item with no id stays known by its former reading, so that it takes no equal item's place.
  const own = fingerprintOf(draft, id ?? old, piece, owner, seen);
  return old ? [own, old] : [own];
}

const ISO_DAY = /\d{4}-(?:0[1-9]|1[0-2])-(?:[0-2]\d|3[01])/;
const MEMORY_TITLE = /^(long-term )?memor(y|ies)(\.md)?$/i;

/** A block of a note as ff9c6bc read it: under one heading, and dated only by an ISO date. */
export function formerBlock(
  { text, isCode, headings }: Block,
  metadata: JsonObject | undefined,
  fileName: string,
  about: JsonObject,
): SourceItem {
  const titles = headings.map(({ title }) => title).filter(Boolean);
  const day = [fileName.replace(/.*\//, ""), ...titles].findLast((it) => ISO_DAY.test(it))?.match(ISO_DAY)?.[0];
  const title = titles.findLast((it) => !ISO_DAY.test(it) && !MEMORY_TITLE.test(it));
  const said = title ? `${title}:${isCode ? "\n" : " "}${text}` : text;
  return { memory: { text: said, validFrom: day, metadata }, id: digest(said, day, about) };
}
