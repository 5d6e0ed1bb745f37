import { effectsOf, type MemoryEvent } from "@annalist/core";
import type { OpenedEvent } from "../log/read.ts";
import { Keyring, seal } from "../log/seal.ts";
import type { Ports } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import { SpareKeys } from "./spare-keys.ts";

/** What the command loop and the import of an archive append with. */
export interface AppendContext extends Ports {
  projections: ProjectionRunner;
  /** Told of each append that succeeds. */
  onAppend(space: string, events: number): void;
}

/**
 * Seals events and appends them, or returns nothing if the log has moved past `expected`.
 * Keys are durable first, and a tombstone is never replaced, so nothing erased can come back.
 */
export async function appendEvents(
  { log, keys, onAppend }: AppendContext,
  space: string,
  expected: number,
  events: MemoryEvent[],
  spare = new SpareKeys(),
): Promise<OpenedEvent[] | undefined> {
  const idsOf = (some: MemoryEvent[]): string[] => some.map(({ id }) => id);
  const withheld = events.filter(({ payload }) => payload === null);
  if (withheld.length > 0) await keys.destroy(space, idsOf(withheld));
  const firsts = events.filter((event) => !effectsOf(event).reusesKey);
  const made = firsts[0] && (await spare.provide(keys, space, idsOf(firsts), firsts[0].recordedAt));

  const keyring = await Keyring.fetch(keys, space, idsOf(events.filter(({ id }) => !made?.has(id))));
  const stored = events.map(({ payload, ...clear }) => ({
    clear,
    sealed: seal(made?.get(clear.id) ?? keyring.key(clear.id), JSON.stringify(payload)),
  }));
  if (!(await log.append(space, expected, stored))) return undefined;
  onAppend(space, events.length);
  return stored.map(({ sealed }, index) => Object.assign(events[index] as MemoryEvent, { sealed }));
}
