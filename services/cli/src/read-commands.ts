import { AnnalistError, limits, type Subject } from "@annalist/library";
import type { CliCommand } from "./command.ts";
import {
  AS_OF,
  CURSOR,
  FILTER_FLAGS,
  flag,
  KIND,
  number,
  ORDER,
  PAGE_FLAGS,
  repeated,
  SESSION,
  STATUS,
  VALID_AT,
} from "./flags.ts";
import { printDifference, printPages } from "./pages.ts";
import {
  changeLines,
  eventLine,
  inspectionLines,
  memoryFields,
  memoryLine,
  memoryLineWithStatus,
  periodLines,
} from "./views.ts";

/** This many of the largest memories fit in one answer. */
const IDS_AT_ONCE = 10;
const KEY = flag("--key <key>", "look the memory up by key instead of by id");

function subject(id: string | undefined, key: string | undefined): Subject {
  if (id !== undefined && key === undefined) return id;
  if (key !== undefined && id === undefined) return { key };
  throw new AnnalistError("invalid", "give either an id or --key");
}

export function addReadCommands(program: CliCommand): void {
  program
    .define("list <space>", "list the memories that are current now, or were at another time")
    .examples("list acme:user:ana --valid-at 2022-01-01")
    .flags(AS_OF, VALID_AT, KIND, SESSION, STATUS, FILTER_FLAGS, ORDER, PAGE_FLAGS)
    .run(async (invocation, name: string) => {
      const { flags } = invocation;
      const space = await invocation.space(name);
      await printPages(invocation, {
        items: "memories",
        read: (cursor?: string) => space.list({ limit: limits.batch, ...flags, cursor }),
        view: ({ memories }) => memories.map(flags.status ? memoryLineWithStatus : memoryLine),
        ifEmpty: "No memories.",
      });
    });

  program
    .define("get <space> [id]", "show one memory in full")
    .examples("get acme:user:ana --key city")
    .flags(KEY, AS_OF, VALID_AT)
    .run(async ({ space, show, flags: { key, ...options } }, name: string, id?: string) => {
      const memory = await (await space(name)).get(subject(id, key), options);
      if (!memory) throw new AnnalistError("not_found", `${name} has no such memory at that moment`);
      await show(memory, memoryFields);
    });

  program
    .define("inspect <space> <ids...>", "show memories by id with their state, such as current, forgotten or erased")
    .examples("inspect acme:user:ana ID")
    .flags(AS_OF, VALID_AT)
    .run(async (invocation, name: string, ids: string[]) => {
      const space = await invocation.space(name);
      let { asOf } = invocation.flags;
      await printPages(invocation, {
        items: "memories",
        async read(cursor = "0") {
          const end = Number(cursor) + IDS_AT_ONCE;
          const page = await space.inspect(ids.slice(Number(cursor), end), { ...invocation.flags, asOf });
          asOf = page.snapshot;
          return { ...page, cursor: end < ids.length ? String(end) : undefined };
        },
        view: inspectionLines,
        ifEmpty: "No memories.",
      });
    });

  program
    .define("history <space> [id]", "show every change to a memory or a key")
    .examples("history acme:user:ana --key city")
    .flags(KEY, AS_OF, ORDER, PAGE_FLAGS)
    .option("--before", "also show the version before each change")
    .run(async (invocation, name: string, id?: string) => {
      const { key, ...options } = invocation.flags;
      const space = await invocation.space(name);
      await printPages(invocation, {
        items: "changes",
        read: (cursor?: string) => space.history(subject(id, key), { limit: limits.batch, ...options, cursor }),
        view: changeLines,
        ifEmpty: "No history.",
      });
    });

  program
    .define("diff <space>", "show what changed between two revisions or times")
    .examples("diff acme:user:ana --from 1")
    .requiredOption("--from <revision|time>", "the earlier point")
    .option("--to <revision|time>", "the later point (default: now)")
    .flags(VALID_AT)
    .option("--status <all>", "also show changes to memories that are current at neither point")
    .option("--limit <n>", "show only the newest n memories that differ (default: all)", number)
    .flags(CURSOR)
    .run(async (invocation, name: string) => {
      const { from, ...options } = invocation.flags;
      const space = await invocation.space(name);
      await printDifference(invocation, (page) => space.diff({ limit: limits.page, from, ...options, ...page }));
    });

  program
    .define("activity <space>", "show a histogram of a space's events over time")
    .examples("activity acme:user:ana --periods 12")
    .option("--periods <n>", "the maximum number of equal periods to count in (default: 100)", number)
    .flags(AS_OF)
    .run(async ({ space, show, flags }, name: string) =>
      show(await (await space(name)).activity(flags), periodLines, "No events."),
    );

  program
    .define("events [space]", "show the event log of one space or of many; with --json, one event per line")
    .examples(
      "events acme:user:ana --after 1",
      "events --prefix acme --actor support-bot --from 2026-06-02 --to 2026-06-03",
    )
    .option("--prefix <space>", "read this space and those under it (default: every space)")
    .option(
      "--after <revision|position>",
      "start after this revision; without [space], after this position (the first column)",
    )
    .option("--follow", "keep waiting for new events")
    .option("--actor <name>", "without [space]: only events by this actor")
    .option("--type <type>", "without [space]: only events of this type; repeat for more", repeated)
    .option("--request-id <id>", "without [space]: only traced reads with this request id")
    .option("--from <time>", "without [space]: only events recorded at this time or later")
    .option("--to <time>", "without [space]: only events recorded before this time")
    .flags(AS_OF)
    .run(async ({ store, space, show, flags }, name?: string) => {
      if (name === undefined) {
        for await (const event of (await store()).events(flags)) {
          await show(event, () => [`${event.position}  ${event.space}  ${eventLine(event)}`]);
        }
        return;
      }
      const events = (await space(name)).events({ ...flags, after: flags.after && Number(flags.after) });
      for await (const event of events) await show(event, () => [eventLine(event)]);
    });
}
