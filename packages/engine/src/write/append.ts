import type { EventData, MemoryEvent } from "@annalist/core";
import { Keyring, seal } from "../log/seal.ts";
import type { SealedEvent, Storage } from "../ports/index.ts";
import { SpareKeys } from "./spare-keys.ts";

/** The events that come after their memory's first, and so must find its key there. */
export const REUSE_A_KEY: ReadonlySet<EventData["type"]> = new Set(["revised", "forgotten", "reinstated", "confirmed"]);

/**
 * Seals events and appends them, or returns nothing if the log has moved past `expected`.
 * Keys are durable first, and a tombstone is never replaced, so nothing erased can come back.
 */
export async function appendEvents(
  { log, keys }: Storage,
  space: string,
  expected: number,
  events: MemoryEvent[],
  spare = new SpareKeys(),
): Promise<SealedEvent[] | undefined> {
  const withheld = events.filter(({ payload }) => payload === null).map(({ id }) => id);
  if (withheld.length > 0) await keys.destroy(space, withheld);
  const firsts = events.filter(({ type }) => !REUSE_A_KEY.has(type));
  if (firsts[0])
    await spare.provide(
      keys,
      space,
      firsts.map(({ id }) => id),
      firsts[0].recordedAt,
    );

  const keyring = await Keyring.fetch(
    keys,
    space,
    events.map(({ id }) => id),
  );
  const sealed = events.map(({ payload, ...clear }) => ({
    clear,
    sealed: seal(keyring.key(clear.id), JSON.stringify(payload)),
  }));
  return (await log.append(space, expected, sealed)) ? sealed : undefined;
}
