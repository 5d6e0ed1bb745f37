import { AnnalistError, type MemoryOptions } from "@annalist/library";
import { type Engine, MemoryStore, missingStore, openEngine, progressBar } from "@annalist/library/internal";
import type { Command, OptionValues } from "commander";
import { note, print } from "./terminal.ts";

type IfMissing = "create" | "refuse";

/** What a command's action is given. */
export interface Invocation {
  /** The command's own flags, as the library's options. */
  flags: OptionValues;
  json: boolean;
  /** Opens the store, which is closed when the action ends. If there is none, the default is to make one and say so. */
  store(ifMissing?: IfMissing): Promise<MemoryStore>;
  /** The same, for a server, which brings its own options. */
  engine(ifMissing?: IfMissing, options?: MemoryOptions): Promise<Engine>;
  /** Prints what the library returned: as it is under --json, else through `view`. */
  show<T>(result: T, view: (result: T) => string[]): Promise<void>;
}

/** Adapts an action to commander. The action's further parameters are the command's arguments. */
export function action<Arguments extends unknown[]>(
  run: (invocation: Invocation, ...given: Arguments) => Promise<void>,
): (this: Command) => Promise<void> {
  return async function (this: Command) {
    const { dir, json = false } = this.optsWithGlobals<{ dir?: string; json?: boolean }>();
    const { tag, ...flags } = this.opts();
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
      async engine(ifMissing, options) {
        const missing = ifMissing !== "create" && missingStore(dir);
        if (missing && ifMissing === "refuse") throw new AnnalistError("not_found", missing);
        if (missing) remarks.push(missing);
        opened ??= await openEngine({ ...options, dir });
        return opened;
      },
      async show(result, view) {
        for (const line of json ? [JSON.stringify(result)] : view(result)) await print(line);
      },
    };
    try {
      await run(invocation, ...(this.processedArgs as Arguments));
      for (const remark of remarks) note(remark);
    } finally {
      await opened?.close();
    }
  };
}

export function define(program: Command, usage: string, description: string, ...examples: string[]): Command {
  const help = examples.map((example) => `  annalist ${example}`).join("\n");
  return program.command(usage).description(description).addHelpText("after", `\nExamples:\n${help}`);
}
