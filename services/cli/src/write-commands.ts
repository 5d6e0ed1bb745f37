import { AnnalistError, type Space, type Written } from "@annalist/library";
import type { Command, OptionValues } from "commander";
import { changeFlags, memoryFlags, messageFlags, repeated, writeFlags } from "./flags.ts";
import { action, define, type Invocation } from "./invocation.ts";
import { note } from "./terminal.ts";
import { count, writtenLines } from "./views.ts";

/** Separates the flags that describe the write from those that describe the memory. */
function split({ actor, reason, idempotencyKey, expectedRevision, expectedVersion, ...fields }: OptionValues): {
  options: OptionValues;
  fields: OptionValues;
} {
  const version = expectedVersion === undefined ? {} : { expectedVersion };
  return { options: { actor, reason, idempotencyKey, expectedRevision, ...version }, fields };
}

/** Reports a write as soon as it is durable, then embeds it, since this process will not be there to do so later. */
async function write<T>(
  { store, show }: Invocation,
  name: string,
  run: (space: Space) => Promise<T>,
  view: (result: T) => string[],
): Promise<void> {
  const memory = await store("create");
  await show(await run(memory.space(name)), view);
  await memory.catchUp({ space: name }).catch((error: Error) => note(error.message));
}

export function addWriteCommands(program: Command): void {
  const remember = define(
    program,
    "remember <space> [text]",
    "store a memory; on a used key it supersedes the last",
    'remember acme:user:ana "Lives in Berlin" --key city --reason "she moved"',
    'remember acme:user:ana "Lived in Rome" --key city --valid-from 2020-01-01',
  )
    .option("--key <key>", "a slot that holds one memory at a time")
    .option("--supersedes <id>", "a memory that this replaces; repeat for more", repeated)
    .option("--session <name>", "the session it comes from");
  changeFlags(memoryFlags(remember)).action(
    action((invocation, name: string, text?: string) => {
      const { fields, options } = split(invocation.flags);
      return write(invocation, name, (space) => space.remember({ ...fields, text }, options), writtenLines);
    }),
  );

  const observe = define(
    program,
    "observe <space> <text>",
    "store a turn of a conversation",
    'observe acme:user:ana "I ran today" --session s1 --speaker Ana --at 2026-06-01T21:00-05:00',
  )
    .requiredOption("--session <name>", "the conversation")
    .option("--at <time>", "when it was said");
  writeFlags(messageFlags(observe)).action(
    action((invocation, name: string, text: string) => {
      const {
        fields: { session, ...turn },
        options,
      } = split(invocation.flags);
      const run = (space: Space): Promise<{ results: Written[] }> =>
        space.observe({ session, messages: [{ ...turn, text }] }, options);
      return write(invocation, name, run, ({ results }) => results.flatMap(writtenLines));
    }),
  );

  const revise = define(
    program,
    "revise <space> <id> [text]",
    "correct a memory that was wrong",
    'revise acme:user:ana ID "Lives in Bern" --expected-version 1',
  );
  changeFlags(
    memoryFlags(revise).option(
      "--clear <field>",
      "remove a field, such as expiresAt, tags or pinned; repeat for more",
      repeated,
    ),
  ).action(
    action((invocation, name: string, id: string, text?: string) => {
      const {
        fields: { clear = [], ...fields },
        options,
      } = split(invocation.flags);
      const cleared = Object.fromEntries(clear.map((field: string) => [field, null]));
      return write(
        invocation,
        name,
        (space) => space.revise(id, { ...fields, text, ...cleared }, options),
        writtenLines,
      );
    }),
  );

  const toggles = { forget: "stop using a memory, and keep its history", reinstate: "undo a forget" };
  for (const verb of ["forget", "reinstate"] as const) {
    changeFlags(
      define(program, `${verb} <space> <id>`, toggles[verb], `${verb} acme:user:ana ID --reason "she asked"`),
    ).action(
      action(async ({ store, show, flags }, name: string, id: string) =>
        show(await (await store()).space(name)[verb](id, flags), writtenLines),
      ),
    );
  }

  const erase = define(
    program,
    "erase <space> [ids...]",
    "destroy memories and all that was derived from them, for good",
    "erase acme:user:ana ID",
    "erase acme:user:ana --all",
  ).option("--all", "erase every memory of the space");
  changeFlags(erase).action(
    action(async ({ store, show, flags: { all = false, ...options } }, name: string, ids: string[]) => {
      if (all === ids.length > 0) throw new AnnalistError("invalid", "give either the ids to erase, or --all");
      const space = (await store()).space(name);
      const result = await (all ? space.eraseAll(options) : space.erase(ids, options));
      await show(result, ({ erased, revision }) => [
        `erased ${count(erased, "memory", "memories")} (revision ${revision})`,
      ]);
    }),
  );
}
