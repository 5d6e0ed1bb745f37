import { addToGroup, describe, fileNameOf, label, millis } from "@annalist/core";
import type { Withdrawal } from "@annalist/engine";
import type { Importing } from "../commit.ts";
import type { Destinations } from "../destinations.ts";
import type { Waiting } from "../pending-import.ts";
import { Comparison, type Entry, type Hint, type Stored, storedOf } from "./comparison.ts";
import { fromSameFiles, unrecordedIn } from "./unrecorded.ts";

/** How a source has changed since it was last imported. */
export interface Changes {
  /** By the item's index. */
  hints: Map<number, Hint>;
  /** By space. */
  withdrawals: Map<string, Withdrawal[]>;
}

export async function changesOf({ store, pending, origin }: Importing, destinations: Destinations): Promise<Changes> {
  const changes: Changes = { hints: new Map(), withdrawals: new Map() };
  if (!origin || !pending.mayFollow) return changes;
  const labels = [origin.folder, ...new Set([...origin.files.keys()].map(fileNameOf))].map(label.importedFrom);
  const known = new Map<string, { stored: Stored[]; unrecorded: Awaited<ReturnType<typeof unrecordedIn>> }>();
  for (const name of await destinations.reachable()) {
    const space = await store.named(name);
    const stored: Stored[] = [];
    for await (const version of store.labelled(space, labels)) stored.push(storedOf(version));
    const recorded = new Set(stored.flatMap(({ files }) => files));
    const hasNewFile = destinations.spaces.has(name) && [...origin.files.keys()].some((file) => !recorded.has(file));
    const unrecorded = hasNewFile ? await unrecordedIn(store, space, pending.followedKinds) : [];
    if (stored.length + unrecorded.length > 0) known.set(name, { stored, unrecorded });
  }
  if (known.size === 0) return changes;

  const entries = new Map<string, Entry[]>();
  for await (const waiting of pending.items()) {
    const space = destinations.of(waiting);
    if (waiting.file !== undefined && known.has(space)) addToGroup(entries, space, entryOf(waiting, waiting.file));
  }
  const comparisons = new Map<string, Comparison>();
  for (const [space, { stored, unrecorded }] of known) {
    const own = entries.get(space) ?? [];
    const vanished = new Set<string>();
    for (const file of new Set(stored.flatMap(({ files }) => files))) if (await origin.lacks(file)) vanished.add(file);
    const all = [...(await fromSameFiles(unrecorded, own, origin)), ...stored];
    comparisons.set(space, new Comparison(own, all, origin, vanished));
  }
  const continued = new Set([...comparisons.values()].flatMap((it) => [...it.continued]));
  for (const [space, comparison] of comparisons) {
    changes.withdrawals.set(
      space,
      comparison.withdrawals(continued, destinations.spaces.has(space) || pending.isEmpty),
    );
    for (const [index, hint] of comparison.hints) changes.hints.set(index, hint);
  }
  return changes;
}

function entryOf({ index, draft, formers = [], unredacted = [], retracted }: Waiting, file: string): Entry {
  const { text = describe(draft), key, kind, validFrom, source, imported } = draft;
  const fingerprint = source?.fingerprint ?? "";
  return {
    index,
    file,
    fingerprint,
    identities: [...new Set([fingerprint, ...formers, ...unredacted].map(label.imported))],
    text,
    key,
    block: imported?.block,
    saidAt: kind === "episodic" && validFrom ? millis(validFrom) : undefined,
    isRetracted: retracted !== undefined,
  };
}
