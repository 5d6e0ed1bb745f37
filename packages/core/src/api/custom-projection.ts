import { z } from "zod";
import { parse } from "../model/errors.ts";
import { endsStream, purgedBy } from "../model/event.ts";
import { callback, spaceName } from "../model/fields.ts";
import { HeldSpaces, splitPosition } from "./held-spaces.ts";
import { type StoreEvent, storeEventsInput } from "./operations.ts";
import type { Backend } from "./space.ts";

/** The events of one command, which are all of one space. */
export interface Commit {
  space: string;
  /** The id of the space, which outlives its name. */
  stream: string;
  events: StoreEvent[];
  position: string;
}

/** A read model of your own. Each method may return a promise, and an error in any of them ends the run. */
export interface CustomProjection {
  /** The `position` of the last commit that was applied, if one has been. */
  checkpoint(): string | null | undefined | Promise<string | null | undefined>;
  /** Applies a commit and saves its `position`, in one transaction where the storage has those. */
  apply(commit: Commit): unknown;
  /**
   * Deletes all that was kept of some memories, or of all that a space has had so far. It is called before the commit
   * that erases them is applied, and may be called again for the same ones.
   */
  erase(erasure: { space: string; stream: string; ids: string[] | "all" }): unknown;
  /** Set it if `erase` deletes by `stream`. Otherwise each position also lists the names of the spaces so far. */
  byStream?: boolean;
}

const customProjection = z.object({
  checkpoint: callback(),
  apply: callback(),
  erase: callback(),
  byStream: z.boolean().optional(),
});

/** It takes no filter, since a projection must have whole commits and every erasure. */
export const projectOptions = storeEventsInput.pick({ prefix: true, follow: true, signal: true });
export type ProjectOptions = z.input<typeof projectOptions>;

export async function runCustomProjection(
  backend: Backend,
  projection: CustomProjection,
  options: ProjectOptions,
): Promise<void> {
  parse(customProjection, projection, "projection");
  const request = parse(projectOptions, options);
  const [after, listed] = splitPosition((await projection.checkpoint()) ?? undefined);
  const held = new HeldSpaces(listed);
  const drop = async (space: string, stream: string): Promise<void> => {
    await projection.erase({ space, stream, ids: "all" });
    held.delete(stream);
  };

  const feed = await backend.openStoreFeed({ ...request, after });
  // The pseudonym of a space that was erased meanwhile may lie outside the feed.
  for (const [space, stream] of await held.missingFrom(backend, request.prefix)) await drop(space, stream);
  let events: StoreEvent[] = [];
  for await (const event of feed) {
    const { space, stream = space, revision, commit } = event;
    // A space stopped in the middle of a commit. From the checkpoint, the feed passes over all of that commit.
    if (events[0] && events[0].space !== space) return runCustomProjection(backend, projection, options);
    const [formerName, formerStream] = [held.nameOf(stream), held.streamOf(space)];
    if (formerName !== undefined && formerName !== space) await drop(formerName, stream);
    if (formerStream !== undefined && formerStream !== stream) await drop(space, formerStream);

    const ids = event.type === "lost" ? await stillLost(backend, space, event.ids) : purgedBy(event);
    if (ids?.length) await projection.erase({ space, stream, ids });
    if (!projection.byStream) held.set(space, stream);
    if (endsStream(event)) {
      // A space of format 1 has its name for an id, and may have been applied before positions listed names.
      if (spaceName.safeParse(stream).success) await drop(stream, stream);
      held.delete(stream);
    }
    events.push(event);
    if (revision < commit) continue;
    await projection.apply({ space, stream, events, position: held.after(event.position) });
    events = [];
  }
}

/** Some of the keys that a repair gave up may have turned up since. */
async function stillLost(backend: Backend, space: string, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const { memories } = await backend.call("inspect", space, { ids });
  return memories.flatMap(({ id, memory }) => (memory ? [] : id));
}
