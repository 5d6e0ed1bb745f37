import {
  ALWAYS,
  type ClearEvent,
  compact,
  inRuns,
  label,
  NEVER,
  type Step,
  spanOf,
  type Version,
  type WriteOptions,
} from "@annalist/core";
import { retryAfterReset } from "../async/reset.ts";
import { stopsSpace } from "../log/chain.ts";
import { hashLabel } from "../log/hashes.ts";
import { eventsAt, readClear } from "../log/read.ts";
import type { KeyCopy, Storage } from "../ports/index.ts";
import { erasedAmong, lostKeys } from "../projections/lost-keys.ts";
import { versionsOf } from "../read/memories.ts";
import { openRows } from "../read/rows.ts";
import type { WriteContext } from "../write/handlers.ts";
import { type Holder, settleItem, settleKey } from "./rivals.ts";

const IDS_AT_ONCE = 1_000;

/** Takes from a copy of the key store the keys that a space lacks and has not erased. Returns how many there were. */
export async function restoreKeys(context: WriteContext, space: string, copy: KeyCopy): Promise<number> {
  const { log, keys } = context;
  const lacking = await lackingKeys(context, space);
  const offered = await copy.get(space, [...lacking.keys()]);
  const fitting: string[] = [];
  for (const [id, key] of offered) {
    if (key === "erased") continue;
    // A store that was imported has the same ids under other keys.
    await eventsAt({ log, keys: { ...keys, get: async () => offered } }, space, [lacking.get(id) as number]).then(
      () => fitting.push(id),
      (error) => stopsSpace(error) || Promise.reject(error),
    );
  }
  const erased = new Set(fitting.length > 0 ? await erasedAmong(log, space, fitting) : []);
  const restored = fitting.filter((id) => !erased.has(id));
  if (restored.length > 0) {
    await copy.restore(space, restored);
    // An erasure meanwhile may have come before the keys did.
    await keys.destroy(space, await erasedAmong(log, space, restored));
  }
  await recover(context, space, {});
  // An event records it, and tells every process that the answers which it has cached are out of date.
  const steps: Step[] = [{ type: "recordLoss", ids: [] }];
  if (restored.length > 0) await context.submit(space, { steps, options: { reason: "Keys were restored" } });
  return restored.length;
}

/** Each event up to a revision, with what the key store has for its id. */
export async function* eventsWithKeys(
  { log, keys }: Pick<Storage, "log" | "keys">,
  space: string,
  until: number,
): AsyncGenerator<[ClearEvent, Uint8Array | "erased" | undefined]> {
  for await (const page of readClear(log, space, 0, until)) {
    const present = await keys.get(
      space,
      page.map(({ id }) => id),
    );
    for (const event of page) yield [event, present.get(event.id)];
  }
}

/** The ids whose keys are missing or were given up by a repair, each with the revision of its first event. */
async function lackingKeys(context: WriteContext, space: string): Promise<Map<string, number>> {
  const keyless = new Map<string, number>();
  const wanted = new Set<string>();
  for await (const [event, key] of eventsWithKeys(context, space, Infinity)) {
    const { id, revision } = event;
    if (!(key instanceof Uint8Array) && !keyless.has(id)) keyless.set(id, revision);
    if (!key) wanted.add(id);
    if (event.type === "lost") for (const lost of event.ids) wanted.add(lost);
  }
  return new Map([...keyless].filter(([id]) => wanted.has(id)));
}

/** Brings back the lost memories that have their content keys again, and settles them with what was written meanwhile. */
export async function recover(context: WriteContext, space: string, { actor, reason }: WriteOptions): Promise<void> {
  await context.projections.replayFound(space);
  for (const settle of await retryAfterReset(() => settlersOfFound(context, space))) {
    let planned = 0;
    const nextSteps = (): Promise<Step[]> =>
      retryAfterReset(async () => {
        planned = (await context.projections.catchUp("memories", space)).revision;
        return settle(planned);
      });
    const plan = { nextSteps, holdsAt: async (revision: number) => revision === planned, isQuick: true };
    while ((await nextSteps()).length > 0) {
      await context.submit(space, { steps: [], plan, options: compact({ actor, reason }) });
    }
  }
}

/** Gives the steps that settle the next clash at a revision. */
type Settler = (revision: number) => Promise<Step[]>;

/** One for each message, imported item and key that a memory which has come back belongs to. */
async function settlersOfFound(context: WriteContext, space: string): Promise<Settler[]> {
  const { memories, projections } = context;
  const { revision } = await projections.catchUp("memories", space);
  const found = new Set((await lostKeys({ ports: context, space, model: memories }, revision)).found);
  const items = new Set<string>();
  const slots = new Set<string>();
  for (const ids of inRuns([...found], IDS_AT_ONCE)) {
    const rows = await memories.find(space, { revision, ids });
    for (const { content } of rows) if (content.slot) slots.add(content.slot);
    for (const { content } of await openRows(context, space, rows)) {
      if (content.source?.fingerprint) items.add(hashLabel(space, label.imported(content.source.fingerprint)));
    }
  }
  const repairs = await memories.marks(space, hashLabel(space, label.loss), revision);
  const wasLostFor = (older: Version, newer: Version): boolean =>
    found.has(older.standing.id) && repairs.some((repair) => older.created < repair && repair < newer.created);
  const ofItem =
    (item: string): Settler =>
    async (revision) =>
      settleItem(await versionsOf(context, space, { revision, labels: [item] }), wasLostFor);
  const ofKey =
    (slot: string): Settler =>
    async (revision) =>
      settleKey(await holdersOf(context, space, slot, revision));
  return [...[...items].map(ofItem), ...[...slots].map(ofKey)];
}

async function holdersOf(context: WriteContext, space: string, slot: string, revision: number): Promise<Holder[]> {
  const { memories } = context;
  const rows = await memories.holders(space, slot, { revision, at: ALWAYS, later: NEVER });
  rows.sort((a, b) => spanOf(a.standing).from - spanOf(b.standing).from || a.created - b.created);
  const firsts = (await memories.versions(space, { slot }, revision)).filter((row) => row.revision === row.created);
  const temporary = new Set(
    firsts.flatMap(({ standing }) => (standing.validTo || standing.expiresAt ? standing.id : [])),
  );
  return (await openRows(context, space, rows)).map((it) => ({ ...it, temporary: temporary.has(it.standing.id) }));
}
