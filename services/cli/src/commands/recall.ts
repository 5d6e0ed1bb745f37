import { type Degraded, operations, storeOperations, type Verdict } from "@annalist/core";
import type { Hit } from "@annalist/library";
import type { CliCommand } from "../command.ts";
import { table } from "../terminal.ts";
import { countMemories, markedLine, memoryLine, truncation } from "../views.ts";

const ALSO = { "--also <space...>": "recall from this space too" };

function remarks({ degraded, trace }: { degraded: Degraded; trace?: string }): string[] {
  return [...degraded.map(({ message }) => message), ...(trace ? [`recorded as trace ${trace}`] : [])];
}

function whyLine({ why, relevance }: Hit): string {
  const shares = Object.entries(why).sort(([, a], [, b]) => b - a);
  const sum = shares.map(([signal, share]) => `${signal} ${share.toFixed(3)}`).join(" + ");
  return `       = ${sum}; relevance ${relevance.toFixed(2)}`;
}

function verdictLines({ reason, message, memory, hit, rival }: Verdict): string[] {
  const sides = Object.entries({ this: hit, rival }).flatMap(([name, it]) => (it ? { name, ...it } : []));
  const signals = [...new Set(sides.flatMap(({ why }) => Object.keys(why)))];
  const row = (title: string, figure: (hit: Hit) => number): string[] => [
    title,
    ...sides.map((it) => figure(it).toFixed(3)),
  ];
  const figures = [
    ["", ...sides.map(({ name }) => name)],
    ...signals.map((signal) => row(signal, ({ why }) => why[signal] ?? 0)),
    row("score", ({ score }) => score),
    row("relevance", ({ relevance }) => relevance),
  ];
  return [
    `${reason}: ${message}`,
    `this   ${memoryLine(memory)}`,
    ...(rival ? [`rival  ${markedLine(rival)}`] : []),
    ...(sides.length > 0 ? table(figures) : []),
  ];
}

export function addRecallCommands(program: CliCommand): void {
  program.define("recall <space> <query>", operations.recall, {
    examples: ['acme:user:ana "where does she live?" --why', 'acme:user:ana "where does she live?" --as-of 1'],
    flags: { "--why": "explain each score by its ranking signals, and show the relevance", ...ALSO },
    run: async ({ store, input: { space, also = [], query, why: _, ...options } }) =>
      (await store()).recall([space, ...also], query, options),
    notes: remarks,
    view: ({ hits }, { also, why }) =>
      hits.flatMap((hit) => [
        `${hit.score.toFixed(3)}  ${also ? `${hit.memory.space}  ` : ""}${markedLine(hit)}`,
        ...(why ? [whyLine(hit)] : []),
      ]),
    ifEmpty: "Nothing found.",
  });

  program.define("context <space> [query]", operations.context, {
    examples: ['acme:user:ana "plan my trip" --session s1 --max-tokens 500', "acme:user:ana"],
    flags: ALSO,
    run: async ({ store, input: { space, also = [], query, ...options } }) =>
      (await store()).context([space, ...also], query, options),
    notes: remarks,
    view: ({ text }) => text.split("\n"),
  });

  program.define("explain <space> <trace> [id]", storeOperations.explain, {
    examples: ["acme:user:ana TRACE ID", "acme:user:ana TRACE"],
    ifMissing: "refuse",
    notes: (result) => [...remarks(result), ...(result.same ? [] : ["this is not the answer that the trace recorded"])],
    view: ({ hits, verdict }) =>
      verdict
        ? verdictLines(verdict)
        : hits.flatMap((hit) => [
            `${hit.score?.toFixed(3) ?? "     "}  ${markedLine(hit)}`,
            ...(hit.why ? [whyLine(hit as Hit)] : []),
          ]),
    ifEmpty: "Nothing found.",
  });

  program.define("profile <space>", operations.profile, {
    examples: ["acme:user:ana --max-chars 1000"],
    notes: ({ omitted }) => (omitted > 0 ? [`${countMemories(omitted)} did not fit`] : []),
    view: ({ text }) => text.split("\n"),
  });

  program.define("related <space> <entity>", operations.related, {
    examples: ["acme:team Alice --depth 2"],
    notes: truncation,
    view: ({ memories }) => memories.map(memoryLine),
    ifEmpty: "No relations.",
  });
}
