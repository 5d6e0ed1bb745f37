import { AnnalistError, limits, type Subject } from "@annalist/library";
import type { Command } from "commander";
import { AS_OF, number, searchFlags, VALID_AT } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { note, print, table } from "./terminal.ts";
import { changeLines, count, eventLine, memoryFields, memoryLine, saying, TRUNCATED } from "./views.ts";

const KEY = ["--key <key>", "a key, in place of an id"] as const;

function subject(id: string | undefined, key: string | undefined): Subject {
  if (id !== undefined && key === undefined) return id;
  if (key !== undefined && id === undefined) return { key };
  throw new AnnalistError("invalid", "give either an id or --key");
}

export function addReadCommands(program: Command): void {
  searchFlags(
    define(
      program,
      "list <space>",
      "show every memory that holds at a moment",
      "list acme:user:ana --valid-at 2022-01-01",
    ),
  )
    .option("--order <order>", "oldest or newest first (default: oldest)")
    .action(
      action(async ({ store, json, flags }, name: string) => {
        // Printed a page at a time, so that a space of any size fits. The JSON is still one object.
        const space = (await store()).space(name);
        let page = await space.list({ ...flags, limit: limits.batch });
        if (json) await print('{"memories":[');
        else if (page.memories.length === 0) await print("No memories.");
        for (let comma = ""; ; comma = ",") {
          await print(
            ...(json
              ? [page.memories.length > 0 ? comma + JSON.stringify(page.memories).slice(1, -1) : ""]
              : page.memories.map(memoryLine)),
          );
          if (!page.cursor) break;
          page = await space.list({ ...flags, limit: limits.batch, cursor: page.cursor });
        }
        if (json) await print(`],"snapshot":${JSON.stringify(page.snapshot)}}`);
      }),
    );

  define(program, "get <space> [id]", "show one memory in full", "get acme:user:ana --key city")
    .option(...KEY)
    .option(...AS_OF)
    .option(...VALID_AT)
    .action(
      action(async ({ store, show, flags: { key, ...options } }, name: string, id?: string) => {
        const memory = await (await store()).space(name).get(subject(id, key), options);
        if (!memory) throw new AnnalistError("not_found", `${name} has no such memory at that moment`);
        await show(memory, memoryFields);
      }),
    );

  define(program, "history <space> [id]", "show every change to a memory or a key", "history acme:user:ana --key city")
    .option(...KEY)
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags: { key, ...options } }, name: string, id?: string) =>
        show(await (await store()).space(name).history(subject(id, key), options), ({ changes }) =>
          changeLines(changes),
        ),
      ),
    );

  define(program, "diff <space>", "show what changed between two points", "diff acme:user:ana --from 1")
    .requiredOption("--from <revision|time>", "the earlier point")
    .option("--to <revision|time>", "the later point (default: now)")
    .option(...VALID_AT)
    .option("--limit <n>", "only this many of the memories that differ: the newest (default: all)", number)
    .action(
      action(async ({ store, show, flags: { from, ...options } }, name: string) => {
        const result = await (await store()).space(name).diff({ from, ...options });
        if (result.truncated) note(TRUNCATED);
        await show(result, ({ added, removed, changed }) => {
          const lines = [
            ...removed.map((memory) => `- ${memoryLine(memory)}`),
            ...changed.map(({ before, after }) => `~ ${memoryLine(after)}  <-  ${saying(before)}`),
            ...added.map((memory) => `+ ${memoryLine(memory)}`),
          ];
          return lines.length > 0 ? lines : ["No difference."];
        });
      }),
    );

  define(program, "activity <space>", "count the events in equal periods", "activity acme:user:ana --periods 12")
    .option("--periods <n>", "how many at most (default: 100)", number)
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string) =>
        show(await (await store()).space(name).activity(flags), ({ periods }) =>
          periods.length === 0
            ? ["No events."]
            : table(periods.map(({ from, to, events }) => [`${from} to ${to}`, count(events, "event")])),
        ),
      ),
    );

  define(
    program,
    "events [space]",
    "show the log of one space, or of many; with --json, one event a line",
    "events acme:user:ana --after 1",
    "events --prefix acme --json",
  )
    .option("--prefix <prefix>", "in place of a space: this one and those under it (default: every space)")
    .option("--after <revision|position>", "start after this revision of a space, or this position among many")
    .option("--follow", "keep waiting for new events")
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name?: string) => {
        if (name === undefined) {
          for await (const event of (await store()).events(flags)) {
            await show(event, () => [`${event.position}  ${event.space}  ${eventLine(event)}`]);
          }
          return;
        }
        const after = flags.after && Number(flags.after);
        for await (const event of (await store()).space(name).events({ ...flags, after })) {
          await show(event, () => [eventLine(event)]);
        }
      }),
    );
}
