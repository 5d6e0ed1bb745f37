import type { Damaged } from "@annalist/core";
import { AnnalistError, type MemoryOptions, type Space } from "@annalist/library";
import { type Engine, MemoryStore, missingStore, openEngine, progressBar } from "@annalist/library/internal";
import { Command, type Option, type OptionValues } from "commander";
import { note, print } from "./terminal.ts";
import { count } from "./views.ts";

type IfMissing = "create" | "refuse";

/** What a command's action is given. */
export interface Invocation {
  /** The command's own flags, as the library's options. */
  flags: OptionValues;
  json: boolean;
  /** Opens the store, which is closed when the action ends. If there is none, the default is to make one and say so. */
  store(ifMissing?: IfMissing): Promise<MemoryStore>;
  /** The same, for one of its spaces. */
  space(name: string, ifMissing?: IfMissing): Promise<Space>;
  /** The same, for a server, which brings its own options. */
  engine(ifMissing?: IfMissing, options?: MemoryOptions): Promise<Engine>;
  /**
   * Prints what the library returned: as it is under --json, else through `view`, or `ifEmpty` if that gives no line.
   * It then throws if the result names damaged spaces.
   */
  show<T>(result: T, view: (result: T) => string[], ifEmpty?: string): Promise<void>;
}

/** The program, or one of its commands. */
export class CliCommand extends Command {
  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  /** Adds a command under this one, and gives it. */
  define(usage: string, description: string): CliCommand {
    return this.command(usage).description(description) as CliCommand;
  }

  examples(...lines: string[]): this {
    return this.addHelpText("after", `\nExamples:\n${lines.map((line) => `  annalist ${line}`).join("\n")}`);
  }

  /** Adds flags that several commands share. */
  flags(...shared: (Option | Option[])[]): this {
    for (const option of shared.flat()) this.addOption(option);
    return this;
  }

  /** Sets what the command does. The action's further parameters are the command's arguments. */
  run<Arguments extends unknown[]>(action: (invocation: Invocation, ...given: Arguments) => Promise<unknown>): this {
    return this.action(() => invoke(this, (invocation) => action(invocation, ...(this.processedArgs as Arguments))));
  }
}

async function invoke(command: Command, action: (invocation: Invocation) => Promise<unknown>): Promise<void> {
  const { dir, json = false } = command.optsWithGlobals<{ dir?: string; json?: boolean }>();
  const { tag, ...flags } = command.opts();
  const remarks: string[] = [];
  let opened: Engine | undefined;
  const invocation: Invocation = {
    flags: tag ? { ...flags, tags: tag } : flags,
    json,
    async store(ifMissing) {
      // At a terminal a full answer is worth the wait: there is a progress bar, and Ctrl-C.
      const options = { waitMs: Infinity, onWarning: note, onProgress: progressBar(process.stderr) };
      return new MemoryStore(await invocation.engine(ifMissing, options));
    },
    space: async (name, ifMissing) => (await invocation.store(ifMissing)).space(name),
    async engine(ifMissing, options) {
      const missing = ifMissing !== "create" && missingStore(dir);
      if (missing && ifMissing === "refuse") throw new AnnalistError("not_found", missing);
      if (missing) remarks.push(missing);
      opened ??= await openEngine({ ...options, dir });
      return opened;
    },
    async show(result, view, ifEmpty) {
      const lines = json ? [JSON.stringify(result)] : view(result);
      for (const line of lines.length === 0 && ifEmpty ? [ifEmpty] : lines) await print(line);
      const { damaged = [], cursor } = result as { damaged?: Damaged; cursor?: string };
      if (cursor && !json) note(`for the next page, add --cursor ${cursor}`);
      if (damaged.length > 0) {
        const lacking = damaged.map(({ message }) => message).join(". ");
        throw new AnnalistError(
          "corrupt",
          `the result leaves out ${count(damaged.length, "damaged space")}. ${lacking}`,
        );
      }
    },
  };
  try {
    await action(invocation);
    for (const remark of remarks) note(remark);
  } finally {
    await opened?.close();
  }
}
