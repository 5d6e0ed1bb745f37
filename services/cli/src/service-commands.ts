import { once } from "node:events";
import { AnnalistError } from "@annalist/library";
import { Access, Tokens } from "@annalist/library/internal";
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
        const server = await startServer(engine, flags, { version, log });
        // From here the first signal stops the server gracefully, and a second ends it at once.
        process.removeAllListeners("SIGINT");
        const signals = new AbortController();
        const signalled = Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, signals)));
        try {
          const admin = await new Tokens(engine.reader)
            .create({ name: "admin", role: "admin", prefixes: "all" })
            .catch(unlessTaken);
          await show({ url: server.url, token: admin?.token }, ({ url, token }) => [
            ...(token ? [`Admin token, shown only this once: ${token}`] : []),
            `Listening on ${url}`,
          ]);
          await signalled;
          signals.abort();
          log({ level: "info", message: "stopping" });
        } finally {
          await server.stop();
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
        const created = await new Tokens((await engine("create")).reader).create({
          name,
          role,
          prefixes: space ?? "all",
        });
        await show(created, ({ token }) => [token]);
      }),
    );

  define(token, "list", "list the tokens, without their secrets", "token list").action(
    action(async ({ engine, show }) =>
      show({ tokens: await new Tokens((await engine()).reader).list() }, ({ tokens }) =>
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
      show(await new Tokens((await engine("refuse")).reader).revoke(name), () => [`revoked ${name}`]),
    ),
  );
}

function unlessTaken(error: unknown): undefined {
  if (!(error instanceof AnnalistError && error.code === "conflict")) throw error;
}
