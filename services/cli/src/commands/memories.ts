import { relative } from "node:path";
import { type Change, draft, type Output, operations } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { OptionValues } from "commander";
import type { CliCommand } from "../command.ts";
import { json } from "../flags.ts";
import { printDifference } from "../pages.ts";
import { table } from "../terminal.ts";
import { readText } from "../text-file.ts";
import {
  attribution,
  count,
  diffLines,
  editLine,
  markedLine,
  memoryLine,
  previewLines,
  reachLines,
  redactedLines,
  truncation,
  writtenLines,
} from "../views.ts";

/** This many of the largest memories fit in one answer. */
const IDS_AT_ONCE = 10;

/** Parts the input into the fields of a memory and the rest. A text of `-` is standard input, less its last line's end. */
export async function memoryIn(input: OptionValues): Promise<[memory: OptionValues, rest: OptionValues]> {
  const text = input.text === "-" ? (await readText("-")).replace(/\r?\n$/, "") : input.text;
  const [memory, rest]: [OptionValues, OptionValues] = [{}, {}];
  for (const [field, value] of Object.entries({ ...input, text }))
    (field in draft.shape ? memory : rest)[field] = value;
  return [memory, rest];
}

function missing(message: string): never {
  throw new AnnalistError("not_found", message);
}

function inspectionLines({ memories }: Output<"inspect">): string[] {
  return table(
    memories.flatMap(({ id, state, memory, remembered, rejected, forgottenPassages = [], ...marks }) => [
      [
        rejected ? "rejected" : state,
        memory ? markedLine({ memory, ...marks }) : id,
        remembered ? `remembered ${remembered.recordedAt}${attribution(remembered.actor, remembered.reason)}` : "",
      ],
      ...forgottenPassages.map((text) => ["", `  forgotten passage: ${text}`]),
    ]),
  );
}

function changeLines({ changes }: Output<"history">): string[] {
  return table(
    changes.flatMap(({ revision, recordedAt, type, actor, reason, memory, before, ...cause }) => [
      [`r${revision}`, recordedAt, type, (memory ? editLine(memory, before) : "") + attribution(actor, reason)],
      ...causeLines(cause).map((line) => ["", "", "", `  ${line}`]),
    ]),
  );
}

function causeLines({ passages = [], model, instructionsVersion, restored = [] }: Partial<Change>): string[] {
  return [
    ...passages.map(({ turn, text }) => `said in ${turn}: "${text}"`),
    ...(model ? [`read by ${model}${instructionsVersion ? `, with instructions ${instructionsVersion}` : ""}`] : []),
    ...restored.map((id) => `restored ${id}`),
  ];
}

export function addMemoryCommands(program: CliCommand): void {
  program.define("remember <space> [text]", operations.remember, {
    examples: [
      'acme:user:ana "Lives in Berlin" --key city --reason "she moved"',
      'acme:user:ana "Lived in Rome" --key city --valid-from 2020-01-01',
    ],
    fields: draft.shape,
    omit: ["memory"],
    ifMissing: "create",
    run: ({ call, input }) => memoryIn(input).then(([memory, rest]) => call({ ...rest, memory })),
    view: writtenLines,
    embeds: "briefly",
  });

  program.define("revise <space> <id> [text]", operations.revise, {
    examples: ['acme:user:ana ID "Lives in Bern" --expected-version 1'],
    fields: draft.shape,
    omit: ["patch", "key", "session", "supersedes"],
    flags: { "--clear <field...>": "remove a field, such as expiresAt, tags or pinned" },
    ifMissing: "create",
    async run({ call, input }) {
      const [fields, { clear = [], ...rest }] = await memoryIn(input);
      return call({ ...rest, patch: { ...fields, ...Object.fromEntries(clear.map((it: string) => [it, null])) } });
    },
    view: (result) => (result.dryRun ? [`${result.id} would be ${result.outcome}`] : writtenLines(result)),
    embeds: "briefly",
  });

  for (const verb of ["forget", "reinstate"] as const) {
    program.define(`${verb} <space> [id]`, operations[verb], {
      examples: ['acme:user:ana ID --reason "she asked"', "acme:user:ana --key city"],
      view: (result: Output<"forget">) =>
        result.preview
          ? [`would forget these (at revision ${result.revision})`, ...previewLines(result.preview)]
          : [...writtenLines(result), ...reachLines(result)],
    });
  }

  program.define("reject <space> [id]", operations.reject, {
    examples: ['acme:user:ana ID --reason "it was her sister who moved"', "acme:user:ana --key city"],
    view: (result) => [
      ...writtenLines(result),
      ...(result.restored ? [`  restored: ${result.restored.join(" ")}`] : []),
    ],
  });

  program.define("merge <space> <keep> <ids...>", operations.merge, {
    summary: "replace several memories with one, which takes the content of <keep>",
    examples: ["acme:user:ana KEEP_ID OTHER_ID"],
    omit: ["memories"],
    ifMissing: "refuse",
    async run({ call, store, input: { ids, ...input } }) {
      const space = (await store()).space(input.space);
      const memories = [input.keep, ...ids].map(async (id) => (await space.get(id)) ?? { id, version: 1 });
      return call({ ...input, memories: await Promise.all(memories) });
    },
    view: writtenLines,
  });

  program.define("add-document <space> <file>", operations.addDocument, {
    summary: "store a text or Markdown file as chunks; - reads standard input",
    examples: ["acme:docs refunds.md"],
    omit: ["text"],
    flags: {
      "--name <name>": "the document's name; adding the same name again updates it (default: the file's relative path)",
      "--format <format>": "markdown or text (default: text for a .txt file, else markdown)",
    },
    ifMissing: "create",
    async run({ call, input: { file, ...input } }) {
      if (file === "-" && !input.name) throw new AnnalistError("invalid", "standard input needs --name");
      const format = /\.txt$/i.test(file) ? "text" : undefined;
      return call({ name: relative(".", file), format, text: await readText(file), ...input });
    },
    view: ({ added, superseded, forgotten, unchanged, redacted }) => [
      `added ${count(added.length, "chunk")}; ${superseded.length} superseded, ${forgotten.length} forgotten, ${unchanged} unchanged`,
      ...redactedLines(redacted),
    ],
    embeds: "all",
  });

  program
    .define("save-checkpoint <space> <key>", operations.saveCheckpoint, {
      examples: [`acme:user:ana booking '{"step":2}' --expected-version 0`],
      omit: ["value"],
      ifMissing: "create",
      view: writtenLines,
    })
    .argument("<value>", "the value, as JSON", json);

  program.define("load-checkpoint <space> <key>", operations.loadCheckpoint, {
    summary: "print a checkpoint's value; --json also shows its version",
    examples: ["acme:user:ana booking"],
    run: async ({ call, input }) =>
      (await call(input)).memory ?? missing(`${input.space} has no checkpoint under that key`),
    view: ({ value = null }) => [JSON.stringify(value)],
  });

  program.define("get <space> [id]", operations.get, {
    examples: ["acme:user:ana --key city"],
    run: async ({ call, input }) =>
      (await call(input)).memory ?? missing(`${input.space} has no such memory at that moment`),
    view: (memory) =>
      table(Object.entries(memory).map(([field, it]) => [field, typeof it === "string" ? it : JSON.stringify(it)])),
  });

  program.define("inspect <space> <ids...>", operations.inspect, {
    examples: ["acme:user:ana ID", "acme:user:ana ID --marks"],
    pages: "memories",
    async run({ call, input: { space, ids, validAt, timeZone, marks, ...input } }) {
      const [start, asOf] = input.cursor ? JSON.parse(input.cursor) : [0, input.asOf];
      const end = start + IDS_AT_ONCE;
      const page = await call({ space, ids: ids.slice(start, end), asOf, validAt, timeZone, marks });
      return { ...page, cursor: end < ids.length ? JSON.stringify([end, page.snapshot]) : undefined };
    },
    view: inspectionLines,
  });

  program.define("list <space>", operations.list, {
    examples: ["acme:user:ana --valid-at 2022-01-01"],
    pages: "memories",
    view: ({ memories }, { status }) =>
      memories.map((it) => (status ? `${it.status.padEnd(10)}  ` : "") + memoryLine(it)),
    ifEmpty: "No memories.",
  });

  program.define("history <space> [id]", operations.history, {
    examples: ["acme:user:ana --key city"],
    pages: "changes",
    view: changeLines,
    ifEmpty: "No history.",
  });

  program.define("diff <space>", operations.diff, {
    examples: ["acme:user:ana --from 1"],
    run: printDifference,
    notes: truncation,
    view: diffLines,
    ifEmpty: "No difference.",
  });

  program.define("activity <space>", operations.activity, {
    examples: ["acme:user:ana --periods 12"],
    view: ({ periods }) => table(periods.map(({ from, to, events }) => [`${from} to ${to}`, count(events, "event")])),
    ifEmpty: "No events.",
  });

  program.define("snapshot <space>", operations.snapshot, {
    examples: ["acme:user:ana --as-of 2026-06-01"],
    view: ({ revision, at }) => [`revision ${revision} at ${at}`],
  });
}
