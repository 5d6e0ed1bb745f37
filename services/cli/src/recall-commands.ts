import { withEllipses } from "@annalist/core";
import type { Hit } from "@annalist/library";
import type { CliCommand } from "./command.ts";
import {
  AS_OF,
  FILTER_FLAGS,
  flag,
  json,
  KIND,
  number,
  ORDER,
  PAGE_FLAGS,
  repeated,
  SESSION,
  VALID_AT,
  WRITE_FLAGS,
} from "./flags.ts";
import { note, table } from "./terminal.ts";
import { count, memoryLine, TRUNCATED } from "./views.ts";

const QUERY_FLAGS = [
  flag("--also <space>", "recall from this space too; repeat for more", repeated),
  flag("--limit <n>", "how many memories to recall at most", number),
  flag("--mode <mode>", "hybrid, keyword or semantic"),
  flag("--weights <json>", 'other weights for some signals, such as {"recency":0.2}', json),
  flag("--min-similarity <0..1>", "the cosine that a match by meaning must pass", number),
  flag("--min-relevance <0..1>", "leave out what is less relevant, even if that leaves nothing", number),
  flag("--trace", "record the query and what it returned"),
  flag("--actor <name>", "who is asking, for the trace"),
  flag("--request-id <id>", "your own id for the request, for the trace"),
];

/** What belongs beside an answer goes to standard error, so that the answer can be piped. */
function remark({ degraded, trace }: { degraded: { message: string }[]; trace?: string }): void {
  for (const { message } of degraded) note(message);
  if (trace) note(`recorded as trace ${trace}`);
}

/** A long text is shown by the passage that matched. */
function hitLine({ memory, passage, outdatedBy }: Hit): string {
  const line = memoryLine(passage ? { ...memory, text: withEllipses(passage, memory.text) } : memory);
  return outdatedBy ? `${line} (outdated)` : line;
}

function whyLine({ why, relevance }: Hit): string {
  const shares = Object.entries(why).sort(([, a], [, b]) => b - a);
  const sum = shares.map(([signal, share]) => `${signal} ${share.toFixed(3)}`).join(" + ");
  return `       = ${sum}; relevance ${relevance.toFixed(2)}`;
}

export function addRecallCommands(program: CliCommand): void {
  program
    .define("recall <space> <query>", "find the memories that best answer a query")
    .examples(
      'recall acme:user:ana "where does she live?" --why',
      'recall acme:user:ana "where does she live?" --as-of 1',
    )
    .option("--why", "show each signal's share of each score, and the relevance")
    .flags(QUERY_FLAGS, AS_OF, VALID_AT, KIND, SESSION, FILTER_FLAGS)
    .run(async ({ store, show, flags: { also = [], why, ...options } }, name: string, query: string) => {
      const result = await (await store()).recall([name, ...also], query, options);
      remark(result);
      const lines = (hit: Hit): string[] => [
        `${hit.score.toFixed(3)}  ${also.length > 0 ? `${hit.memory.space}  ` : ""}${hitLine(hit)}`,
        ...(why ? [whyLine(hit)] : []),
      ];
      await show(result, ({ hits }) => (hits.length === 0 ? ["Nothing found."] : hits.flatMap(lines)));
    });

  program
    .define("context <space> <query>", "print the memories for a prompt, within a token budget")
    .examples('context acme:user:ana "plan my trip" --session s1 --max-tokens 500')
    .option("--max-tokens <n>", "the budget (default: 2000)", number)
    .option("--session <name>", "the conversation whose summary and last turns to include")
    .flags(QUERY_FLAGS, AS_OF, VALID_AT, KIND, FILTER_FLAGS)
    .run(async ({ store, show, flags: { also = [], ...options } }, name: string, query: string) => {
      const result = await (await store()).context([name, ...also], query, options);
      remark(result);
      await show(result, ({ text }) => text.split("\n"));
    });

  program
    .define("profile <space>", "print the space's most important memories")
    .examples("profile acme:user:ana --max-chars 1000")
    .option("--max-chars <n>", "the budget (default: 8000)", number)
    .flags(AS_OF, VALID_AT)
    .run(async ({ space, show, flags }, name: string) => {
      const result = await (await space(name)).profile(flags);
      if (result.omitted > 0) note(`${count(result.omitted, "memory", "memories")} did not fit`);
      await show(result, ({ text }) => text.split("\n"));
    });

  program
    .define("related <space> <entity>", "walk the relations around an entity")
    .examples("related acme:team Alice --depth 2")
    .option("--depth <n>", "how many steps (default: 1)", number)
    .option("--limit <n>", "how many relations at most (default: 100)", number)
    .flags(AS_OF, VALID_AT)
    .run(async ({ space, show, flags }, name: string, entity: string) => {
      const result = await (await space(name)).related(entity, flags);
      if (result.truncated) note(TRUNCATED);
      await show(result, ({ memories }) => memories.map(memoryLine), "No relations.");
    });

  program
    .define("mark-used <space> <ids...>", "record that the agent relied on memories")
    .examples("mark-used acme:user:ana ID --trace TRACE")
    .option("--trace <id>", "the trace of the read that supplied them")
    .flags(WRITE_FLAGS)
    .run(async ({ space, show, flags }, name: string, ids: string[]) =>
      show(await (await space(name)).markUsed(ids, flags), ({ revision }) => [`marked as used (revision ${revision})`]),
    );

  program
    .define("trace <space> <id>", "show what a traced read was asked and what it returned")
    .examples("trace acme:user:ana TRACE")
    .flags(AS_OF)
    .run(async ({ space, show, flags }, name: string, id: string) =>
      show(
        await (await space(name)).trace(id, flags),
        ({ revision, recordedAt, operation, query = "(its query is not kept here)", hits }) => [
          `r${revision}  ${recordedAt}  ${operation}: ${query}`,
          ...table(
            hits.map(({ memory, score, used }) => [used ? "used" : "", score?.toFixed(3) ?? "", memoryLine(memory)]),
          ),
        ],
      ),
    );

  program
    .define("usage <space> <id>", "show when a memory was retrieved and when it was used")
    .examples("usage acme:user:ana ID")
    .flags(AS_OF, ORDER, PAGE_FLAGS)
    .run(async ({ space, show, flags }, name: string, id: string) =>
      show(await (await space(name)).usage(id, flags), ({ retrieved, used }) => {
        const all = [
          ...retrieved.map((it) => ({ ...it, what: "retrieved" })),
          ...used.map((it) => ({ ...it, what: "used" })),
        ];
        const rows = all
          .sort((a, b) => (flags.order === "newest" ? b.revision - a.revision : a.revision - b.revision))
          .map(({ revision, recordedAt, what, trace, actor }) => [
            `r${revision}`,
            recordedAt,
            what,
            trace ? `trace ${trace}` : "",
            actor ? `by ${actor}` : "",
          ]);
        return rows.length === 0 ? ["No trace returned it, and it was never marked as used."] : table(rows);
      }),
    );
}
