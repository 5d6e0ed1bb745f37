import { type EventsOptions, endsStream, eventsInput, type MemoryEvent, type Point, parse } from "@annalist/core";
import {
  Chain,
  type Context,
  chainPositionAt,
  checkNotPast,
  type FairQueue,
  isPseudonym,
  read,
  readCommits,
  readEvents,
  type Stream,
  yieldIfDue,
} from "../../kernel/index.ts";
import { maySeeRequest } from "../audit/find-traces.ts";
import type { AppendNotifier } from "./append-notifier.ts";

export interface FeedContext extends Context {
  notifier: AppendNotifier;
  /** Callers take turns to read the log, however many feeds each has open. */
  feedQueue: FairQueue;
}

interface FeedSource<Event> {
  /** Throws if the request is not valid. */
  check(): Promise<unknown>;
  /** Whether the space with this id may be one of the feed's. */
  matches(id: string, isNew: boolean): boolean;
  /** The events that have come since the last call. */
  readNew(): AsyncIterable<Event>;
}

/** Checks a feed's request. The feed then reads once or, if it follows, whenever one of its spaces has grown. */
export async function startFeed<Event>(
  { notifier, closing }: FeedContext,
  { follow, signal }: Pick<EventsOptions, "follow" | "signal">,
  source: FeedSource<Event>,
): Promise<AsyncIterable<Event>> {
  // On Node 20, `AbortSignal.any` would leave something of each feed on `closing` for good.
  const signals = [...(signal ? [signal] : []), ...(follow ? [closing] : [])];
  const isStopped = (): boolean => signals.some(({ aborted }) => aborted);
  // Closing the store may cut a read short, and for a follower that is just the end.
  const unlessStopped = (error: unknown): void => {
    if (!isStopped()) throw error;
  };
  async function* events(): AsyncGenerator<Event> {
    try {
      for await (const _ of follow ? notifier.watch(source.matches, signals) : [undefined]) {
        for await (const event of source.readNew()) {
          if (isStopped()) return;
          yield event;
        }
      }
    } catch (error) {
      unlessStopped(error);
    }
  }
  await source.check().catch(unlessStopped);
  return events();
}

export function openFeed(
  given: FeedContext,
  name: string,
  options: EventsOptions,
): Promise<AsyncIterable<MemoryEvent>> {
  let { after, asOf, salvage, timeZone = given.timeZone, ...request } = parse(eventsInput, options);
  const context = { ...given, timeZone };
  let space: Stream;
  return startFeed(context, request, {
    matches: (id, isNew) => id === space.id || (isNew && space.isNew),
    async check() {
      space = await context.streams.named(name);
      const reader = await read(context, space, { asOf });
      if (asOf === undefined) checkNotPast(reader, space, after, "after");
    },
    async *readNew() {
      for (let isNext = true; isNext; ) {
        space = await (space.isNew ? context.streams.named(name) : context.streams.withId(space.id));
        isNext = false;
        for await (const event of eventsAfter(context, space, after, asOf, salvage)) {
          after = event.revision;
          isNext = endsStream(event) && request.follow && asOf === undefined && !isPseudonym(name, space.id);
          yield event;
        }
        // A follower goes on with whichever space has the name next.
        if (isNext) [space, after] = [await context.streams.named(name), 0];
      }
    },
  });
}

/** A space's events after a revision, up to the end of the commit at a point. To `salvage` is to give a part of a commit. */
export async function* eventsAfter(
  context: FeedContext,
  space: Stream,
  after: number,
  asOf?: Point,
  salvage = false,
): AsyncGenerator<MemoryEvent> {
  const { revision } = await read(context, space, { asOf });
  if (revision <= after) return;
  const pages = salvage
    ? readEvents(context, new Chain(space, { revision: after }), revision)
    : readCommits(context, new Chain(space, await chainPositionAt(context.log, space, after)), revision);
  for (;;) {
    const page = await context.feedQueue.run(context.caller?.name ?? space.id, 1, () => pages.next());
    if (page.done) return;
    for (const { sealed, ...event } of page.value) {
      await yieldIfDue();
      // A slow reader must not be handed what was erased while it lagged.
      const key = (await context.keys.get(space.id, [event.id])).get(event.id);
      yield key === "erased" || !(await maySeeRequest(context, event.payload?.trace))
        ? { ...event, payload: null }
        : event;
    }
  }
}
