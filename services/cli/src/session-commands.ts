import { AnnalistError, type Json } from "@annalist/library";
import type { CliCommand } from "./command.ts";
import { AS_OF, CHANGE_FLAGS, json, number, PAGE_FLAGS } from "./flags.ts";
import { printPages } from "./pages.ts";
import { conversationLines, memoryLine, sessionLines, writtenLines } from "./views.ts";

export function addSessionCommands(program: CliCommand): void {
  program
    .define("sessions <space>", "list the sessions, the most recently active first")
    .examples("sessions acme:user:ana")
    .option("--status <all>", "also count forgotten and expired turns")
    .flags(AS_OF)
    .run(async ({ space, show, flags }, name: string) =>
      show(await (await space(name)).sessions(flags), sessionLines, "No sessions."),
    );

  program
    .define("conversation <space> <session>", "show a whole session, with the facts that came from each turn")
    .examples("conversation acme:user:ana s1")
    .flags(AS_OF, PAGE_FLAGS)
    .run(async (invocation, name: string, session: string) => {
      const space = await invocation.space(name);
      await printPages(invocation, {
        items: "turns",
        read: (cursor?: string) => space.conversation(session, { ...invocation.flags, cursor }),
        view: conversationLines,
        ifEmpty: "No turns.",
      });
    });

  program
    .define("turns <space> <session>", "show a session's last turns")
    .examples("turns acme:user:ana s1 --max-tokens 500")
    .option("--limit <n>", "the maximum number of turns (default: 20, or as many as fit --max-tokens)", number)
    .option("--max-tokens <n>", "the maximum total length in tokens", number)
    .flags(AS_OF)
    .run(async ({ space, show, flags }, name: string, session: string) =>
      show(await (await space(name)).turns(session, flags), ({ memories }) => memories.map(memoryLine), "No turns."),
    );

  program
    .define("save-checkpoint <space> <key>", "save a JSON value under a key, such as an agent's state")
    .examples(`save-checkpoint acme:user:ana booking '{"step":2}' --expected-version 0`)
    .argument("<value>", "the value, as JSON", json)
    .option("--session <name>", "the session it belongs to")
    .flags(CHANGE_FLAGS)
    .run(async ({ space, show, flags }, name: string, key: string, value: Json) =>
      show(await (await space(name, "create")).saveCheckpoint(key, value, flags), writtenLines),
    );

  program
    .define("load-checkpoint <space> <key>", "print a checkpoint's value; --json also shows its version")
    .examples("load-checkpoint acme:user:ana booking")
    .flags(AS_OF)
    .run(async ({ space, show, flags }, name: string, key: string) => {
      const checkpoint = await (await space(name)).loadCheckpoint(key, flags);
      if (!checkpoint) throw new AnnalistError("not_found", `${name} has no checkpoint under that key`);
      await show(checkpoint, ({ value = null }) => [JSON.stringify(value)]);
    });
}
