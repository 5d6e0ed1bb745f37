import { relative } from "node:path";
import { messageOf } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { Command } from "commander";
import { EXPECTED_REVISION, jobFlags, labelFlags, number, scopeFlags, writeFlags } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { readText } from "./text-file.ts";
import { count, memoryLine, redactedLines, writtenLines } from "./views.ts";

const SESSION = ["--session <name>", "only this session"] as const;
const DRY_RUN = ["--dry-run", "show what would be done, and do nothing"] as const;
const memories = (ids: string[]): string => count(ids.length, "memory", "memories");

function failIfAny([first, ...more]: { session: string; message: string }[]): void {
  if (!first) return;
  const others = more.length > 0 ? `, and ${more.length} more` : "";
  throw new AnnalistError("unavailable", `${first.session}: ${first.message}${others}; run it again`);
}

export function addJobCommands(program: Command): void {
  const job = (usage: string, description: string, example: string): Command =>
    jobFlags(define(program, usage, description, example));

  labelFlags(
    job(
      "add-document <space> <file>",
      "store a text or Markdown file as chunks; - reads standard input",
      "add-document acme:docs refunds.md",
    ),
  )
    .option("--name <name>", "what to call it when it is added again (default: its path from here)")
    .option("--format <format>", "markdown or text (default: text for a .txt file)")
    .action(
      action(async ({ store, show, flags }, space: string, file: string) => {
        if (file === "-" && !flags.name) throw new AnnalistError("invalid", "standard input needs --name");
        const document = {
          name: relative(".", file),
          format: /\.txt$/i.test(file) ? "text" : undefined,
          text: await readText(file),
        } as const;
        const memory = await store("create");
        await show(
          await memory.space(space).addDocument({ ...document, ...flags }),
          ({ added, superseded, forgotten, unchanged, redacted }) => [
            `added ${count(added.length, "chunk")}; ${superseded.length} superseded, ${forgotten.length} forgotten, ${unchanged} unchanged`,
            ...redactedLines(redacted),
          ],
        );
        await memory.catchUp({ space });
      }),
    );

  job("extract <space>", "have the language model draw facts from new turns", "extract acme:user:ana")
    .option(...SESSION)
    .action(
      action(async ({ store, show, flags }, space: string) => {
        const result = await (await store("refuse")).space(space).extract(flags);
        await show(result, ({ turns, added, declined }) => [
          `read ${count(turns, "turn")} and kept ${memories(added)}`,
          ...declined.map(({ text, why }) => `declined: ${text} (${why})`),
        ]);
        failIfAny(result.failures);
      }),
    );

  job("compress <space>", "summarise all but the last turns of each session", "compress acme:user:ana --keep 0")
    .option(...SESSION)
    .option("--keep <n>", "how many of the last turns to leave out (default: 10)", number)
    .action(
      action(async ({ store, show, flags }, space: string) => {
        const result = await (await store("refuse")).space(space).compress(flags);
        await show(result, ({ turns, added }) => [
          `summarised ${count(turns, "turn")}, and wrote ${count(added.length, "summary", "summaries")}`,
        ]);
        failIfAny(result.failures);
      }),
    );

  define(program, "consolidate <space>", "propose facts to merge, and change nothing", "consolidate acme:user:ana")
    .option("--since <revision|time>", "only pairs of which one was written after this")
    .option("--limit <n>", "how many proposals (default: 100)", number)
    .action(
      action(async ({ store, show, flags }, space: string) =>
        show(await (await store()).space(space).consolidate(flags), ({ proposals, truncated, degraded }) => [
          ...proposals.flatMap(({ type, why, memories, keep }) => [
            `${type}: ${why}`,
            ...memories.map((memory) => `  ${memory.id === keep ? "keep" : "drop"}  ${memoryLine(memory)}`),
          ]),
          `${count(proposals.length, "proposal")}${truncated ? ", and there are more" : ""}.`,
          ...degraded.map(({ message }) => message),
        ]),
      ),
    );

  writeFlags(
    define(
      program,
      "merge <space> <keep> <ids...>",
      "replace memories with one that says what the first does",
      "merge acme:user:ana KEEP_ID OTHER_ID",
    ),
  )
    .option("--text <text>", "other words for it")
    .action(
      action(async ({ store, show, flags: { text, ...options } }, name: string, keep: string, others: string[]) => {
        const space = (await store("refuse")).space(name);
        const current = async (id: string): Promise<{ id: string; version: number }> => ({
          id,
          version: (await space.get(id))?.version ?? 1,
        });
        const memories = await Promise.all([keep, ...others].map(current));
        await show(await space.merge({ memories, keep, text }, options), writtenLines);
      }),
    );

  scopeFlags(job("retain", "forget or erase what the retention rules select", "retain --rules rules.json --dry-run"))
    .option("--rules <file>", "a JSON list of rules (default: the file that ANNALIST_RETENTION names)")
    .option(...DRY_RUN)
    .action(
      action(async ({ store, show, flags: { rules: file, ...options } }) => {
        const rules = file === undefined ? undefined : await readText(file).then(JSON.parse).catch(notRules);
        await show(await (await store("refuse")).retain({ ...options, rules }), ({ spaces, dryRun }) => [
          ...spaces.map(
            ({ space, forgotten, erased }) =>
              `${space}: ${dryRun ? "would forget" : "forgot"} ${memories(forgotten)} and ${dryRun ? "erase" : "erased"} ${erased.length}`,
          ),
          ...(spaces.length === 0 ? ["The rules select nothing."] : []),
        ]);
      }),
    );

  job("rollback <space>", "make the present equal to an earlier point", "rollback acme:user:ana --to 12 --dry-run")
    .requiredOption("--to <revision|time>", "the point to go back to")
    .option(...DRY_RUN)
    .option(...EXPECTED_REVISION)
    .action(
      action(async ({ store, show, flags: { to, ...options } }, space: string) =>
        show(
          await (await store("refuse")).space(space).rollback({ to, ...options }),
          ({ forgotten, restored, erased, dryRun, revision }) => [
            `${dryRun ? "would forget" : "forgot"} ${memories(forgotten)} and ${dryRun ? "restore" : "restored"} ${restored.length} (revision ${revision})`,
            ...(erased > 0 ? [`erased since, and not brought back: ${erased}`] : []),
          ],
        ),
      ),
    );
}

function notRules(error: unknown): never {
  throw error instanceof AnnalistError
    ? error
    : new AnnalistError("invalid", `rules: the file must be JSON: ${messageOf(error)}`);
}
