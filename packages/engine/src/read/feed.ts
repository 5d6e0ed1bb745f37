import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, type EventsOptions, eventsInput, type MemoryEvent, parse } from "@annalist/core";
import { readPages } from "../log/chain.ts";
import { openEvents } from "../log/seal.ts";
import { type ReadContext, snapshotOf } from "./snapshot.ts";

/** A follower polls, since another process's write sends this one no signal. */
const POLL_MS = 100;

export async function* feed(context: ReadContext, space: string, options: EventsOptions): AsyncGenerator<MemoryEvent> {
  const { follow, asOf, signal, after: start } = parse(eventsInput, options);
  const stopped = (): boolean => signal?.aborted === true || (follow && context.closing.aborted);
  try {
    for (let after = start; !stopped(); await sleep(POLL_MS)) {
      const { revision } = await snapshotOf(context, space, asOf);
      if (after > revision && asOf === undefined) {
        throw new AnnalistError(
          "invalid",
          `after: revision ${after} is past the head of ${space}, which is at ${revision}`,
        );
      }
      for await (const page of readPages(context.log, space, after, revision)) {
        for (const event of page) {
          // Opened one by one, as they are asked for: a slow reader must not be handed what was erased while it lagged.
          yield* await openEvents(context.keys, space, [event]);
          if (stopped()) return;
        }
      }
      if (!follow) return;
      after = revision;
    }
  } catch (error) {
    // Closing the store may cut a read short, and for a follower that is just the end.
    if (!stopped()) throw error;
  }
}
