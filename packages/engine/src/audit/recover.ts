import { ALWAYS, compact, inRuns, NEVER, type Step, spanOf, type Version, type WriteOptions } from "@annalist/core";
import { retryAfterReset } from "../async/reset.ts";
import { stopsSpace } from "../log/chain.ts";
import { eventsAt, readClear } from "../log/read.ts";
import type { KeyCopy } from "../ports/index.ts";
import { erasedAmong, lostKeys } from "../projections/lost-keys.ts";
import { openRows } from "../read/rows.ts";
import type { WriteContext } from "../write/handlers.ts";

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

/** The ids whose keys are missing or were given up by a repair, each with the revision of its first event. */
async function lackingKeys({ log, keys }: WriteContext, space: string): Promise<Map<string, number>> {
  const keyless = new Map<string, number>();
  const wanted = new Set<string>();
  for await (const page of readClear(log, space, 0, Infinity)) {
    const present = await keys.get(
      space,
      page.map(({ id }) => id),
    );
    for (const event of page) {
      const { id, revision } = event;
      if (!(present.get(id) instanceof Uint8Array) && !keyless.has(id)) keyless.set(id, revision);
      if (!present.has(id)) wanted.add(id);
      if (event.type === "lost") for (const lost of event.ids) wanted.add(lost);
    }
  }
  return new Map([...keyless].filter(([id]) => wanted.has(id)));
}

/** Brings back the lost memories that have their content keys again. Where a key has two holders then, the later wins. */
export async function recover(context: WriteContext, space: string, options: WriteOptions): Promise<void> {
  await context.projections.replayFound(space);
  for (const [older, newer] of await retryAfterReset(() => overlapsOfFound(context, space))) {
    const { id, version } = older.standing;
    const standing = { ...older.standing, validTo: newer.standing.validFrom, supersededBy: newer.standing.id };
    const step: Step = { type: "restore", id, to: { standing, content: older.content } };
    const { actor, reason } = options;
    await context.submit(space, { steps: [step], options: compact({ actor, reason, expectedVersion: version }) });
  }
}

/** What was written under a key while its holder was lost could not supersede that. */
async function overlapsOfFound(context: WriteContext, space: string): Promise<[Version, Version][]> {
  const { memories, projections } = context;
  const { revision } = await projections.catchUp("memories", space);
  const { found } = await lostKeys({ ports: context, space, model: memories }, revision);
  const slots = new Set<string>();
  for (const ids of inRuns(found, IDS_AT_ONCE)) {
    for (const { content } of await memories.find(space, { revision, ids })) if (content.slot) slots.add(content.slot);
  }
  const overlaps: [Version, Version][] = [];
  for (const slot of slots) {
    const rows = await memories.holders(space, slot, { revision, at: ALWAYS, later: NEVER });
    rows.sort((a, b) => spanOf(a.standing).from - spanOf(b.standing).from || a.created - b.created);
    const holders = await openRows(context, space, rows);
    for (const [index, newer] of holders.entries()) {
      const older = holders[index - 1];
      if (older && spanOf(older.standing).to > spanOf(newer.standing).from) overlaps.push([older, newer]);
    }
  }
  return overlaps;
}
