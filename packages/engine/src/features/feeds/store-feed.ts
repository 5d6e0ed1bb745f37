import {
  eventMatcher,
  isDate,
  name,
  parse,
  revision,
  type StoreEvent,
  type StoreEventsOptions,
  splitRuns,
  startOfDay,
  storeEventsInput,
} from "@annalist/core";
import { z } from "zod";
import {
  foreignPosition,
  type LogEntry,
  loggedSpaces,
  machineZone,
  readCursor,
  type Stream,
  selector,
  stopsSpace,
  writeCursor,
} from "../../kernel/index.ts";
import { eventsAfter, type FeedContext, startFeed } from "./feed.ts";

/** With more spaces stopped than this, the feed stops too, since each makes its positions longer. */
export const MOST_STOPPED = 16;

/** A stretch of one space's events that the feed has passed over, because it could not read them. */
const skipped = z.object({ space: name, after: revision, until: revision });
type Skipped = z.output<typeof skipped>;

/**
 * The events of many spaces, in the order of the log. A space that cannot be read is passed over, and the others go on.
 * The position then also records what was passed over, so a feed that resumes from it tries those events first.
 */
export function openStoreFeed(context: FeedContext, options: StoreEventsOptions): Promise<AsyncIterable<StoreEvent>> {
  const { prefix, after, ...request } = parse(storeEventsInput, options);
  const isSelected = selector(context, { prefix });
  /** The spaces that a follower has had. It is shown their erasure, even if their pseudonyms lie outside its prefix. */
  const followed = new Set<string>();
  /** Those that are known not to match, whose events need not wake it. */
  const foreign = new Set<string>();
  function matches({ id, name, isStoredByName }: Stream): boolean {
    const isOwn = isSelected(name) || followed.has(id) || (isStoredByName && isSelected(id));
    if (request.follow) (isOwn ? followed : foreign).add(id);
    return isOwn;
  }
  const zone = request.timeZone ?? context.timeZone ?? machineZone();
  const [from, to] = [request.from, request.to].map((time) => (isDate(time) ? startOfDay(time, zone) : time));
  const isWanted = eventMatcher({ ...request, from, to });
  const start = readPosition(after);
  const owed = new Map(start.owed.map((it) => [it.space, it]));
  let position = start.position;

  /** Gives a stretch of events, and moves it and the position along. If it cannot be read, it is owed. */
  async function* read(
    stream: Stream,
    stretch: Skipped,
    entries: LogEntry[] = [],
  ): AsyncGenerator<StoreEvent, Error | undefined> {
    const { space, after, until } = stretch;
    try {
      for await (const event of eventsAfter(context, stream, after, until)) {
        if (event.revision > until) break;
        stretch.after = event.revision;
        position = entries[event.revision - after - 1]?.position ?? position;
        if (event.revision === until) owed.delete(space);
        if (isWanted(event)) yield { ...event, position: writePosition(position, [...owed.values()]) };
      }
      context.warnings.report(`feed ${space}`);
    } catch (error) {
      if (!stopsSpace(error) || owed.set(space, stretch).size > MOST_STOPPED) throw error;
      context.warnings.report(
        `feed ${space}`,
        `an event feed is skipping a space that it cannot read: ${error.message}`,
      );
      return error;
    }
  }

  async function* readNew(): AsyncGenerator<StoreEvent> {
    let failure: Error | undefined;
    for (const stretch of [...owed.values()]) {
      const stream = await context.streams.withId(stretch.space);
      if (matches(stream)) failure = (yield* read(stream, stretch)) ?? failure;
      else owed.delete(stream.id);
    }
    for await (const page of context.log.entries(position)) {
      const runs = splitRuns(page, (entry, previous) => entry.space === previous.space);
      const streams = await context.streams.withIds(runs.map(([{ space }]) => space));
      for (const [index, run] of runs.entries()) {
        const [{ space, revision: first }] = run;
        const last = run.at(-1) as LogEntry;
        const stretch = owed.get(space);
        if (stretch) stretch.until = last.revision;
        else if (matches(streams[index] as Stream)) {
          // It may have been erased while a slow reader took the runs before.
          const stream = await context.streams.withId(space);
          failure = (yield* read(stream, { space, after: first - 1, until: last.revision }, run)) ?? failure;
        }
        position = last.position;
      }
    }
    if (failure && !request.follow) throw failure;
  }

  const check = async (): Promise<void> => {
    const isNarrow = prefix !== undefined || (context.caller?.prefixes ?? "all") !== "all";
    if (request.follow && isNarrow) for (const { id } of await loggedSpaces(context, { prefix })) followed.add(id);
    for await (const _ of context.log.entries(position)) return;
  };
  return startFeed(context, request, { check, matches: (id) => !foreign.has(id), readNew });
}

function writePosition(position: string | undefined, owed: Skipped[]): string {
  return owed.length > 0 ? `${position}.${writeCursor(owed)}` : `${position}`;
}

function readPosition(text: string | undefined): { position?: string; owed: Skipped[] } {
  const [position, rest] = text?.split(".") ?? [];
  const owed = rest === undefined ? [] : readCursor(skipped.array(), rest);
  if (!owed) throw foreignPosition();
  return { position, owed };
}
