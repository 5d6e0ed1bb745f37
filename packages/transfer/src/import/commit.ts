import { addToGroup, footprintOf, inRuns, label } from "@annalist/core";
import type { ImportItem, Outcome, Withdrawal } from "@annalist/engine";
import { type Changes, changesOf } from "./again/changes.ts";
import { Destinations } from "./destinations.ts";
import { type Moment, meantBy, momentOf, type Saved } from "./forget-orders.ts";
import type { Importing } from "./importing.ts";
import { asked, OrderedExchanges } from "./ordered-exchanges.ts";
import type { Waiting } from "./pending-import.ts";

export type Counts = Record<Outcome, number>;

/** How many memories, and how many bytes of them, are held at a time. */
const HELD = 1_000;
const HELD_LENGTH = 4_000_000;

/** Works out where the items go and what they change. Nothing is written before `commit`. */
export async function prepare(importing: Importing): Promise<{ spaces: Set<string>; commit(): Promise<Counts> }> {
  const { store, request, pending } = importing;
  const destinations = await Destinations.of(importing);
  const changes = await changesOf(importing, destinations);
  const ordered = await orderedForgotten(importing, destinations);
  const exchanges = await OrderedExchanges.of(importing, ordered.moments);
  const counts: Counts = {
    imported: 0,
    replaced: 0,
    renamed: 0,
    revised: 0,
    forgotten: 0,
    restored: 0,
    kept: 0,
    erased: 0,
    present: 0,
    absent: 0,
  };

  /** Takes items out of the spaces where an earlier release put them. One that was changed or erased there is left at that. */
  async function moved(batch: Waiting[]): Promise<Waiting[]> {
    const bySpace = new Map<string | undefined, Waiting[]>();
    for (const waiting of batch) addToGroup(bySpace, destinations.formerOf(waiting), waiting);
    const settled = new Set<Waiting>();
    for (const [space, items] of bySpace) {
      if (space === undefined) continue;
      const retractions = items.map((it): ImportItem => ({ ...it, retracted: "misread" }));
      const { outcomes } = await store.importMemories(await store.named(space), retractions, request);
      for (const [index, outcome] of outcomes.entries()) {
        const item = items[index] as Waiting;
        if (outcome === "forgotten" || !item.retracted) counts[outcome]++;
        if (outcome === "kept" || outcome === "erased") settled.add(item);
      }
    }
    return batch.filter((it) => !settled.has(it));
  }

  /** What a dry run would have written by now: each item's fingerprint, by its space and identity. */
  const rehearsed = new Map<string, string>();

  /** A dry run does not see its own earlier batches in the store. */
  function afterRehearsed(space: string, { draft, retracted }: Waiting, outcome: Outcome): Outcome {
    const fingerprint = draft.source?.fingerprint ?? "";
    const identity = `${space} ${label.imported(fingerprint)}`;
    const earlier = rehearsed.get(identity);
    if (retracted) return rehearsed.delete(identity) ? "forgotten" : outcome;
    if (outcome !== "imported" && outcome !== "replaced") return outcome;
    rehearsed.set(identity, fingerprint);
    return earlier === undefined ? outcome : earlier === fingerprint ? "present" : "replaced";
  }

  async function write(batch: Waiting[]): Promise<void> {
    const bySpace = new Map<string, Waiting[]>();
    for (const waiting of await moved(batch)) addToGroup(bySpace, destinations.of(waiting), waiting);
    for (const [space, items] of bySpace) {
      const { outcomes, requests } = await store.importMemories(await store.named(space), items, request);
      for (const [index, outcome] of outcomes.entries()) {
        const item = items[index] as Waiting;
        // What is retracted has been counted as left out.
        if (outcome === "erased" && item.retracted) continue;
        const counted = request.dryRun ? afterRehearsed(space, item, outcome) : outcome;
        counts[counted]++;
        if (counted === "imported") exchanges.add(space, item.draft);
      }
      counts.forgotten += requests;
    }
  }

  async function commit(): Promise<Counts> {
    let done = 0;
    // The chats that ask to forget come last, since they may mean any of the rest.
    for (const areAsking of pending.asking.size > 0 ? [false, true] : [false]) {
      for await (const batch of batchesOf(finished(importing, changes, ordered.items, areAsking), destinations)) {
        await write(batch);
        done += batch.filter(({ retracted }) => !retracted).length;
        store.progress({ task: "Importing", done, total: pending.total });
      }
    }
    for (const [space, all] of [...changes.withdrawals, ...ordered.stored]) {
      for (const some of inRuns(all, HELD)) {
        const outcomes = await store.withdrawImports(await store.named(space), some, request);
        for (const outcome of outcomes) if (outcome !== "present") counts[outcome]++;
      }
    }
    counts.forgotten += exchanges.count;
    if (!request.dryRun) await exchanges.forget();
    return counts;
  }
  return { spaces: destinations.spaces, commit };
}

/** The items with all that is now known of them. */
async function* finished(
  { pending, origin, report }: Importing,
  { hints, seriesOf }: Changes,
  ordered: Set<string>,
  areAsking: boolean,
): AsyncGenerator<Waiting> {
  for await (const waiting of pending.items()) {
    const { draft, file, index } = waiting;
    if (pending.asking.has(draft.session) !== areAsking) continue;
    if (file !== undefined) draft.imported = { ...draft.imported, folder: origin?.folder, series: seriesOf(file) };
    // Only where there is one user do their words belong in the profile.
    if (pending.crowded.has(draft.session) && draft.speaker && /^(user|human)$/i.test(draft.role ?? ""))
      delete draft.role;
    const isOrdered = !waiting.retracted && ordered.has(label.imported(draft.source?.fingerprint ?? ""));
    if (isOrdered) report.skip("a saved memory that the user later asked to forget", "");
    yield { ...waiting, ...hints.get(index), ...(isOrdered && { retracted: "deleted" }) };
  }
}

async function* batchesOf(items: AsyncIterable<Waiting>, destinations: Destinations): AsyncGenerator<Waiting[]> {
  let batch: Waiting[] = [];
  let length = 0;
  /** The fingerprint of each item in the batch, by its space and identity. */
  const fingerprints = new Map<string, string>();
  for await (const waiting of items) {
    const fingerprint = `${waiting.draft.source?.fingerprint}${waiting.retracted ? " retracted" : ""}`;
    const identity = `${destinations.of(waiting)} ${label.imported(fingerprint)}`;
    // A later state of an item can replace an earlier one only once that is written.
    const isLaterState = (fingerprints.get(identity) ?? fingerprint) !== fingerprint;
    const isFull = batch.length === HELD || length > HELD_LENGTH;
    if (batch[0] && (isFull || isLaterState || batch[0].asksNothing !== waiting.asksNothing)) {
      yield batch;
      [batch, length] = [[], 0];
      fingerprints.clear();
    }
    fingerprints.set(identity, fingerprint);
    batch.push(waiting);
    length += footprintOf(waiting);
  }
  if (batch.length > 0) yield batch;
}

/** The saved memories that the source's orders to forget mean: among its items, and among those of earlier imports. */
async function orderedForgotten(
  { store, pending, report: { orders } }: Importing,
  destinations: Destinations,
): Promise<{ items: Set<string>; stored: Map<string, Withdrawal[]>; moments: Map<string, Moment[]> }> {
  const items = meantBy(orders, pending.saved);
  const inSource = new Set(pending.saved.map(({ id }) => id));
  const stored = new Map<string, Withdrawal[]>();
  const moments = new Map<string, Moment[]>();
  for (const space of orders.length > 0 ? await destinations.reachable() : []) {
    const saved: Saved[] = [];
    for await (const { standing, content } of store.labelled(await store.named(space), [label.kind("semantic")])) {
      const { reference = "", fingerprint = "" } = content.source ?? {};
      if (reference.startsWith("chatgpt:") && !inSource.has(label.imported(fingerprint)))
        saved.push({ ...standing, text: content.text, reference });
    }
    const ids = meantBy(orders, saved);
    stored.set(space, [...ids].map(asked));
    const meant = [...pending.saved, ...saved].filter(({ id }) => items.has(id) || ids.has(id));
    moments.set(space, [...orders, ...meant.flatMap(momentOf)]);
  }
  return { items, stored, moments };
}
