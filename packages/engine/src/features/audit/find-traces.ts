import { addToGroup, compact, label, type MemoryEvent, type Snapshot, type Trace } from "@annalist/core";
import { type Context, type Damage, loggedSpaces, read, type Stream, sees, stopsSpace } from "../../kernel/index.ts";
import { joinRequest, type TracedRequest } from "./split-request.ts";

// A read of several spaces leaves an event in each, all with the same id. Only the first names the others.

export type Recalled = MemoryEvent & { type: "recalled" };

/** A space's `recalled` events that have any of these labels, oldest first. */
export async function tracesMarked(context: Context, space: Stream, labels: string[]): Promise<Recalled[]> {
  const reader = await read(context, space);
  const marks = new Set<number>();
  for (const name of labels) for (const mark of await reader.marks(name)) marks.add(mark);
  const events = await reader.events([...marks].sort((a, b) => a - b));
  return events.filter((event) => event.type === "recalled");
}

/** Who asked what, and of which spaces, is only for a caller who may see all of those. */
export async function maySeeRequest(context: Context, trace: Trace | undefined): Promise<boolean> {
  return !context.caller || !trace || (await spacesOf(context, trace)).every(({ name }) => sees(context, name));
}

/** The spaces that the first part of a trace of several lists by their ids. Any other part names only its own space. */
export async function spacesOf({ streams }: Context, { spaces }: Trace): Promise<Stream[]> {
  return spaces.length > 1 ? streams.withIds(spaces) : [];
}

export function renamed(snapshot: Snapshot, names: Map<string, string>): Snapshot {
  const spaces = snapshot.spaces?.map(({ space, revision }) => ({ space: names.get(space) ?? space, revision }));
  return compact({ ...snapshot, spaces });
}

/** What was asked, as far as one space's part of a trace still tells this caller. */
export async function requestOf(context: Context, id: string, trace: Trace): Promise<TracedRequest> {
  const { query, options, sealedRequest } = trace;
  if (!(await maySeeRequest(context, trace))) return { options: {} };
  if (sealedRequest === undefined) return { query, options };
  const [, ...others] = await spacesOf(context, trace);
  const shares = await Promise.all(others.map((space) => shareIn(context, space, id)));
  return shares.every((share) => share !== undefined) ? joinRequest(sealedRequest, shares) : { options };
}

/** Another space's damage is not this one's error, so it counts as a share that is gone. */
async function shareIn(context: Context, space: Stream, id: string): Promise<string | undefined> {
  try {
    return (await tracesMarked(context, space, [label.trace(id)]))[0]?.payload?.trace?.share;
  } catch (error) {
    if (stopsSpace(error)) return undefined;
    throw error;
  }
}

/** For each trace, its events in all the spaces that the caller may see. It asks each space one question. */
export async function partsOfTraces(context: Context, ids: string[], damage: Damage): Promise<Map<string, Recalled[]>> {
  const parts = new Map<string, Recalled[]>();
  if (ids.length === 0) return parts;
  await damage.each(await loggedSpaces(context), async (space) => {
    // Each part has a key, or a tombstone, under the trace's id.
    const held = [...(await context.keys.get(space.id, ids)).keys()];
    const events = held.length > 0 ? await tracesMarked(context, space, held.map(label.trace)) : [];
    for (const event of events) addToGroup(parts, event.id, event);
  });
  return parts;
}

/** Whether this is the part of a trace that was given the request. */
export function isFirstPart({ payload }: Recalled): boolean {
  const { query, sealedRequest, options } = payload?.trace ?? {};
  // A context need have no query, but the other parts have no option besides `asOf`.
  return (query ?? sealedRequest ?? options?.mode) !== undefined;
}
