import type { Declaration } from "@annalist/core";
import { Command, type Help, type OptionValues, type ParseOptionsResult } from "commander";
import type { z } from "zod";
import { asHelp, type Fields, type Flags, optionsFor } from "./flags.ts";
import { type Behaviour, invoke } from "./invocation.ts";

interface Definition<Output, Result> extends Behaviour<Output, Result> {
  /** What follows the command's name in each. */
  examples: string[];
  /** In place of the declaration's. */
  summary?: string;
  /** Schemas to derive flags from, besides the declaration's input. */
  fields?: Fields;
  /** The fields that get no flag. */
  omit?: string[];
  /** Flags that no field gives, or that are worded for the command line. */
  flags?: Flags;
}

const PAGE_FLAGS = { "--limit <n>": "show one page of this size, and the --cursor for the next (default: all)" };

/** The program, or one of its commands. */
export class CliCommand extends Command {
  /** Flags are derived only for the command that is run or explained, which keeps the start quick. */
  #addFlags?: () => void;

  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  /**
   * Adds a command for an operation, or for work that has only a summary. Each argument in `usage` fills the input's
   * field of the same name, and every other field becomes a flag.
   */
  define<Output, Result = Output>(
    usage: string,
    operation: (Declaration & { output: z.ZodType<Output> }) | string,
    definition: Definition<Output, Result>,
  ): Command {
    const command = this.command(usage) as CliCommand;
    const declaration = typeof operation === "string" ? undefined : operation;
    const { examples, summary = declaration?.summary ?? String(operation), omit = [], flags } = definition;
    const names = (): string[] => command.registeredArguments.map((argument) => argument.name());
    const all = Object.entries({ ...definition.fields, ...declaration?.input.shape });
    const fields = Object.fromEntries(all.filter(([field]) => ![...names(), ...omit].includes(field)));
    command.#addFlags = () => {
      for (const option of optionsFor(fields, { ...(fields.cursor && PAGE_FLAGS), ...flags }))
        command.addOption(option);
    };
    const path = this.parent ? `${this.name()} ${command.name()}` : command.name();
    const lines = examples.map((example) => `  annalist ${path} ${example}`.trimEnd());
    return command
      .description(asHelp(summary, fields))
      .addHelpText("after", `\nExamples:\n${lines.join("\n")}`)
      .action(() => {
        const given: OptionValues = Object.fromEntries(names().map((name, i) => [name, command.processedArgs[i]]));
        return invoke(declaration, definition, { ...command.opts(), ...given }, command.optsWithGlobals());
      });
  }

  override parseOptions(args: string[]): ParseOptionsResult {
    this.#prepare();
    return super.parseOptions(args);
  }

  override createHelp(): Help {
    this.#prepare();
    return super.createHelp();
  }

  #prepare(): void {
    this.#addFlags?.();
    this.#addFlags = undefined;
  }
}
