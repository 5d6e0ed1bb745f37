import { once } from "node:events";
import { existsSync, rmSync, statSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { recordFault } from "./faults.ts";
import type { Responder } from "./responder.ts";
import { decode, readAll, settings, socketName } from "./wire.ts";

// The process that keeps the store, its search index and the model loaded between hooks. It is started in the run folder.
// A store is safe for several processes, so nothing is lost if a race leaves two of these for a while.

const IDLE_SECONDS = 900;
const CHECK_EVERY_MS = 1_000;
/** A server that hangs must not keep it. */
const LONGEST_CLOSE_MS = 20_000;

export async function reside(): Promise<void> {
  const idleMs = 1_000 * Number(process.env.ANNALIST_IDLE_SECONDS || IDLE_SECONDS);
  if (!(idleMs > 0)) throw new Error("ANNALIST_IDLE_SECONDS: must be a number above 0");
  const startedWith = fileStamps();
  const server = createServer({ allowHalfOpen: true });
  // It listens before it loads the store's code, so that other hooks find it and start no other.
  if (!(await listen(server))) return;
  const loading = import("./responder.ts").then(({ Responder }) => new Responder());
  let lastUsed = performance.now();

  const isOutOfDate = (responder: Responder): boolean => responder.hasLostStore || fileStamps() !== startedWith;
  async function serve(socket: Socket): Promise<void> {
    const bytes = await readAll(socket);
    const responder = await loading;
    if (isOutOfDate(responder)) void stop();
    const output = server.listening && bytes.length > 0 ? await responder.respond(decode(bytes)) : undefined;
    socket.end(JSON.stringify(output) ?? "");
    lastUsed = performance.now();
  }
  async function stop(): Promise<void> {
    if (!server.listening) return;
    setTimeout(() => process.exit(), LONGEST_CLOSE_MS);
    await new Promise((resolve) => server.close(resolve));
    await (await loading).close();
    process.exit();
  }

  server.on("connection", (socket) =>
    serve(socket).catch((error) => {
      recordFault("the resident process", error);
      socket.destroy();
    }),
  );
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
  const responder = await loading;
  setInterval(() => {
    const isUnreachable = !existsSync(socketName());
    if (isUnreachable || isOutOfDate(responder) || performance.now() - lastUsed > idleMs) void stop();
  }, CHECK_EVERY_MS);
}

/** False if another process has the socket. One that was killed has left its file behind. */
async function listen(server: Server): Promise<boolean> {
  const succeeds = (event: Promise<unknown>, ...codes: string[]): Promise<boolean> =>
    event.then(
      () => true,
      (error) => (codes.includes(error.code) ? false : Promise.reject(error)),
    );
  const bind = (): Promise<boolean> => succeeds(once(server.listen(socketName()), "listening"), "EADDRINUSE");
  if (await bind()) return true;
  const probe = connect(socketName()).end();
  if (await succeeds(once(probe, "connect"), "ECONNREFUSED", "ENOENT")) return false;
  rmSync(socketName(), { force: true });
  return bind();
}

/** It changes with an upgrade of this program or of Node, and with any file that a setting names. */
function fileStamps(): string {
  const named = settings().flatMap(([, value = ""]) => (isAbsolute(value) ? value : []));
  const stamps = [fileURLToPath(import.meta.url), process.execPath, ...named].map((path) => {
    try {
      const stats = statSync(path);
      return stats.isFile() ? [stats.ino, stats.ctimeMs] : null;
    } catch {
      return null;
    }
  });
  return JSON.stringify(stamps);
}
