import { z } from "zod";
import { parse } from "../model/errors.ts";
import { purgedBy } from "../model/event.ts";
import { callback } from "../model/fields.ts";
import { type StoreEvent, storeEventsInput } from "./operations.ts";
import type { Backend } from "./space.ts";

/** The events of one command, which are all of one space. */
export interface Commit {
  space: string;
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
  erase(erasure: { space: string; ids: string[] | "all" }): unknown;
}

const customProjection = z.object({ checkpoint: callback(), apply: callback(), erase: callback() });

/** It takes no filter, since a projection must have whole commits and every erasure. */
const projectOptions = storeEventsInput.pick({ prefix: true, follow: true, signal: true });
export type ProjectOptions = z.input<typeof projectOptions>;

export async function runCustomProjection(
  backend: Backend,
  projection: CustomProjection,
  options: ProjectOptions,
): Promise<void> {
  parse(customProjection, projection, "projection");
  const request = parse(projectOptions, options);
  const after = (await projection.checkpoint()) ?? undefined;
  let events: StoreEvent[] = [];
  for await (const event of await backend.openStoreFeed({ ...request, after })) {
    const { space, revision, commit, position } = event;
    // A space stopped in the middle of a commit. From the checkpoint, the feed passes over all of that commit.
    if (events[0] && events[0].space !== space) return runCustomProjection(backend, projection, options);
    const ids = event.type === "lost" ? await stillLost(backend, space, event.ids) : purgedBy(event);
    if (ids?.length) await projection.erase({ space, ids });
    events.push(event);
    if (revision < commit) continue;
    await projection.apply({ space, events, position });
    events = [];
  }
}

/** Some of the keys that a repair gave up may have turned up since. */
async function stillLost(backend: Backend, space: string, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const { memories } = await backend.call("inspect", space, { ids });
  return memories.flatMap(({ id, memory }) => (memory ? [] : id));
}
