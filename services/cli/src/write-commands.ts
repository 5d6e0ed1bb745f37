import { compact } from "@annalist/core";
import type { Space } from "@annalist/library";
import type { OptionValues } from "commander";
import type { CliCommand, Invocation } from "./command.ts";
import { CHANGE_FLAGS, MEMORY_FLAGS, MESSAGE_FLAGS, repeated, SOURCES, WRITE_FLAGS } from "./flags.ts";
import { failIfAny } from "./job-commands.ts";
import { note } from "./terminal.ts";
import { readText } from "./text-file.ts";
import { observedLines, writtenLines } from "./views.ts";

/**
 * Reports a write as soon as it is durable, then embeds it, since this process will not be there to do so later.
 * `run` is given the flags that describe the memory apart from those that describe the write.
 */
async function write<Result>(
  { store, show, flags }: Invocation,
  name: string,
  view: (result: Result) => string[],
  run: (space: Space, fields: OptionValues, options: OptionValues) => Promise<Result>,
): Promise<Result> {
  const { actor, reason, idempotencyKey, expectedRevision, expectedVersion, ...fields } = flags;
  const options = compact({ actor, reason, idempotencyKey, expectedRevision, expectedVersion });
  const memory = await store("create");
  const result = await run(memory.space(name), fields, options);
  await show(result, view);
  await memory.catchUp({ space: name }).catch((error: Error) => note(error.message));
  return result;
}

/** A text that was given as `-` is read from standard input, less its last line's end. */
async function textOf<Text extends string | undefined>(given: Text): Promise<Text | string> {
  return given === "-" ? (await readText(given)).replace(/\r?\n$/, "") : given;
}

export function addWriteCommands(program: CliCommand): void {
  program
    .define("remember <space> [text]", "store a memory; it replaces any current memory with the same --key")
    .examples(
      'remember acme:user:ana "Lives in Berlin" --key city --reason "she moved"',
      'remember acme:user:ana "Lived in Rome" --key city --valid-from 2020-01-01',
    )
    .option("--key <key>", "a name, such as city, that has one current memory at a time")
    .option("--supersedes <id>", "a memory that this replaces; repeat for more", repeated)
    .option("--session <name>", "the session it comes from")
    .flags(MEMORY_FLAGS, CHANGE_FLAGS)
    .run((invocation, name: string, text?: string) =>
      write(invocation, name, writtenLines, async (space, fields, options) =>
        space.remember({ ...fields, text: await textOf(text) }, options),
      ),
    );

  program
    .define("observe <space> <text>", "store a turn of a conversation; a text of - is read from standard input")
    .examples('observe acme:user:ana "I ran today" --session s1 --speaker Ana --at 2026-06-01T21:00-05:00')
    .option("--session <name>", 'the conversation (default: "default")')
    .option("--id <id>", "the message's id, so that it is stored only once")
    .option("--at <time>", "when it was said")
    .option("--extract", "then extract facts from the session's new turns with the language model")
    .option("--instructions <text>", "extra instructions for the model, such as which facts to keep; implies --extract")
    .flags(MESSAGE_FLAGS, WRITE_FLAGS)
    .run(async (invocation, name: string, text: string) => {
      const { extracted } = await write(invocation, name, observedLines, async (space, fields, options) => {
        const { session, extract: wanted, instructions, ...turn } = fields;
        const extract = instructions === undefined ? wanted : { instructions };
        return space.observe({ session, extract, messages: [{ ...turn, text: await textOf(text) }] }, options);
      });
      failIfAny(extracted?.failures ?? []);
    });

  program
    .define("revise <space> <id> [text]", "correct a memory that was wrong")
    .examples('revise acme:user:ana ID "Lives in Bern" --expected-version 1')
    .flags(MEMORY_FLAGS)
    .option("--clear <field>", "remove a field, such as expiresAt, tags or pinned; repeat for more", repeated)
    .flags(CHANGE_FLAGS)
    .run((invocation, name: string, id: string, text?: string) =>
      write(invocation, name, writtenLines, async (space, { clear = [], ...fields }, options) => {
        const cleared = Object.fromEntries(clear.map((field: string) => [field, null]));
        return space.revise(id, { ...fields, text: await textOf(text), ...cleared }, options);
      }),
    );

  const toggles = { forget: "stop using a memory, and keep its history", reinstate: "undo a forget" };
  for (const verb of ["forget", "reinstate"] as const) {
    program
      .define(`${verb} <space> <id>`, toggles[verb])
      .examples(`${verb} acme:user:ana ID --reason "she asked"`)
      .flags(SOURCES, CHANGE_FLAGS)
      .run(async ({ space, show, flags }, name: string, id: string) =>
        show(await (await space(name))[verb](id, flags), writtenLines),
      );
  }
}
