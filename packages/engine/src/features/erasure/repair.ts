import {
  AnnalistError,
  type ClearEvent,
  compact,
  effectsOf,
  inRuns,
  iso,
  millis,
  State,
  screen,
  type WriteOptions,
} from "@annalist/core";
import {
  appendEvents,
  type Context,
  decideCommand,
  type Handler,
  type Head,
  newId,
  readHead,
  type Stream,
} from "../../kernel/index.ts";
import { eventsWithKeys, recover } from "./recover.ts";

/** So that an event stays well under the limit of a commit. */
const IDS_PER_EVENT = 1_000;

/**
 * Records that some keys are lost, and then leaves tombstones in their place so that replay can pass their events.
 * In that order no content is given up without an event, and a second run finishes one that was interrupted.
 */
export const repair: Handler<"repair"> = async (context, space, request) => {
  const { dryRun, ...options } = request;
  let head = await readHead(context.log, space);
  if (head.revision === 0) throw new AnnalistError("not_found", `${space} has no events`);
  const { missing, unexplained } = await findMissingKeys(context, space, head.revision);
  const lost = unexplained.map(({ id, type, revision, recordedAt, actor }) =>
    compact({ id, type, revision, recordedAt, actor }),
  );
  if (dryRun) return { lost, revision: head.revision, dryRun };

  // Keys that were restored from before an erasure go first, since the new tombstones would hide that they are back.
  await context.projections.prepare("memories", space);
  const lostIds = lost.map(({ id }) => id);
  for (const ids of inRuns(lostIds, IDS_PER_EVENT)) head = await recordLoss(context, space, head, ids, options);
  if (missing.length > 0) await context.keys.destroy(space.id, missing);
  await context.projections.finishErasures(space);
  await recover(context, space, options);
  return { lost, revision: head.revision, dryRun };
};

/** The ids that have no key, and the first events of those among them that no erasure or earlier repair explains. */
async function findMissingKeys(
  context: Context,
  space: Stream,
  until: number,
): Promise<{ missing: string[]; unexplained: ClearEvent[] }> {
  const missing = new Set<string>();
  const unexplained = new Map<string, ClearEvent>();
  for await (const [event, key] of eventsWithKeys(context, space, until)) {
    const { erased = [] } = effectsOf(event);
    for (const id of erased === "all" ? unexplained.keys() : erased) unexplained.delete(id);
    if (event.type === "lost" || key || missing.has(event.id)) continue;
    missing.add(event.id);
    unexplained.set(event.id, event);
  }
  return { missing: [...missing], unexplained: [...unexplained.values()] };
}

/** It bypasses the command loop, which would first replay the very events that cannot be read. */
async function recordLoss(
  context: Context,
  space: Stream,
  head: Head,
  ids: string[],
  options: WriteOptions,
): Promise<Head> {
  await space.secure();
  const now = iso(Math.max(context.clock(), millis(head.recordedAt)));
  const loaded = { head, now, state: new State(), earlier: new Map(), newId: () => newId(now) };
  const steps = [{ type: "recordLoss" as const, ids }];
  const decided = await decideCommand(space, loaded, {
    steps,
    options: screen(context.secrets, options, "redact").value,
  });
  if (await appendEvents(context, space, head.revision, decided.events)) return decided.head;
  throw new AnnalistError("conflict", `${space} was written to during the repair; run it again`);
}
