import type { Hit } from "@annalist/library";
import type { Command } from "commander";
import { AS_OF, json, number, repeated, searchFlags, VALID_AT, writeFlags } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { note, table } from "./terminal.ts";
import { count, memoryLine, TRUNCATED } from "./views.ts";

function queryFlags(command: Command): Command {
  return command
    .option("--also <space>", "recall from this space too; repeat for more", repeated)
    .option("--limit <n>", "how many memories to recall at most", number)
    .option("--mode <mode>", "hybrid, keyword or semantic")
    .option("--weights <json>", 'other weights for some signals, such as {"recency":0.2}', json)
    .option("--min-similarity <0..1>", "the cosine that a match by meaning must pass", number)
    .option("--trace", "record the query and what it returned")
    .option("--actor <name>", "who is asking, for the trace");
}

/** What belongs beside an answer goes to standard error, so that the answer can be piped. */
function remark({ degraded, trace }: { degraded: { message: string }[]; trace?: string }): void {
  for (const { message } of degraded) note(message);
  if (trace) note(`recorded as trace ${trace}`);
}

function whyLine({ why }: Hit): string {
  const shares = Object.entries(why).sort(([, a], [, b]) => b - a);
  return `       = ${shares.map(([signal, share]) => `${signal} ${share.toFixed(3)}`).join(" + ")}`;
}

export function addRecallCommands(program: Command): void {
  const recall = define(
    program,
    "recall <space> <query>",
    "find the memories that best answer a query",
    'recall acme:user:ana "where does she live?" --why',
    'recall acme:user:ana "where does she live?" --as-of 1',
  ).option("--why", "show each signal's share of each score");
  searchFlags(queryFlags(recall)).action(
    action(async ({ store, show, flags: { also = [], why, ...options } }, name: string, query: string) => {
      const result = await (await store()).recall([name, ...also], query, options);
      remark(result);
      const lines = (hit: Hit): string[] => [
        `${hit.score.toFixed(3)}  ${also.length > 0 ? `${hit.memory.space}  ` : ""}${memoryLine(hit.memory)}`,
        ...(why ? [whyLine(hit)] : []),
      ];
      await show(result, ({ hits }) => (hits.length === 0 ? ["Nothing found."] : hits.flatMap(lines)));
    }),
  );

  const context = define(
    program,
    "context <space> <query>",
    "print the memories for a prompt, within a token budget",
    'context acme:user:ana "plan my trip" --session s1 --max-tokens 500',
  ).option("--max-tokens <n>", "the budget (default: 2000)", number);
  searchFlags(queryFlags(context), "the conversation whose summary and last turns to include").action(
    action(async ({ store, show, flags: { also = [], ...options } }, name: string, query: string) => {
      const result = await (await store()).context([name, ...also], query, options);
      remark(result);
      await show(result, ({ text }) => text.split("\n"));
    }),
  );

  define(
    program,
    "profile <space>",
    "print the space's most important memories",
    "profile acme:user:ana --max-chars 1000",
  )
    .option("--max-chars <n>", "the budget (default: 8000)", number)
    .option(...AS_OF)
    .option(...VALID_AT)
    .action(
      action(async ({ store, show, flags }, name: string) => {
        const result = await (await store()).space(name).profile(flags);
        if (result.omitted > 0) note(`${count(result.omitted, "memory", "memories")} did not fit`);
        await show(result, ({ text }) => text.split("\n"));
      }),
    );

  define(
    program,
    "related <space> <entity>",
    "walk the relations around an entity",
    "related acme:team Alice --depth 2",
  )
    .option("--depth <n>", "how many steps (default: 1)", number)
    .option("--limit <n>", "how many relations at most (default: 100)", number)
    .option(...AS_OF)
    .option(...VALID_AT)
    .action(
      action(async ({ store, show, flags }, name: string, entity: string) => {
        const result = await (await store()).space(name).related(entity, flags);
        if (result.truncated) note(TRUNCATED);
        await show(result, ({ memories }) => (memories.length === 0 ? ["No relations."] : memories.map(memoryLine)));
      }),
    );

  const markUsed = define(
    program,
    "mark-used <space> <ids...>",
    "record that the agent relied on memories",
    "mark-used acme:user:ana ID --trace TRACE",
  );
  writeFlags(markUsed.option("--trace <id>", "the trace of the read that supplied them")).action(
    action(async ({ store, show, flags }, name: string, ids: string[]) =>
      show(await (await store()).space(name).markUsed(ids, flags), ({ revision }) => [
        `marked as used (revision ${revision})`,
      ]),
    ),
  );

  define(
    program,
    "trace <space> <id>",
    "show what a traced read was asked and what it returned",
    "trace acme:user:ana TRACE",
  )
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string, id: string) =>
        show(await (await store()).space(name).trace(id, flags), ({ revision, recordedAt, operation, query, hits }) => [
          `r${revision}  ${recordedAt}  ${operation}: ${query}`,
          ...table(
            hits.map(({ memory, score, used }) => [used ? "used" : "", score?.toFixed(3) ?? "", memoryLine(memory)]),
          ),
        ]),
      ),
    );

  define(
    program,
    "usage <space> <id>",
    "show when a memory was retrieved and when it was used",
    "usage acme:user:ana ID",
  )
    .option(...AS_OF)
    .action(
      action(async ({ store, show, flags }, name: string, id: string) =>
        show(await (await store()).space(name).usage(id, flags), ({ retrieved, used }) => {
          const all = [
            ...retrieved.map((it) => ({ ...it, what: "retrieved" })),
            ...used.map((it) => ({ ...it, what: "used" })),
          ];
          const rows = all
            .sort((a, b) => a.revision - b.revision)
            .map(({ revision, recordedAt, what, trace, actor }) => [
              `r${revision}`,
              recordedAt,
              what,
              trace ? `trace ${trace}` : "",
              actor ? `by ${actor}` : "",
            ]);
          return rows.length === 0 ? ["No trace returned it, and it was never marked as used."] : table(rows);
        }),
      ),
    );
}
