import { posix } from "node:path";
import { addToGroup, fileNameOf, type ImportRequest, label, millis, type Version } from "@annalist/core";
import type { ImportItem, Withdrawal } from "@annalist/engine";
import type { Origin } from "./origin.ts";
import { type Compared, similarPairs, surePairs } from "./pairs.ts";

// Compares what some files have now with what earlier imports took from them. Nothing here reads or writes a store.

/** A file may lose this many memories without looking incomplete. */
const FEW = 5;
/** Stands for the file of the memories whose own has left the imported folder. */
export const NO_FILE = "";

/** An item of the source. */
export interface Entry extends Compared {
  /** Its place among the import's items. */
  index: number;
  fingerprint: string;
  file: string;
  /** Each label by which a store may know it. */
  identities: string[];
  isRetracted: boolean;
}

/** A memory of an earlier import. */
export interface Stored extends Compared {
  id: string;
  fingerprint: string;
  files: string[];
  series?: string;
  successor?: string;
  isForgotten: boolean;
}

export type Hint = Pick<ImportItem, "returns" | "successorOf" | "formerFiles">;

/** For each file, the series of imports of which it still has a memory. */
export type Continued = Map<string, Set<string | undefined>>;

/** What a space's comparison needs to know of the whole import. */
interface Whole extends Pick<ImportRequest, "missing"> {
  /** In any space. */
  continued: Continued;
  /** Whether the source has anything for this space, or nothing at all. */
  isTarget: boolean;
  isEmpty: boolean;
}

/** What an item and a memory are compared by. */
export function comparedOf(
  { key, kind, source, imported }: Pick<ImportItem["draft"], "key" | "kind" | "source" | "imported">,
  text: string,
  validFrom: string | undefined,
): Compared & { fingerprint: string } {
  return {
    fingerprint: source?.fingerprint ?? "",
    text,
    key,
    block: imported?.block,
    wording: imported?.wording,
    saidAt: kind === "episodic" && validFrom ? millis(validFrom) : undefined,
  };
}

export function storedOf({ standing, content }: Version): Stored {
  const { text, imported } = content;
  return {
    ...comparedOf(content, text, standing.validFrom),
    id: standing.id,
    files: imported?.files ?? [],
    series: imported?.series,
    successor: standing.supersededBy,
    isForgotten: standing.forgotten === true,
  };
}

const identityOf = ({ fingerprint }: Entry | Stored): string => label.imported(fingerprint);
const isCurrent = ({ isForgotten, successor }: Stored): boolean => !isForgotten && !successor;
/** Of the memories in one slot, one is current at a time. */
const slotOf = (it: Entry | Stored): string => (it.key === undefined ? identityOf(it) : label.key(it.key));

/** One space's share of a source, beside that space's memories of it. */
export class Comparison {
  /** Each file that still has a memory, with that memory's series. */
  readonly links: [file: string, series: string | undefined][] = [];
  readonly hints = new Map<number, Hint>();
  readonly withdrawals: Withdrawal[] = [];
  /** The series that each file goes on with. It has no value if the file leaves memories behind, and so starts another. */
  readonly series = new Map<string, string | undefined>();
  /** For each file that looks incomplete, how many memories stay though it lacks them. */
  readonly spared = new Map<string, number>();
  readonly #entries: Entry[];
  readonly #stored: Stored[];
  readonly #origin: Origin;
  readonly #vanished: Set<string>;
  readonly #byIdentity = new Map<string, Entry[]>();
  /** The memories that no other of the same source has replaced. */
  readonly #latest: Stored[];
  /** The entries that have no such memory, by their file. */
  readonly #fresh = new Map<string, Entry[]>();
  /** For each file of the source, and each that has become one of those, its path now. */
  readonly #heirs: Map<string, string>;

  /** `vanished` has the memories' files that no longer exist. */
  constructor(entries: Entry[], stored: Stored[], origin: Origin, vanished: Set<string>) {
    this.#entries = entries;
    this.#stored = stored;
    this.#origin = origin;
    this.#vanished = vanished;
    for (const entry of entries) for (const it of entry.identities) addToGroup(this.#byIdentity, it, entry);
    const ids = new Set(stored.map(({ id }) => id));
    this.#latest = stored.filter(({ successor = "" }) => !ids.has(successor));
    const held = new Set(this.#latest.flatMap((it) => this.#entriesOf(it)));
    for (const it of entries) if (!held.has(it) && !it.isRetracted) addToGroup(this.#fresh, it.file, it);

    this.#heirs = new Map([...origin.files.keys()].map((file) => [file, file]));
    this.#findRenamings();
    for (const memory of this.#latest) {
      for (const { file } of this.#entriesOf(memory))
        if (this.#filesNow(memory).includes(file)) this.#link(file, memory);
    }
    this.#findReturns();
  }

  #entriesOf(memory: Stored): Entry[] {
    return this.#byIdentity.get(identityOf(memory)) ?? [];
  }

  #filesNow({ files }: Stored): string[] {
    return files.flatMap((file) => this.#heirs.get(file) ?? []);
  }

  #link(file: string, { series }: Stored): void {
    this.links.push([file, series]);
    if (series !== undefined) this.series.set(file, series);
  }

  #hint({ index }: Entry, hint: Hint): void {
    this.hints.set(index, { ...this.hints.get(index), ...hint });
  }

  /** A file that has vanished has become the one that has most of its content: a note under any name, a table under its own. */
  #findRenamings(): void {
    const byBlock = new Map<string | undefined, Entry[]>();
    for (const it of [...this.#fresh.values()].flat())
      for (const sign of it.block ? [it.block, it.wording] : []) if (sign) addToGroup(byBlock, sign, it);
    const byFile = new Map<string, Stored[]>();
    for (const it of this.#latest)
      for (const file of it.files) if (this.#vanished.has(file)) addToGroup(byFile, file, it);

    const formerFiles = new Map<string, string[]>();
    for (const [old, memories] of byFile) {
      const shares = new Map<string, Stored[]>();
      for (const memory of memories) {
        const entries = [
          ...this.#entriesOf(memory),
          ...[memory.block, memory.wording].flatMap((it) => byBlock.get(it) ?? []),
        ];
        const files = new Set(entries.map(({ file }) => file));
        for (const file of files)
          if (memory.block || fileNameOf(file) === fileNameOf(old)) addToGroup(shares, file, memory);
      }
      const [file, shared = []] = [...shares].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
      // In a folder, whose other files bear it out, half is enough.
      const least = memories.filter((it) => !it.isForgotten).length + (this.#origin.holds(file ?? "") ? 0 : 1);
      if (!file || 2 * shared.length < least) continue;
      // Notes that have nothing to do with each other may well share one line.
      const isNear = this.#origin.holds(old) || posix.dirname(old) === posix.dirname(file);
      if (shared.length === 1 && !isNear && fileNameOf(old) !== fileNameOf(file)) continue;
      this.#heirs.set(old, file);
      for (const memory of shared) this.#link(file, memory);
      addToGroup(formerFiles, file, old);
    }
    for (const it of this.#entries)
      if (formerFiles.has(it.file)) this.#hint(it, { formerFiles: formerFiles.get(it.file) });
  }

  /** An earlier version counts again only if its own file has gone back to it. In another file, it is just old. */
  #findReturns(): void {
    const fingerprints = new Set(this.#entries.map(({ fingerprint }) => fingerprint));
    const retracted = new Set(this.#entries.filter((it) => it.isRetracted).map(identityOf));
    const unkeyed = new Set(this.#stored.flatMap(({ id, key }) => (key === undefined ? id : [])));
    const currentLast = this.#stored.toSorted((a, b) => Number(isCurrent(a)) - Number(isCurrent(b)));
    const lastIn = new Map(currentLast.map((it) => [slotOf(it), it]));
    for (const entry of this.#entries) {
      const last = lastIn.get(slotOf(entry));
      if (!last || retracted.has(identityOf(entry)) || !this.#filesNow(last).includes(entry.file)) continue;
      const isOver = last.successor ? unkeyed.has(last.successor) : !fingerprints.has(last.fingerprint);
      if (isOver || last.isForgotten) this.#hint(entry, { returns: true });
    }
  }

  /** Works out what becomes of the memories that their files no longer have. */
  follow(whole: Whole): void {
    const groupOf = (file: string, { series }: Stored): string => JSON.stringify([file, series]);
    const wouldHave = this.#expectation(whole);
    const current = new Map<string, Stored[]>();
    const gone = new Map<string, Stored[]>();
    for (const memory of this.#latest) {
      const filesNow = this.#filesNow(memory);
      for (const file of isCurrent(memory) ? new Set([NO_FILE, ...filesNow]) : [])
        addToGroup(current, groupOf(file, memory), memory);
      const having = this.#entriesOf(memory).map(({ file }) => file);
      const without = memory.files.filter((it) => !having.includes(this.#heirs.get(it) ?? NO_FILE));
      const lacking = without.filter((it) => wouldHave(it, memory));
      for (const it of without) if (!lacking.includes(it) && !this.series.has(it)) this.series.set(it, undefined);
      if (lacking.length === 0) continue;
      const others = memory.files.filter((it) => !lacking.includes(it) && !this.#vanished.has(it));
      const files = [...new Set([...others, ...having])];
      if (files.length > 0) this.withdrawals.push({ id: memory.id, files });
      else addToGroup(gone, groupOf(filesNow[0] ?? NO_FILE, memory), memory);
    }
    for (const [group, memories] of gone) this.#settle(memories, current.get(group) ?? [], whole);
  }

  /** Tells whether a file would have a memory, if its source still did. */
  #expectation({ continued, isTarget }: Whole): (file: string, memory: Stored) => boolean {
    return (old, { saidAt, series }) => {
      const file = this.#heirs.get(old);
      if (!file) return saidAt === undefined && this.#vanished.has(old) && this.#origin.holds(old);
      const { covers, period: [from, to] = [0, 0] } = this.#origin.files.get(file) ?? {};
      const isContinued = continued.get(file)?.has(series) === true;
      if (covers !== "period") return covers === "all" && (isTarget || isContinued);
      // With no time, it is a chat that was misread.
      return saidAt === undefined || (isContinued && from < saidAt && saidAt <= to);
    };
  }

  /** Replaces, withdraws or spares what is `gone` from one file and one series. `current` is all that those have. */
  #settle(gone: Stored[], current: Stored[], { continued, isEmpty, missing }: Whole): void {
    const { series } = gone[0] as Stored;
    const [file = NO_FILE] = this.#filesNow(gone[0] as Stored);
    const { noteNames, hasRefusals } = this.#origin.files.get(file) ?? {};
    const sure = surePairs(gone, this.#fresh.get(file) ?? []);
    this.#replace(file, sure);
    const fresh = this.#fresh.get(file) ?? [];
    const rest = gone.filter((it) => !sure.has(it) && isCurrent(it));
    const edits = similarPairs(rest, fresh);
    const lost = new Set(rest.filter((it) => !edits.has(it)));

    const hasLostMost = rest.length > FEW && 2 * rest.length > current.length;
    function looksIncomplete(): boolean {
      if (isEmpty) return true;
      if (file === NO_FILE) return hasLostMost || ![...continued.values()].some((it) => it.has(series));
      const isContinued = continued.get(file)?.has(series) || sure.size > 0;
      // A note is edited by hand, and may lose any part. The rows of two tables may be alike by their pattern alone.
      if (noteNames) return !isContinued && edits.size === 0 && lost.size > FEW;
      if (!isContinued) return rest.length > FEW;
      const isCutOff = lost.size > FEW && fresh.length <= 1 && current.slice(-FEW).every((it) => lost.has(it));
      return hasLostMost || isCutOff;
    }
    const isFollowed = missing ? missing === "forget" : !looksIncomplete();
    if (isFollowed) this.#replace(file, edits);
    else if (rest.length > 0 && (this.series.get(file) ?? series) === series) this.series.set(file, undefined);

    // A row that cannot be read may be any of them.
    const spared = !isFollowed ? rest.length : hasRefusals && !missing ? lost.size : 0;
    if (spared === 0) for (const { id } of lost) this.withdrawals.push({ id, files: [] });
    else this.spared.set(file, spared + (this.spared.get(file) ?? 0));
  }

  #replace(file: string, pairs: Map<Stored, Entry>): void {
    for (const [{ id, block, wording }, entry] of pairs) {
      const isSame = block !== undefined && block === entry.block;
      const hasSameWords = wording !== undefined && wording === entry.wording;
      this.#hint(entry, { returns: true, successorOf: { id, isSame, hasSameWords } });
    }
    const taken = new Set(pairs.values());
    this.#fresh.set(file, this.#fresh.get(file)?.filter((it) => !taken.has(it)) ?? []);
  }
}
