import {
  AnnalistError,
  type EventsOptions,
  eventsInput,
  HEARTBEAT_MS,
  type MemoryEvent,
  type Point,
  parse,
  pathOf,
  problem,
  revisionIn,
} from "@annalist/core";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Connection } from "./connection.ts";

/** A point as a URL's query has it. Of a snapshot, only the revision bears on which events there are. */
export function pointInQuery(point: Point | undefined, space = "", field = "asOf"): string | number | undefined {
  return typeof point === "object" ? revisionIn(point, space, field) : point;
}

/** A space's events. After a broken connection it resumes where it was, and a follower never stops trying. */
export async function* feed(
  connection: Connection,
  space: string,
  options: EventsOptions,
): AsyncGenerator<MemoryEvent> {
  const { follow, asOf, signal, after: start } = parse(eventsInput, options);
  const { timeoutMs, retries } = connection.settings;
  const stopped = (): boolean => signal?.aborted === true || (follow && connection.closed);
  const path = pathOf("events", encodeURIComponent(space));

  for (let [after, attempt] = [start, 0]; !stopped(); attempt++) {
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    const decoder = new TextDecoder();
    const query = { after, follow: String(follow), asOf: pointInQuery(asOf, space) };
    try {
      for await (const chunk of connection.exchange({
        method: "GET",
        path,
        query,
        signal,
        silenceMs: timeoutMs + HEARTBEAT_MS,
      })) {
        parser.feed(decoder.decode(chunk, { stream: true }));
        for (const { event, data } of messages.splice(0)) {
          if (event === "end" || stopped()) return;
          if (event === "problem") {
            const { code, detail } = parse(problem, JSON.parse(data));
            throw new AnnalistError(code, detail);
          }
          if (event !== undefined) continue;
          const next: MemoryEvent = JSON.parse(data);
          [after, attempt] = [next.revision, 0];
          yield next;
        }
      }
      throw new AnnalistError("unavailable", "the server ended the feed early");
    } catch (error) {
      if (!stopped()) await connection.backOff(error, attempt, follow ? Infinity : retries, signal);
    }
  }
}
