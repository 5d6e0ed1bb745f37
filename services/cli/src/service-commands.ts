import { once } from "node:events";
import { AnnalistError } from "@annalist/library";
import { Access, busFromEnvironment, chooseSchedule, storeDir } from "@annalist/library/internal";
import type { Worker } from "@annalist/worker";
import { deliverAdminToken } from "./admin-token.ts";
import type { CliCommand } from "./command.ts";
import { number, repeated } from "./flags.ts";
import { note, table } from "./terminal.ts";

// The servers are loaded only when they are asked for, so that the other commands start quickly.

export function addServiceCommands(program: CliCommand): void {
  const version = program.version() ?? "";

  program
    .define("serve", "serve the store over HTTP")
    .examples("serve", "serve --host 0.0.0.0 --port 8080")
    .option("--port <n>", "the port, or 0 for any free one (default: 7410)", number)
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
    .option("--rate-limit <n>", "the maximum requests per second for each token (default: 1000)", number)
    .option("--max-import-mb <n>", "the largest upload that import accepts, in MB (default: 1024)", number)
    .run(async ({ engine: open, show, flags, json }) => {
      const { startServer, jsonLog } = await import("@annalist/api");
      const log = jsonLog(process.stderr);
      const warn = (message: string): void => log({ level: "warn", message });
      const engine = await open("create", { onWarning: warn, onProgress() {} });
      const schedule = chooseSchedule(engine.context);
      const server = await startServer(engine, flags, { version, log });
      engine.startJobs(schedule);
      const signalled = firstSignal();
      try {
        const admin = await deliverAdminToken(engine, { dir: storeDir(program.opts().dir), json }, warn);
        await show({ url: server.url, ...admin }, ({ url, token, tokenFile }) => [
          ...(token ? [`Admin token, shown only this once: ${token}`] : []),
          ...(tokenFile ? [`The admin token is in ${tokenFile}`] : []),
          `Listening on ${url}, where a browser finds the console`,
        ]);
        await signalled;
        log({ level: "info", message: "stopping" });
      } finally {
        await server.stop();
      }
    });

  program
    .define("worker", "run a cluster's background work: indexing, jobs, and Kafka events and commands")
    .examples("worker", "worker --role projectors")
    .option(
      "--role <role>",
      "projectors (indexing), jobs, relay (events to Kafka) or commands (from Kafka); repeat for more (default: all, or without Kafka the first two)",
      repeated,
    )
    .option("--health-port <n>", "answer health checks on this port of 127.0.0.1", number)
    .run(async ({ engine: open, show, flags: { role, healthPort } }) => {
      const { startWorker, serveHealth } = await import("@annalist/worker");
      const { jsonLog } = await import("@annalist/api");
      const log = jsonLog(process.stderr);
      const warn = (message: string): void => log({ level: "warn", message });
      const engine = await open("create", { onWarning: warn, onProgress() {} });
      await engine.probe();
      const bus = await busFromEnvironment();
      let worker: Worker | undefined;
      try {
        worker = startWorker(engine, bus, role, warn);
        if (healthPort !== undefined) (await serveHealth(worker, healthPort)).unref();
        const signalled = firstSignal();
        await show({ roles: worker.roles }, ({ roles }) => [`Running: ${roles.join(", ")}`]);
        await signalled;
        log({ level: "info", message: "stopping" });
        // A server that hangs must not keep it. Whatever was in hand is delivered again.
        setTimeout(() => process.exit(1), 20_000).unref();
      } finally {
        await worker?.stop();
        await bus?.close();
      }
    });

  program
    .define("mcp", "serve spaces to an MCP client on standard input and output")
    .examples("mcp --space acme:user:ana")
    .requiredOption(
      "--space <space>",
      "a space that the client may use; repeat for more. Writes go to the first by default",
      repeated,
    )
    .option("--read-only", "offer only the tools that read")
    .run(async ({ engine: open, flags: { space: spaces, readOnly } }) => {
      const { serveStdio } = await import("@annalist/mcp");
      const access = new Access(await open("create", { onWarning: note }), {
        name: "mcp",
        role: readOnly ? "read" : "write",
        prefixes: [],
        spaces,
      });
      await serveStdio({ access, spaces, version }, note);
    });

  const token = program.define("token", "create, list and revoke the tokens that `serve` accepts");
  token
    .define("create", "create a token and print it; it cannot be shown again")
    .examples("token create --space acme:user:ana --expires 30d", "token create --prefix acme --role write --name bot")
    .option("--space <space>", "give access to exactly this space; repeat for more", repeated)
    .option("--prefix <space>", "give access to this space and those under it; repeat for more", repeated)
    .option("--all-spaces", "give access to every space")
    .option("--role <role>", "read, write or admin (default: read)")
    .option("--expires <when>", "after a duration such as 12h or 30d, at a time, or as a date ends (default: never)")
    .option("--name <name>", "the token's name, recorded as the actor of its writes (default: a random one)")
    .run(async ({ store, show, flags: { space: spaces, prefix, allSpaces = false, ...options } }) => {
      if (allSpaces === Boolean(spaces ?? prefix)) {
        throw new AnnalistError("invalid", "give --space or --prefix, or else --all-spaces");
      }
      const request = { ...options, spaces, prefixes: allSpaces ? "all" : prefix };
      await show(await (await store("create")).createToken(request), ({ token }) => [token]);
    });

  token
    .define("list", "list the tokens, without their secrets")
    .examples("token list")
    .run(async ({ store, show }) => {
      const { tokens } = await (await store()).listTokens();
      const rows = tokens.map(({ name, role, createdAt, expiresAt = "", revokedAt = "", prefixes, spaces = [] }) => {
        const scope = prefixes === "all" ? ["(all)"] : [...spaces, ...prefixes.map((it) => `${it} (prefix)`)];
        return [name, role, createdAt, expiresAt, revokedAt, scope.join(", ")];
      });
      await show({ tokens }, () => table([["NAME", "ROLE", "CREATED", "EXPIRES", "REVOKED", "SPACES"], ...rows]));
    });

  token
    .define("revoke <name>", "revoke a token and those that it created, and close their open event feeds")
    .examples("token revoke support-bot")
    .run(async ({ store, show }, name: string) =>
      show(await (await store("refuse")).revokeToken(name), ({ descendants }) =>
        [name, ...descendants].map((it) => `revoked ${it}`),
      ),
    );
}

/** From here the first signal asks for a graceful stop, and a second ends the process at once. */
async function firstSignal(): Promise<void> {
  process.removeAllListeners("SIGINT").removeAllListeners("SIGTERM");
  const listening = new AbortController();
  await Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, listening)));
  listening.abort();
}
