import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, exportInput, HEARTBEAT_MS, parse } from "@annalist/core";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { z } from "zod";
import type { Env } from "./env.ts";
import { problemOf } from "./problems.ts";
import { queryOf, spaceOf, transferOptionsOf } from "./requests.ts";

/** A feed polls quickly after an event, and slows down while there is none. */
const POLL_MS = { least: 25, most: 400 };
/** A reader that takes nothing for this long is cut off, since it holds a page of events in memory. */
const STALL_SECONDS = 60;

const digits = z.string().regex(/^\d{1,15}$/, "must be a revision");

export const feedQuery = z.strictObject({
  after: digits.optional().describe("Start after this revision. A Last-Event-ID header overrides it."),
  follow: z
    .enum(["true", "false"])
    .optional()
    .describe("Keep waiting for new events. The default is true, unless there is an asOf."),
  asOf: z.string().optional().describe("Stop at this revision or time."),
});

/**
 * Sends chunks as fast as the reader takes them, and no faster. The first is made before the headers go, so that a bad
 * request still gets its status. A later failure cuts the connection, so that a part is never taken for the whole.
 */
async function stream(
  c: Context<Env>,
  type: string,
  chunks: AsyncGenerator<string | Uint8Array>,
  stopping?: AbortSignal,
): Promise<Response> {
  const first = await chunks.next();
  const {
    incoming: { socket },
    outgoing,
  } = c.env;
  outgoing.writeHead(200, { "content-type": type, "cache-control": "no-store", "x-accel-buffering": "no" });

  /** Says whether the reader is still worth writing to. Only the socket tells a queued response that its connection has gone. */
  async function send(chunk: string | Uint8Array): Promise<boolean> {
    outgoing.write(chunk);
    for (let waited = 0; outgoing.writableNeedDrain && !socket.destroyed; waited++) {
      if (waited > 0) await c.var.recheck();
      if (waited >= STALL_SECONDS || stopping?.aborted) return false;
      await once(outgoing, "drain", { signal: AbortSignal.timeout(1000) }).catch(() => {});
    }
    return !socket.destroyed;
  }
  try {
    let next = first;
    while (!next.done && (await send(next.value))) next = await chunks.next();
    if (next.done) outgoing.end();
  } catch (error) {
    problemOf(c, error);
  }
  if (!outgoing.writableEnded) socket.destroy();
  return RESPONSE_ALREADY_SENT;
}

const MEDIA_TYPES: Record<string, string> = {
  archive: "application/x-ndjson",
  csv: "text/csv; charset=utf-8",
  markdown: "text/markdown; charset=utf-8",
  avro: "application/avro",
};

export function sendExport(c: Context<Env>): Promise<Response> {
  const options = transferOptionsOf(c);
  const { format, gzip, passphrase, recipients } = parse(exportInput, options);
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for await (const piece of c.var.access.export(options)) {
      await c.var.recheck();
      yield piece;
    }
  }
  const plain = gzip ? "application/gzip" : (MEDIA_TYPES[format] ?? "application/json");
  return stream(c, passphrase || recipients?.length ? "application/octet-stream" : plain, pieces());
}

/** Server-sent events. An event's id is its revision, so resuming needs nothing from this process. */
export function sendFeed(c: Context<Env>, stopping: AbortSignal): Promise<Response> {
  const space = spaceOf(c);
  const { access, recheck } = c.var;
  const { asOf, follow = String(asOf === undefined), after: start } = parse(feedQuery, queryOf(c));
  if (follow === "true" && asOf !== undefined) throw new AnnalistError("invalid", "asOf: cannot be used with follow");
  let after = Number(parse(digits, c.req.header("last-event-id") ?? start ?? "0", "Last-Event-ID"));
  const open = (): boolean => !stopping.aborted && !c.env.incoming.socket.destroyed;

  async function* frames(): AsyncGenerator<string> {
    await access.events(space, { after, asOf })[Symbol.asyncIterator]().next();
    yield "retry: 1000\n\n";
    try {
      for (let [beat, pause] = [performance.now(), POLL_MS.least]; open(); await sleep(pause)) {
        pause = Math.min(2 * pause, POLL_MS.most);
        for await (const event of access.events(space, { after, asOf })) {
          await recheck();
          yield `id: ${event.revision}\ndata: ${JSON.stringify(event)}\n\n`;
          [after, pause] = [event.revision, POLL_MS.least];
          if (!open()) return;
        }
        if (follow === "false") return yield "event: end\ndata: {}\n\n";
        await recheck();
        if (performance.now() - beat < HEARTBEAT_MS) continue;
        beat = performance.now();
        yield ":\n\n";
      }
    } catch (error) {
      yield `event: problem\ndata: ${JSON.stringify(problemOf(c, error))}\n\n`;
    }
  }
  return stream(c, "text/event-stream", frames(), stopping);
}
