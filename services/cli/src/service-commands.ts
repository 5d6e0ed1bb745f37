import { once } from "node:events";
import { AnnalistError } from "@annalist/library";
import { Access, busFromEnvironment, chooseSchedule } from "@annalist/library/internal";
import type { Worker } from "@annalist/worker";
import type { Command } from "commander";
import { number, repeated } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { note, table } from "./terminal.ts";

// The servers are loaded only when they are asked for, so that the other commands start quickly.

export function addServiceCommands(program: Command): void {
  const version = program.version() ?? "";

  define(program, "serve", "serve the store over HTTP", "serve", "serve --host 0.0.0.0 --port 8080")
    .option("--port <n>", "the port, or 0 for any free one (default: 7410)", number)
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
    .option("--rate-limit <n>", "requests a second for each token (default: 1000)", number)
    .option("--max-import-mb <n>", "the largest archive to take (default: 1024)", number)
    .action(
      action(async ({ engine: open, show, flags }) => {
        const { startServer, jsonLog } = await import("@annalist/api");
        const log = jsonLog(process.stderr);
        const engine = await open("create", {
          onWarning: (message) => log({ level: "warn", message }),
          onProgress() {},
        });
        const schedule = chooseSchedule();
        const server = await startServer(engine, flags, { version, log });
        engine.startJobs(schedule);
        const signalled = firstSignal();
        try {
          const admin = await engine.tokens
            .create({ name: "admin", role: "admin", prefixes: "all" })
            .catch(unlessTaken);
          await show({ url: server.url, token: admin?.token }, ({ url, token }) => [
            ...(token ? [`Admin token, shown only this once: ${token}`] : []),
            `Listening on ${url}, where a browser finds the console`,
          ]);
          await signalled;
          log({ level: "info", message: "stopping" });
        } finally {
          await server.stop();
        }
      }),
    );

  define(
    program,
    "worker",
    "keep the read models up, and relay events to and commands from Kafka",
    "worker",
    "worker --role projectors",
  )
    .option(
      "--role <role>",
      "relay, commands, projectors or jobs; repeat for more (default: all that it can)",
      repeated,
    )
    .option("--health-port <n>", "answer health checks on this port of 127.0.0.1", number)
    .action(
      action(async ({ engine: open, show, flags: { role, healthPort } }) => {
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
      }),
    );

  define(program, "mcp", "serve spaces to an MCP client on standard input and output", "mcp --space acme:user:ana")
    .requiredOption("--space <space>", "a space that it may use; repeat for more, and writes go to the first", repeated)
    .option("--read-only", "offer no tool that writes")
    .action(
      action(async ({ engine: open, flags: { space: spaces, readOnly } }) => {
        const { serveStdio } = await import("@annalist/mcp");
        const access = new Access(await open("create", { onWarning: note }), {
          name: "mcp",
          role: readOnly ? "read" : "write",
          prefixes: spaces,
        });
        await serveStdio({ access, spaces, version });
      }),
    );

  const token = program.command("token").description("create, list and revoke the tokens that `serve` accepts");
  define(
    token,
    "create",
    "create a token, and print it this once",
    "token create --space acme:user --role write --name support-bot",
  )
    .option("--space <prefix>", "it covers this space and those under it; repeat for more", repeated)
    .option("--all-spaces", "it covers every space")
    .option("--role <role>", "read, write or admin", "write")
    .option("--name <name>", "recorded as the actor of its events (default: a random one)")
    .action(
      action(async ({ engine, show, flags: { space, allSpaces = false, role, name } }) => {
        if (allSpaces === (space !== undefined)) {
          throw new AnnalistError("invalid", "give either --space or --all-spaces");
        }
        const created = await (await engine("create")).tokens.create({
          name,
          role,
          prefixes: space ?? "all",
        });
        await show(created, ({ token }) => [token]);
      }),
    );

  define(token, "list", "list the tokens, without their secrets", "token list").action(
    action(async ({ engine, show }) =>
      show({ tokens: await (await engine()).tokens.list() }, ({ tokens }) =>
        table([
          ["NAME", "ROLE", "CREATED", "REVOKED", "SPACES"],
          ...tokens.map(({ name, role, createdAt, revokedAt = "", prefixes }) => [
            name,
            role,
            createdAt,
            revokedAt,
            prefixes === "all" ? "(all)" : prefixes.join(" "),
          ]),
        ]),
      ),
    ),
  );

  define(token, "revoke <name>", "revoke a token at once, and end its feeds", "token revoke support-bot").action(
    action(async ({ engine, show }, name: string) =>
      show(await (await engine("refuse")).tokens.revoke(name), () => [`revoked ${name}`]),
    ),
  );
}

/** From here the first signal asks for a graceful stop, and a second ends the process at once. */
async function firstSignal(): Promise<void> {
  process.removeAllListeners("SIGINT");
  const listening = new AbortController();
  await Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, listening)));
  listening.abort();
}

function unlessTaken(error: unknown): undefined {
  if (!(error instanceof AnnalistError && error.code === "conflict")) throw error;
}
