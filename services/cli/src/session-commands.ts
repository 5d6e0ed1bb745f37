import { AnnalistError, type Json } from "@annalist/library";
import type { Command } from "commander";
import { AS_OF, changeFlags, json, number } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { table } from "./terminal.ts";
import { count, memoryLine, writtenLines } from "./views.ts";

export function addSessionCommands(program: Command): void {
  define(program, "sessions <space>", "list the sessions, the most recently active first", "sessions acme:user:ana")
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string) =>
        show(await (await store()).space(name).sessions(flags), ({ sessions }) =>
          sessions.length === 0
            ? ["No sessions."]
            : table(
                sessions.map(({ session, turns, firstAt, lastAt }) => [
                  session,
                  count(turns, "turn"),
                  `${firstAt} to ${lastAt}`,
                ]),
              ),
        ),
      ),
    );

  define(program, "turns <space> <session>", "show a session's last turns", "turns acme:user:ana s1 --max-tokens 500")
    .option("--limit <n>", "how many (default: 20, or with --max-tokens as many as fit)", number)
    .option("--max-tokens <n>", "no more than fit this many tokens", number)
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string, session: string) =>
        show(await (await store()).space(name).turns(session, flags), ({ memories }) =>
          memories.length === 0 ? ["No turns."] : memories.map(memoryLine),
        ),
      ),
    );

  changeFlags(
    define(
      program,
      "save-checkpoint <space> <key>",
      "save an exact value",
      `save-checkpoint acme:user:ana booking '{"step":2}' --expected-version 0`,
    )
      .argument("<value>", "JSON", json)
      .option("--session <name>", "the session it belongs to"),
  ).action(
    action(async ({ store, show, flags }, name: string, key: string, value: Json) =>
      show(await (await store("create")).space(name).saveCheckpoint(key, value, flags), writtenLines),
    ),
  );

  define(
    program,
    "load-checkpoint <space> <key>",
    "print a checkpoint's value; --json has its version",
    "load-checkpoint acme:user:ana booking",
  )
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string, key: string) => {
        const checkpoint = await (await store()).space(name).loadCheckpoint(key, flags);
        if (!checkpoint) throw new AnnalistError("not_found", `${name} has no checkpoint under that key`);
        await show(checkpoint, ({ value = null }) => [JSON.stringify(value)]);
      }),
    );
}
