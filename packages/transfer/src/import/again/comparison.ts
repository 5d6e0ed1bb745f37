import { addToGroup, fileNameOf, label, millis, type Version } from "@annalist/core";
import type { ImportItem, Withdrawal } from "@annalist/engine";
import type { Origin } from "./origin.ts";
import { similarPairs } from "./similar-pairs.ts";

// Compares what some files have now with what earlier imports took from them. Nothing here reads or writes a store.

/** An item or a memory, as far as comparing needs it. */
interface Compared {
  fingerprint: string;
  text: string;
  key?: string;
  block?: string;
  /** The time of a turn. */
  saidAt?: number;
}

/** An item of the source. */
export interface Entry extends Compared {
  /** Its place among the import's items. */
  index: number;
  file: string;
  /** Each label by which a store may know it. */
  identities: string[];
  isRetracted: boolean;
}

/** A memory of an earlier import. */
export interface Stored extends Compared {
  id: string;
  files: string[];
  successor?: string;
  isForgotten: boolean;
}

export type Hint = Pick<ImportItem, "returns" | "successorOf" | "formerFiles">;

export function storedOf({ standing, content }: Version): Stored {
  const { text, key, kind, source, imported } = content;
  return {
    id: standing.id,
    fingerprint: source?.fingerprint ?? "",
    text,
    key,
    block: imported?.block,
    saidAt: kind === "episodic" ? millis(standing.validFrom) : undefined,
    files: imported?.files ?? [],
    successor: standing.supersededBy,
    isForgotten: standing.forgotten === true,
  };
}

const identityOf = ({ fingerprint }: Compared): string => label.imported(fingerprint);
const isCurrent = ({ isForgotten, successor }: Stored): boolean => !isForgotten && !successor;
/** Of the memories in one slot, one is current at a time. */
const slotOf = (it: Compared): string => (it.key === undefined ? identityOf(it) : label.key(it.key));

/** One space's share of a source, beside that space's memories of it. */
export class Comparison {
  /** The files that still have something of what they had. */
  readonly continued = new Set<string>();
  readonly hints = new Map<number, Hint>();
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
        if (this.#filesNow(memory).includes(file)) this.continued.add(file);
    }
    this.#findReturns();
  }

  #entriesOf(memory: Stored): Entry[] {
    return this.#byIdentity.get(identityOf(memory)) ?? [];
  }

  #filesNow({ files }: Stored): string[] {
    return files.flatMap((file) => this.#heirs.get(file) ?? []);
  }

  #hint({ index }: Entry, hint: Hint): void {
    this.hints.set(index, { ...this.hints.get(index), ...hint });
  }

  /** A file that has vanished has become the one that has half of its content or more: a note under any name, a table under its own. */
  #findRenamings(): void {
    const byBlock = new Map<string | undefined, Entry[]>();
    for (const it of [...this.#fresh.values()].flat()) if (it.block) addToGroup(byBlock, it.block, it);
    const byFile = new Map<string, Stored[]>();
    for (const it of this.#latest)
      for (const file of it.files) if (this.#vanished.has(file)) addToGroup(byFile, file, it);

    const formerFiles = new Map<string, string[]>();
    for (const [old, memories] of byFile) {
      const shares = new Map<string, Stored[]>();
      for (const memory of memories) {
        const entries = [...this.#entriesOf(memory), ...(byBlock.get(memory.block) ?? [])];
        const files = new Set(entries.map(({ file }) => file));
        for (const file of files)
          if (memory.block || fileNameOf(file) === fileNameOf(old)) addToGroup(shares, file, memory);
      }
      const [file, shared = []] = [...shares].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
      if (!file || 2 * shared.length < memories.filter((it) => !it.isForgotten).length) continue;
      this.#heirs.set(old, file);
      this.continued.add(file);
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

  /**
   * The memories that their files no longer have, less those whose place an entry takes. `continued` is for all spaces.
   * A file that has nothing for this space and nothing of what it had is another one, saved under the same name.
   */
  withdrawals(continued: Set<string>, isTarget: boolean): Withdrawal[] {
    const firstTimes = new Map<string, number>();
    for (const { file, saidAt = Infinity } of this.#entries)
      firstTimes.set(file, Math.min(saidAt, firstTimes.get(file) ?? Infinity));
    const wouldHave = (old: string, { saidAt }: Stored): boolean => {
      const file = this.#heirs.get(old);
      if (!file)
        return saidAt === undefined && continued.size > 0 && this.#vanished.has(old) && this.#origin.holds(old);
      const { covers } = this.#origin.files.get(file) ?? {};
      if (covers === "latest")
        return saidAt === undefined || (continued.has(file) && saidAt > (firstTimes.get(file) ?? Infinity));
      return covers === "all" && (isTarget || continued.has(file));
    };

    const withdrawals: Withdrawal[] = [];
    const gone = new Map<string | undefined, Stored[]>();
    for (const memory of this.#latest) {
      const having = this.#entriesOf(memory).map(({ file }) => file);
      const lacking = memory.files.filter((it) => wouldHave(it, memory) && !having.includes(this.#heirs.get(it) ?? ""));
      if (lacking.length === 0) continue;
      const others = memory.files.filter((it) => !lacking.includes(it) && !this.#vanished.has(it));
      const files = [...new Set([...others, ...having])];
      if (files.length > 0) withdrawals.push({ id: memory.id, files });
      else addToGroup(gone, this.#filesNow(memory)[0], memory);
    }
    for (const [file, memories] of gone) {
      const left = this.#withoutSuccessors(memories, this.#fresh.get(file ?? "") ?? []);
      for (const { id, successor } of left) if (!successor) withdrawals.push({ id, files: [] });
    }
    return withdrawals;
  }

  /** Gives a file's new entries the places of what is gone from it, and returns the memories that none takes. */
  #withoutSuccessors(gone: Stored[], fresh: Entry[]): Stored[] {
    const [memories, entries] = [new Set(gone), new Set(fresh)];
    const pair = (memory: Stored, entry: Entry): void => {
      const isSame = entry.block !== undefined && entry.block === memory.block;
      this.#hint(entry, { returns: true, successorOf: { id: memory.id, isSame } });
      memories.delete(memory);
      entries.delete(entry);
    };
    for (const field of ["block", "key"] as const) {
      const byField = new Map([...entries].map((it) => [it[field], it]));
      for (const memory of memories) {
        const entry = memory[field] !== undefined && byField.get(memory[field]);
        if (entry && entries.has(entry)) pair(memory, entry);
      }
    }
    const current = [...memories].filter((it) => isCurrent(it) && it.key === undefined);
    for (const [memory, entry] of similarPairs(
      current,
      [...entries].filter((it) => it.key === undefined),
    ))
      pair(memory, entry);
    return [...memories];
  }
}
