import { type ClearEvent, effectsOf, label } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { clearEventsAt, type OpenedEvent, readClear } from "../log/read.ts";
import type { MemoryModel } from "../ports/index.ts";
import type { ProjectionTarget } from "./projection.ts";

/** Destroys the content keys that some events erase. `from` is the revision before those events. */
export async function destroyKeys(
  events: OpenedEvent[],
  { ports: { log, keys }, space, model }: ProjectionTarget<MemoryModel>,
  from: number,
): Promise<void> {
  const marks = (name: string): Promise<number[]> => model.marks(space, hashLabel(space, name), from);
  const idsOf = (some: ClearEvent[]): string[] => some.map(({ id }) => id);

  const erased = new Set(events.flatMap((event) => (event.type === "erased" ? event.ids : [])));
  if (erased.size > 0) {
    // A query or a reason may quote the memory that it led to, so their keys go with that memory's.
    const revisions = new Set((await Promise.all([...erased].map(label.usage).map(marks))).flat());
    const earlier = await clearEventsAt(log, space, [...revisions]);
    const audits = events.filter((event) => effectsOf(event).audited?.some((id) => erased.has(id)));
    await keys.destroy(space, [...erased, ...idsOf(earlier), ...idsOf(audits)]);
  }

  const cleared = events.findLast(({ type }) => type === "cleared");
  if (!cleared) return;
  // Every key in use before it goes, back to the last time that was done.
  const since = (await marks(label.cleared)).at(-1) ?? 1;
  for await (const page of readClear(log, space, since - 1, cleared.revision - 1))
    await keys.destroy(space, idsOf(page));
}
