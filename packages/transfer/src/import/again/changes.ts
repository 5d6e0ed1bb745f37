import { randomUUID } from "node:crypto";
import { addToGroup, describe, fileNameOf, label } from "@annalist/core";
import type { Withdrawal } from "@annalist/engine";
import type { Destinations } from "../destinations.ts";
import type { Importing } from "../importing.ts";
import type { Waiting } from "../pending-import.ts";
import {
  Comparison,
  type Continued,
  comparedOf,
  type Entry,
  type Hint,
  NO_FILE,
  type Stored,
  storedOf,
} from "./comparison.ts";
import { fromSameFiles, unrecordedIn } from "./unrecorded.ts";

/** How a source has changed since it was last imported. */
export interface Changes {
  /** By the item's index. */
  hints: Map<number, Hint>;
  /** By space. */
  withdrawals: Map<string, Withdrawal[]>;
  /** The series of imports that a file continues or starts. */
  seriesOf(file: string): string;
}

export async function changesOf(importing: Importing, destinations: Destinations): Promise<Changes> {
  const { request, pending, origin, report } = importing;
  const comparisons = await comparisonsOf(importing, destinations);
  const continued: Continued = new Map();
  for (const [file, series] of [...comparisons.values()].flatMap(({ links }) => links))
    continued.set(file, (continued.get(file) ?? new Set()).add(series));

  const { missing } = request;
  const { isEmpty } = pending;
  const hints = new Map<number, Hint>();
  const withdrawals = new Map<string, Withdrawal[]>();
  const series = new Map<string, string | undefined>();
  for (const [space, comparison] of comparisons) {
    comparison.follow({ continued, missing, isEmpty, isTarget: isEmpty || destinations.spaces.has(space) });
    withdrawals.set(space, comparison.withdrawals);
    for (const [index, hint] of comparison.hints) hints.set(index, hint);
    for (const [file, it] of comparison.series) series.set(file, it ?? series.get(file));
    for (const [file, count] of missing ? [] : comparison.spared) {
      const found = `${file || origin?.folder} lacks ${count} of its memories in ${space}`;
      const help = "To forget them, set missing (--missing) to forget.";
      report.warnings.add(`${found}. They stay, since it may be incomplete or another source. ${help}`);
    }
  }
  const started = randomUUID().slice(0, 8);
  const ofSource = series.has(NO_FILE) ? undefined : [...series.values()].find(Boolean);
  return { hints, withdrawals, seriesOf: (file) => (series.has(file) ? series.get(file) : ofSource) ?? started };
}

/** One for each space that has memories of the source. */
async function comparisonsOf(
  { store, pending, origin }: Importing,
  destinations: Destinations,
): Promise<Map<string, Comparison>> {
  const comparisons = new Map<string, Comparison>();
  if (!origin || !pending.mayFollow) return comparisons;
  const openings = [...pending.openings.values()].flat().map(label.worded);
  const known = new Map<string, { stored: Stored[]; unrecorded: Awaited<ReturnType<typeof unrecordedIn>> }>();
  for (const name of await destinations.reachable()) {
    const space = await store.named(name);
    const files = [...origin.files.keys()];
    for await (const { content } of openings.length > 0 ? store.labelled(space, openings) : [])
      files.push(...(content.imported?.files ?? []));
    const labels = [origin.folder, ...new Set(files.map(fileNameOf))].map(label.importedFrom);
    const stored: Stored[] = [];
    for await (const version of store.labelled(space, labels)) stored.push(storedOf(version));
    const recorded = new Set(stored.flatMap(({ files }) => files));
    const hasNewFile = destinations.spaces.has(name) && [...origin.files.keys()].some((file) => !recorded.has(file));
    const unrecorded = hasNewFile ? await unrecordedIn(store, space, pending.followedKinds) : [];
    if (stored.length + unrecorded.length > 0) known.set(name, { stored, unrecorded });
  }
  if (known.size === 0) return comparisons;

  const entries = new Map<string, Entry[]>();
  for await (const waiting of pending.items()) {
    const space = destinations.of(waiting);
    if (waiting.file !== undefined && known.has(space)) addToGroup(entries, space, entryOf(waiting, waiting.file));
  }
  for (const [space, { stored, unrecorded }] of known) {
    const own = entries.get(space) ?? [];
    const vanished = new Set<string>();
    for (const file of new Set(stored.flatMap(({ files }) => files))) if (await origin.lacks(file)) vanished.add(file);
    const all = [...(await fromSameFiles(unrecorded, own, origin)), ...stored];
    comparisons.set(space, new Comparison(own, all, origin, vanished));
  }
  return comparisons;
}

function entryOf({ index, draft, formers = [], unredacted = [], retracted }: Waiting, file: string): Entry {
  const compared = comparedOf(draft, draft.text ?? describe(draft), draft.validFrom);
  return {
    ...compared,
    index,
    file,
    identities: [...new Set([compared.fingerprint, ...formers, ...unredacted].map(label.imported))],
    isRetracted: retracted !== undefined,
  };
}
