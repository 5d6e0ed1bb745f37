import { posix } from "node:path";
import { addToGroup, type Kind, label, type Version } from "@annalist/core";
import type { Stream, TransferContext } from "@annalist/engine";
import { digest } from "../source-item.ts";
import { type Entry, type Stored, storedOf } from "./comparison.ts";
import type { Origin } from "./origin.ts";

// 9fdb9eb recorded neither the file that a memory came from nor its owner. This tells them from what it did record.

/** How many of a text's colons may end the words that lead it. */
const LEAD_ENDS = 8;
/** Enough of a text to look it up by. */
const OPENING = 60;

/** A space's memories of some kinds that 9fdb9eb or an earlier release imported. */
export async function unrecordedIn(store: TransferContext, space: Stream, kinds: Iterable<Kind>): Promise<Version[]> {
  const found: Version[] = [];
  for await (const version of store.labelled(space, [...kinds].map(label.kind))) {
    const { imported, source } = version.content;
    // All that follows was written by a later release.
    if (imported && version.standing.version === 1) break;
    if (!imported && source?.reference && /^[\w-]{16}\.[\w-]{16}$/.test(source.fingerprint ?? "")) found.push(version);
  }
  return found;
}

/** Whether it is a row that named no user, as its fingerprint shows. */
export function isOwnerless({ content, session }: Version): boolean {
  const [identity, said] = content.source?.fingerprint?.split(".") ?? [];
  return identity === digest(said, session, undefined);
}

/**
 * Those of the memories that came from the source's files. One did if it was written in one commit with others that the
 * file still has, and from a file of that name. A note that has vanished has become the one that has all its paragraphs.
 */
export async function fromSameFiles(versions: Version[], entries: Entry[], origin: Origin): Promise<Stored[]> {
  const byIdentity = new Map(entries.flatMap((entry) => entry.identities.map((it) => [it, entry] as const)));
  const byBlock = new Map(entries.map((entry) => [entry.block, entry]));
  const entryOf = ({ content }: Version): Entry | undefined =>
    byIdentity.get(label.imported(content.source?.fingerprint ?? ""));
  const namesOf = ({ file }: Entry): string[] | undefined => origin.files.get(file)?.noteNames;
  const notesOfCommit = new Map<string, Set<string[]>>();
  for (const version of versions) {
    const entry = entryOf(version);
    const names = entry && namesOf(entry);
    if (names) notesOfCommit.set(version.recordedAt, (notesOfCommit.get(version.recordedAt) ?? new Set()).add(names));
  }

  // A chat that was read as a note may have gone on since.
  const misread = new Map(
    entries.flatMap((it) =>
      it.isRetracted && origin.files.get(it.file)?.covers === "period" ? [[it.text.slice(0, OPENING), it]] : [],
    ),
  );
  const stored: Stored[] = [];
  const groups = new Map<string, { memory: Stored; entry?: Entry; names?: string[] }[]>();
  for (const version of versions) {
    const { recordedAt, content } = version;
    const entry = entryOf(version);
    const grown = entry ? undefined : misread.get(content.text.slice(0, OPENING));
    if (grown?.text.startsWith(content.text)) {
      stored.push({ ...storedOf(version), files: [grown.file] });
      continue;
    }
    const { names, block } = entry
      ? { names: namesOf(entry), block: entry.block }
      : (blockOf(version, [...(notesOfCommit.get(recordedAt) ?? [])]) ?? {});
    // A row with no id has its file's name as its reference.
    const group = JSON.stringify(
      names
        ? [names, notesOfCommit.get(recordedAt)?.has(names) && recordedAt]
        : [content.source?.reference, recordedAt],
    );
    addToGroup(groups, group, { memory: { ...storedOf(version), block }, entry, names });
  }

  for (const group of groups.values()) {
    const left = group.flatMap(({ entry }) => entry ?? []);
    // A table of the same name is the same if it still has most of its rows. A note is edited more freely.
    const isSame = group[0]?.names ? 3 * left.length >= group.length : 2 * left.length > group.length;
    const file = isSame ? left[0]?.file : await renamedTo(group);
    if (file) stored.push(...group.map(({ memory }) => ({ ...memory, files: [file] })));
  }
  return stored;

  async function renamedTo(note: { memory: Stored; names?: string[] }[]): Promise<string | undefined> {
    const [file, ...others] = new Set(note.map(({ memory }) => memory.block && byBlock.get(memory.block)?.file));
    if (!file || others.length > 0 || note.length < 2) return undefined;
    return (await origin.lacks(`${posix.dirname(file)}/${note[0]?.names?.[0]}${posix.extname(file)}`))
      ? file
      : undefined;
  }
}

/** Which paragraph of which note a memory is. Each guess is checked against its fingerprint. */
function blockOf({ content }: Version, notes: string[][]): { names: string[]; block: string } | undefined {
  const { text, metadata, source } = content;
  if (!source?.reference?.startsWith("markdown:")) return undefined;
  const headings = (metadata?.headings ?? []) as string[];
  const ends = [...text.slice(0, 2_000).matchAll(/:\s/g)].slice(0, LEAD_ENDS).map(({ index }) => index);
  for (const end of [undefined, ...ends]) {
    const [lead, words] = end === undefined ? [[], text] : [text.slice(0, end).split(" > "), text.slice(end + 2)];
    for (const above of [headings, [...headings, ...lead.slice(-1)]]) {
      const names = [...notes, lead.slice(0, 1)].find(
        (it) => source.reference === `markdown:${digest(it, above, words, {})}`,
      );
      if (names) return { names, block: digest(above, words, {}) };
    }
  }
  return undefined;
}
