import { compact } from "@annalist/core";
import { AnnalistError, type Space } from "@annalist/library";
import type { OptionValues } from "commander";
import type { CliCommand, Invocation } from "./command.ts";
import { CHANGE_FLAGS, flag, MEMORY_FLAGS, MESSAGE_FLAGS, repeated, WRITE_FLAGS } from "./flags.ts";
import { failIfAny } from "./job-commands.ts";
import { note } from "./terminal.ts";
import { countMemories, observedLines, writtenLines } from "./views.ts";

const SOURCES = flag("--sources", "also the turns that it came from");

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

export function addWriteCommands(program: CliCommand): void {
  program
    .define("remember <space> [text]", "store a memory; on a used key it supersedes the last")
    .examples(
      'remember acme:user:ana "Lives in Berlin" --key city --reason "she moved"',
      'remember acme:user:ana "Lived in Rome" --key city --valid-from 2020-01-01',
    )
    .option("--key <key>", "a slot that holds one memory at a time")
    .option("--supersedes <id>", "a memory that this replaces; repeat for more", repeated)
    .option("--session <name>", "the session it comes from")
    .flags(MEMORY_FLAGS, CHANGE_FLAGS)
    .run((invocation, name: string, text?: string) =>
      write(invocation, name, writtenLines, (space, fields, options) => space.remember({ ...fields, text }, options)),
    );

  program
    .define("observe <space> <text>", "store a turn of a conversation")
    .examples('observe acme:user:ana "I ran today" --session s1 --speaker Ana --at 2026-06-01T21:00-05:00')
    .option("--session <name>", 'the conversation (default: "default")')
    .option("--at <time>", "when it was said")
    .option("--extract", "then have the language model draw facts from it")
    .flags(MESSAGE_FLAGS, WRITE_FLAGS)
    .run(async (invocation, name: string, text: string) => {
      const { extracted } = await write(invocation, name, observedLines, (space, fields, options) => {
        const { session, extract, ...turn } = fields;
        return space.observe({ session, extract, messages: [{ ...turn, text }] }, options);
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
      write(invocation, name, writtenLines, (space, { clear = [], ...fields }, options) => {
        const cleared = Object.fromEntries(clear.map((field: string) => [field, null]));
        return space.revise(id, { ...fields, text, ...cleared }, options);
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

  program
    .define("erase <space> [ids...]", "destroy memories and all that was derived from them, for good")
    .examples("erase acme:user:ana ID", "erase acme:user:ana --all")
    .option("--all", "erase every memory of the space")
    .flags(SOURCES, CHANGE_FLAGS)
    .run(async ({ store, show, flags: { all = false, ...options } }, name: string, ids: string[]) => {
      if (all === ids.length > 0) throw new AnnalistError("invalid", "give either the ids to erase, or --all");
      const space = (await store()).space(name);
      const result = await (all ? space.eraseAll(options) : space.erase(ids, options));
      await show(result, ({ erased, revision }) => [`erased ${countMemories(erased)} (revision ${revision})`]);
    });
}
