import { type ClearEvent, effectsOf, type MemoryEvent } from "@annalist/core";
import { yieldIfDue } from "../async/time-slice.ts";
import type { OpenedEvent } from "../log/read.ts";
import { Keyring, seal } from "../log/seal.ts";
import type { Stream } from "../log/stream.ts";
import { storedFormOf } from "../log/stream.ts";
import type { Ports, SealedEvent } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import type { Streams } from "../streams.ts";
import { SpareKeys } from "./spare-keys.ts";

/** What the command loop and the import of an archive append with. */
export interface AppendContext extends Ports {
  projections: ProjectionRunner;
  streams: Streams;
  /** Told of each append that succeeds. */
  onAppend(space: Stream, events: number, isNew: boolean): void;
}

/**
 * Seals events and appends them, or returns nothing if the log has moved past `expected`.
 * Keys are durable first, and a tombstone is never replaced, so nothing erased can come back.
 */
export async function appendEvents(
  { log, keys, onAppend }: AppendContext,
  space: Stream,
  expected: number,
  events: MemoryEvent[],
  spare = new SpareKeys(),
): Promise<OpenedEvent[] | undefined> {
  await space.register();
  const idsOf = (some: MemoryEvent[]): string[] => some.map(({ id }) => id);
  const withheld = events.filter(({ payload }) => payload === null);
  if (withheld.length > 0) await keys.destroy(space.id, idsOf(withheld));
  const firsts = events.filter((event) => !effectsOf(event).reusesKey);
  const made = firsts[0] && (await spare.provide(keys, space, idsOf(firsts), firsts[0].recordedAt));

  const keyring = await Keyring.fetch(keys, space, idsOf(events.filter(({ id }) => !made?.has(id))));
  const stored: SealedEvent[] = [];
  for (const { payload, ...clear } of events) {
    await yieldIfDue();
    const sealed = seal(made?.get(clear.id) ?? keyring.key(clear.id), JSON.stringify(payload));
    stored.push({ clear: storedFormOf(clear as ClearEvent), sealed });
  }
  if (!(await log.append(space.id, expected, stored))) return undefined;
  onAppend(space, events.length, expected === 0);
  return stored.map(({ sealed }, index) => Object.assign(events[index] as MemoryEvent, { sealed }));
}
