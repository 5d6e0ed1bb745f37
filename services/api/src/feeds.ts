import { eventsInput, HEARTBEAT_MS, type MemoryEvent, parse, storeEventsInput } from "@annalist/core";
import type { Context } from "hono";
import { z } from "zod";
import type { Env } from "./env.ts";
import { problemOf } from "./problems.ts";
import { queryOf, spaceOf } from "./requests.ts";
import { stream } from "./streams.ts";

/** How often an idle feed checks that its reader is still there, and its token still good. */
const RECHECK_MS = 500;

const digits = z.string().regex(/^\d{1,15}$/, "must be a revision");
const flag = z.enum(["true", "false"]).optional();

export const feedQuery = z.strictObject({
  after: digits.optional().describe("Start after this revision. A Last-Event-ID header overrides it."),
  follow: flag.describe("Keep waiting for new events. The default is true, unless there is an asOf."),
  asOf: z.string().optional().describe("Stop at this revision or time."),
  salvage: flag.describe(`${eventsInput.shape.salvage.description}`),
  timeZone: storeEventsInput.shape.timeZone,
});

export const storeFeedQuery = storeEventsInput
  .omit({ signal: true })
  .extend({ follow: flag.describe("Keep waiting for new events. The default is true.") });

export function sendFeed(c: Context<Env>, stopping: AbortSignal): Promise<Response> {
  const { asOf, follow = String(asOf === undefined), after: start, salvage, timeZone } = parse(feedQuery, queryOf(c));
  const after = Number(parse(digits, c.req.header("last-event-id") ?? start ?? "0", "Last-Event-ID"));
  const request = { after, asOf, timeZone, follow: follow === "true", salvage: salvage === "true" };
  return sendEvents(c, stopping, (signal) => c.var.access.openFeed(spaceOf(c), { ...request, signal }));
}

export function sendStoreFeed(c: Context<Env>, stopping: AbortSignal): Promise<Response> {
  const { follow, after, ...selection } = parse(storeFeedQuery, queryOf(c));
  const request = { ...selection, after: c.req.header("last-event-id") ?? after, follow: follow !== "false" };
  return sendEvents(c, stopping, (signal) => c.var.access.openStoreFeed({ ...request, signal }));
}

/** Server-sent events. An event's id is what to resume after, so resuming needs nothing from this process. */
async function sendEvents(
  c: Context<Env>,
  stopping: AbortSignal,
  open: (signal: AbortSignal) => Promise<AsyncIterable<MemoryEvent & { position?: string }>>,
): Promise<Response> {
  const { incoming, outgoing } = c.env;
  const ended = new AbortController();
  const { signal } = ended;
  const events = await open(signal);

  async function* frames(): AsyncGenerator<string> {
    yield "retry: 1000\n\n";
    try {
      for await (const event of events) {
        await c.var.recheck();
        yield `id: ${event.position ?? event.revision}\ndata: ${JSON.stringify(event)}\n\n`;
      }
      // If that is what ended it, the reader is told.
      await c.var.recheck();
      if (!signal.aborted) yield "event: end\ndata: {}\n\n";
    } catch (error) {
      yield `event: problem\ndata: ${JSON.stringify(problemOf(c, error))}\n\n`;
    }
  }
  const end = (): void => ended.abort();
  if (stopping.aborted) end();
  stopping.addEventListener("abort", end);
  const timers = [
    setInterval(() => (incoming.socket.destroyed ? end() : c.var.recheck().catch(end)), RECHECK_MS),
    setInterval(() => outgoing.write(":\n\n"), HEARTBEAT_MS),
  ];
  try {
    return await stream(c, "text/event-stream", frames(), stopping);
  } finally {
    stopping.removeEventListener("abort", end);
    timers.forEach(clearInterval);
    end();
  }
}
