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
  flag("--limit <n>", "the maximum number of memories to recall (default: 10, or 50 for context)", number),
  flag("--mode <mode>", "search by keyword, by meaning (semantic) or by both (hybrid, the default)"),
  flag("--weights <json>", 'override the weights of ranking signals, such as {"recency":0.2}', json),
  flag("--min-similarity <0..1>", "the minimum cosine similarity for a semantic match", number),
  flag("--min-relevance <0..1>", "leave out results with a lower relevance, even if none remain", number),
  flag("--no-rerank", "skip the reranker, if one is configured"),
  flag("--trace", "record the query and its results in the log, as a trace"),
  flag("--actor <name>", "who is asking; recorded in the trace"),
  flag("--request-id <id>", "your own id for the request; recorded in the trace"),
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
    .option("--why", "explain each score by its ranking signals, and show the relevance")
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
    .option("--max-tokens <n>", "the maximum length in tokens (default: 2000)", number)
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
    .option("--max-chars <n>", "the maximum length in characters (default: 8000)", number)
    .flags(AS_OF, VALID_AT)
    .run(async ({ space, show, flags }, name: string) => {
      const result = await (await space(name)).profile(flags);
      if (result.omitted > 0) note(`${count(result.omitted, "memory", "memories")} did not fit`);
      await show(result, ({ text }) => text.split("\n"));
    });

  program
    .define("related <space> <entity>", "show the relations that connect an entity to others")
    .examples("related acme:team Alice --depth 2")
    .option("--depth <n>", "how many hops to follow (default: 1)", number)
    .option("--limit <n>", "the maximum number of relations (default: 100)", number)
    .flags(AS_OF, VALID_AT)
    .run(async ({ space, show, flags }, name: string, entity: string) => {
      const result = await (await space(name)).related(entity, flags);
      if (result.truncated) note(TRUNCATED);
      await show(result, ({ memories }) => memories.map(memoryLine), "No relations.");
    });

  program
    .define("mark-used <space> <ids...>", "record that the agent used memories, which then rank a little higher")
    .examples("mark-used acme:user:ana ID --trace TRACE")
    .option("--trace <id>", "the trace of the read that returned them")
    .flags(WRITE_FLAGS)
    .run(async ({ space, show, flags }, name: string, ids: string[]) =>
      show(await (await space(name)).markUsed(ids, flags), ({ revision }) => [`marked as used (revision ${revision})`]),
    );

  program
    .define("trace <space> <id>", "show the query and the results of a read that was recorded with --trace")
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
    .define("usage <space> <id>", "show when traced reads returned a memory, and when it was marked as used")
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
