import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Worker } from "./worker.ts";

/** Answers any request on loopback with whether the worker's roles are running, for a container's health check. */
export async function serveHealth(worker: Worker, port: number): Promise<Server> {
  const server = createServer((_, response) => {
    const failing = worker.failing();
    response.writeHead(failing.length > 0 ? 503 : 200, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify({ ok: failing.length === 0, failing }));
  });
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
    return server;
  } catch (cause) {
    throw new AnnalistError("unavailable", `${messageOf(cause)}; choose another --health-port`, { cause });
  }
}
