import { once, setMaxListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { AnnalistError, parse } from "@annalist/core";
import type { Engine } from "@annalist/library/internal";
import { getRequestListener } from "@hono/node-server";
import { z } from "zod";
import { type AppSettings, createApp } from "./app.ts";

/** How long a stop waits for requests under way. Orchestrators commonly allow 30 seconds. */
const GRACE_MS = 20_000;
/** Long enough to upload a large archive. */
export const REQUEST_MS = 3_600_000;

export const serveOptions = z.strictObject({
  host: z.string().min(1).default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(7410),
  rateLimit: z.int().min(1).default(1_000),
  maxImportMb: z.number().positive().default(1_024),
});

export interface Server {
  url: string;
  /** Takes no new connections, ends the feeds, and waits for the other requests. It leaves the store open. */
  stop(): Promise<void>;
}

export async function startServer(
  engine: Engine,
  given: z.input<typeof serveOptions>,
  about: Pick<AppSettings, "version" | "log" | "upstream">,
): Promise<Server> {
  const { host, port, rateLimit, maxImportMb } = parse(serveOptions, given);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const maxImportBytes = Math.floor(maxImportMb * 2 ** 20);
  const app = createApp(engine, { ...about, rateLimit, maxImportBytes }, stopping.signal);
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ requestTimeout: REQUEST_MS }, listener);
  // Closing the server ends idle connections, but not those that have yet to send anything, as proxies keep.
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  // A connection that is kept alive would otherwise bring new requests for as long as its client likes.
  server.on("request", (request, response) =>
    response.on("finish", () => stopping.signal.aborted && request.socket.end()),
  );

  await once(server.listen(port, host), "listening").catch((cause: Error) => {
    throw new AnnalistError("unavailable", `${cause.message}; choose another --port or --host`, { cause });
  });
  const { address, family, port: bound } = server.address() as AddressInfo;
  return {
    url: `http://${family === "IPv6" ? `[${address}]` : address}:${bound}`,
    async stop() {
      stopping.abort();
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cutOff);
    },
  };
}
