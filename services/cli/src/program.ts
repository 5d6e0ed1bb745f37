import { constants } from "node:os";
import { AnnalistError, type ErrorCode } from "@annalist/library";
import { CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { CliCommand } from "./command.ts";
import { addAuditCommands } from "./commands/audit.ts";
import { addChatCommands } from "./commands/chat.ts";
import { addErasureCommands } from "./commands/erasure.ts";
import { addInstallCommand } from "./commands/install.ts";
import { addMemoryCommands } from "./commands/memories.ts";
import { addRecallCommands } from "./commands/recall.ts";
import { addServiceCommands } from "./commands/services.ts";
import { addStoreCommands } from "./commands/store.ts";
import { addTokenCommands } from "./commands/tokens.ts";
import { addTransferCommands } from "./commands/transfer.ts";
import { addUpkeepCommands } from "./commands/upkeep.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { inert, note } from "./terminal.ts";

const program = new CliCommand("annalist")
  .description(manifest.description)
  .version(manifest.version)
  .option("--dir <folder>", "the store's folder (default: ANNALIST_DIR, else .annalist)")
  .option("--json", "print the result as JSON")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => {} })
  .exitOverride()
  .addHelpText(
    "after",
    `
Examples:
  annalist remember acme:user:ana "Lives in Paris" --key city
  annalist recall acme:user:ana "where does she live?"

Terms:
  space     whose memories they are: a path such as acme:user:ana
  revision  the number of an event in a space's log: 1, 2, 3 and so on
  turn      one message of a conversation; a session is one conversation
  time      a date (2024-06-01), or a time and zone (2024-06-01T09:30+02:00)

Put -- before a text that starts with a dash.`,
  );
addMemoryCommands(program);
addRecallCommands(program);
addChatCommands(program);
addAuditCommands(program);
addErasureCommands(program);
addUpkeepCommands(program);
addTransferCommands(program);
addStoreCommands(program);
addInstallCommand(program);
addServiceCommands(program);
addTokenCommands(program);

function fail(code: ErrorCode | "internal", message: string): void {
  if (program.opts().json) process.stderr.write(`${inert(JSON.stringify({ error: { code, message } }))}\n`);
  else note(`${code}: ${message}`);
  process.exitCode = (code !== "internal" && EXIT_CODES[code]) || 1;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may stop listening. Every acknowledged write is durable by then.
  if (error.code !== "EPIPE") fail("unavailable", `cannot write to standard output: ${error.message}`);
  process.exit();
});
// By exiting, rather than dying of the signal, a command removes the file that it has half written.
for (const signal of ["SIGINT", "SIGTERM"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof AnnalistError) fail(error.code, error.message);
  else if (!(error instanceof CommanderError)) fail("internal", String(error));
  else if (/^commander\.(help|version)/.test(error.code)) process.exitCode = error.exitCode;
  else fail("invalid", error.message.replace(/^error: /, "").replaceAll("\n", " "));
}
