import {
  AnnalistError,
  type Backend,
  type EventFilter,
  eventsInput,
  HEARTBEAT_MS,
  type Point,
  parse,
  pathOf,
  problem,
  revisionIn,
  type StoreEventsOptions,
  storeEventsInput,
} from "@annalist/core";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Connection } from "./connection.ts";

/** A point as a URL's query has it. Of a snapshot, only the revision bears on which events there are. */
export function pointInQuery(point: Point | undefined, space = "", field = "asOf"): string | number | undefined {
  return typeof point === "object" ? revisionIn(point, space, field) : point;
}

export function feedsOver(connection: Connection): Pick<Backend, "openFeed" | "openStoreFeed"> {
  return {
    async openFeed(space, options) {
      const { asOf, ...request } = parse(eventsInput, options);
      const path = pathOf("events", encodeURIComponent(space));
      return feed(connection, path, { ...request, asOf: pointInQuery(asOf, space) });
    },
    openStoreFeed: async (options) => feed(connection, pathOf("events"), parse(storeEventsInput, options)),
  };
}

interface FeedRequest extends Pick<StoreEventsOptions, "prefix" | "signal">, EventFilter {
  after?: string | number;
  asOf?: string | number;
  follow: boolean;
  salvage?: boolean;
}

/** After a broken connection it resumes where it was, and a follower never stops trying. */
async function* feed<Event>(
  connection: Connection,
  path: string,
  { signal, ...query }: FeedRequest,
): AsyncGenerator<Event> {
  const { timeoutMs, retries } = connection.settings;
  const stopped = (): boolean => signal?.aborted === true || (query.follow && connection.closed);
  const request = { method: "GET", path, query, signal, silenceMs: timeoutMs + HEARTBEAT_MS };

  for (let attempt = 0; !stopped(); attempt++) {
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    const decoder = new TextDecoder();
    try {
      for await (const chunk of connection.exchange(request)) {
        parser.feed(decoder.decode(chunk, { stream: true }));
        for (const { event, id, data } of messages.splice(0)) {
          if (event === "end" || stopped()) return;
          if (event === "problem") {
            const { code, detail } = parse(problem, JSON.parse(data));
            throw new AnnalistError(code, detail);
          }
          if (event !== undefined) continue;
          query.after = id;
          attempt = 0;
          yield JSON.parse(data);
        }
      }
      throw new AnnalistError("unavailable", "the server ended the feed early");
    } catch (error) {
      if (!stopped()) await connection.backOff(error, attempt, query.follow ? Infinity : retries, signal);
    }
  }
}
