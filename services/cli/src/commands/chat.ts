import { content, type Extraction, type ObeyedRequest, type Output, operations, type Replay } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { CliCommand } from "../command.ts";
import { note, table } from "../terminal.ts";
import { count, countMemories, diffLines, markedLine, memoryLine, writtenLines } from "../views.ts";
import { memoryIn } from "./memories.ts";

function failIfAny({ failures: [first, ...more] }: Pick<Output<"extract">, "failures">): void {
  if (!first) return;
  const others = more.length > 0 ? `, and ${more.length} more` : "";
  if (first.turn) throw new AnnalistError("refused", `passed over turn ${first.turn}: ${first.message}${others}`);
  throw new AnnalistError("unavailable", `${first.session}: ${first.message}${others}; run it again`);
}

function observedLines({ results, skipped, requests = [], extracted }: Output<"observe">): string[] {
  return [
    ...results.flatMap(writtenLines),
    ...(skipped > 0 ? [`passed over ${count(skipped, "message")} with nothing to keep`] : []),
    ...requests.map(requestLine),
    ...(extracted ? extractionLines(extracted) : []),
  ];
}

/** The request's own words always go, so it counts only the other memories. */
function requestLine({ id, outcome, forgotten, shortened, pinned }: ObeyedRequest): string {
  const others = (ids: string[]): number => ids.filter((it) => it !== id).length;
  const took = [
    others(forgotten) > 0 && `forgot ${countMemories(others(forgotten))}`,
    others(shortened) > 0 && `shortened ${count(others(shortened), "turn")}`,
  ].filter(Boolean);
  return [
    `the request to forget ${took.join(" and ") || "took only its own words"}`,
    { forgotten: "", unclear: "something that it names was not found", too_broad: "it names too much" }[outcome],
    pinned && `it left what is pinned: ${pinned.join(" ")}`,
    `to undo it, reinstate ${id}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function extractionLines({ turns, added, changes, declined }: Extraction): string[] {
  return [
    `read ${count(turns, "turn")} and kept ${countMemories(added.length)}`,
    ...changes.map(({ type, memory }) => `${type}: ${memoryLine(memory)}`),
    ...declined.map(declinedLine),
  ];
}

function replayLines({ turns, added, changed, dropped, declined, failures, dryRun, revision }: Replay): string[] {
  if (failures.some(({ turn }) => !turn))
    return [`the model failed after ${count(turns, "turn")}, and nothing was changed`];
  const [add, change, drop] = dryRun ? ["would add", "change", "drop"] : ["added", "changed", "dropped"];
  const did = `${add} ${count(added.length, "fact")}, ${change} ${changed.length} and ${drop} ${dropped.length}`;
  return [
    ...diffLines({ added, changed, removed: dropped }),
    ...declined.map(declinedLine),
    `read ${count(turns, "turn")} again: ${did} (revision ${revision})`,
  ];
}

function extractLines(result: Output<"extract">): string[] {
  return "dropped" in result ? replayLines(result) : extractionLines(result);
}

function declinedLine({ text, why }: Extraction["declined"][number]): string {
  return `declined: ${text} (${why})`;
}

function conversationLines({ turns }: Output<"conversation">): string[] {
  const withState = (line: string, state: string): string => (state === "current" ? line : `${line}  (${state})`);
  return turns.flatMap((turn) => [
    withState(markedLine(turn), turn.state),
    ...turn.facts.map((fact) => withState(`  fact ${memoryLine(fact.memory)}`, fact.state)),
  ]);
}

export function addChatCommands(program: CliCommand): void {
  program.define("observe <space> <text>", operations.observe, {
    summary: "store a turn of a conversation; a text of - is read from standard input",
    examples: ['acme:user:ana "I ran today" --session s1 --speaker Ana --at 2026-06-01T21:00-05:00'],
    fields: content.pick({ speaker: true, role: true, tags: true, metadata: true, importance: true, source: true })
      .shape,
    omit: ["messages", "restamped"],
    flags: {
      "--id <id>": "the message's id, so that it is stored only once",
      "--at <time>": "when it was said",
      "--instructions <text>": "extra instructions for the model, such as which facts to keep; implies --extract",
    },
    ifMissing: "create",
    async run({ call, input: { session, id, at, instructions, ...input } }) {
      const [turn, rest] = await memoryIn(input);
      const extract = instructions === undefined ? rest.extract : { instructions };
      return call({ ...rest, session, extract, messages: [{ ...turn, id, at }] });
    },
    view: observedLines,
    embeds: "briefly",
    check: ({ extracted }) => extracted && failIfAny(extracted),
  });

  program.define("sessions <space>", operations.sessions, {
    examples: ["acme:user:ana"],
    view: ({ sessions }) =>
      table(sessions.map((it) => [it.session, count(it.turns, "turn"), `${it.firstAt} to ${it.lastAt}`])),
    ifEmpty: "No sessions.",
  });

  program.define("conversation <space> <session>", operations.conversation, {
    examples: ["acme:user:ana s1"],
    pages: "turns",
    notes: ({ degraded = [] }) => degraded.map(({ message }) => message),
    view: conversationLines,
    ifEmpty: "No turns.",
  });

  program.define("last-edit <space> <session>", operations.lastEdit, {
    examples: ["acme:user:ana s1"],
    view: ({ revision }) => [revision > 0 ? `revision ${revision}` : "No edits."],
  });

  program.define("turns <space> <session>", operations.turns, {
    examples: ["acme:user:ana s1 --max-tokens 500"],
    view: ({ memories }) => memories.map(memoryLine),
    ifEmpty: "No turns.",
  });

  program.define("extract [space]", operations.extract, {
    examples: ["acme:user:ana", "acme:user:ana --again --dry-run", "--prefix acme --again"],
    omit: ["answers"],
    flags: { "--prefix <prefix>": "instead of one space: this space and those under it, one after another" },
    ifMissing: "refuse",
    async run({ call, store, show, input: { prefix, ...input } }) {
      if ((prefix === undefined) === (input.space === undefined)) {
        throw new AnnalistError("invalid", "give either a space or --prefix");
      }
      if (prefix === undefined) return call(input);
      const failures: Extraction["failures"] = [];
      const { spaces, damaged } = await (await store()).spaces({ prefix });
      for (const { space } of spaces) {
        const result = await call({ ...input, space });
        await show({ space, ...result }, () => [space, ...extractLines(result).map((line) => `  ${line}`)]);
        failures.push(...result.failures.map((it) => ({ ...it, session: `${space}, ${it.session}` })));
        if (failures.at(-1)?.outage) break;
      }
      if (damaged) await show({ damaged }, () => []);
      if (spaces.length === 0) note(`there is no space under ${prefix}`);
      failIfAny({ failures });
    },
    view: extractLines,
    check: failIfAny,
  });

  program.define("compress <space>", operations.compress, {
    examples: ["acme:user:ana --keep 0"],
    ifMissing: "refuse",
    view: ({ turns, added }) => [
      `summarised ${count(turns, "turn")}, and wrote ${count(added.length, "summary", "summaries")}`,
    ],
    check: failIfAny,
  });
}
