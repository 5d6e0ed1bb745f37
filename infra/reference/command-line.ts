import { readdirSync } from "node:fs";
import { CliCommand } from "../../services/cli/src/command.ts";

/** The program with all of its commands, to look at and not to run. */
export async function commandLine(): Promise<CliCommand> {
  const program = new CliCommand("annalist");
  const folder = new URL("../../services/cli/src/commands/", import.meta.url);
  for (const file of readdirSync(folder)) {
    const feature: Record<string, (program: CliCommand) => void> = await import(new URL(file, folder).href);
    for (const [name, add] of Object.entries(feature)) if (/^add\w+Commands?$/.test(name)) add(program);
  }
  return program;
}
