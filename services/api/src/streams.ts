import { once } from "node:events";
import { exportInput, parse } from "@annalist/core";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { Env } from "./env.ts";
import { problemOf } from "./problems.ts";
import { transferOptionsOf } from "./requests.ts";

/** A reader that takes nothing for this long is cut off, since it holds a page of events in memory. */
export const STALL_SECONDS = 60;

/**
 * Sends chunks as fast as the reader takes them, and no faster. The first is made before the headers go, so that a bad
 * request still gets its status. A later failure cuts the connection, so that a part is never taken for the whole.
 */
export async function stream(
  c: Context<Env>,
  type: string,
  chunks: AsyncGenerator<string | Uint8Array>,
  stopping?: AbortSignal,
): Promise<Response> {
  const first = await chunks.next();
  const { outgoing } = c.env;
  const { socket } = c.env.incoming;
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
