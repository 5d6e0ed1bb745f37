import { relative } from "node:path";
import { messageOf } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { CliCommand } from "./command.ts";
import {
  DRY_RUN,
  EXPECTED_REVISION,
  JOB_FLAGS,
  LABEL_FLAGS,
  number,
  SCOPE_FLAGS,
  SESSION,
  TIME_ZONE,
  WRITE_FLAGS,
} from "./flags.ts";
import { readText } from "./text-file.ts";
import { count, countMemories, extractionLines, memoryLine, redactedLines, writtenLines } from "./views.ts";

export function failIfAny([first, ...more]: { session: string; message: string }[]): void {
  if (!first) return;
  const others = more.length > 0 ? `, and ${more.length} more` : "";
  throw new AnnalistError("unavailable", `${first.session}: ${first.message}${others}; run it again`);
}

export function addJobCommands(program: CliCommand): void {
  program
    .define("add-document <space> <file>", "store a text or Markdown file as chunks; - reads standard input")
    .examples("add-document acme:docs refunds.md")
    .flags(JOB_FLAGS, LABEL_FLAGS)
    .option(
      "--name <name>",
      "the document's name; adding the same name again updates it (default: the file's relative path)",
    )
    .option("--format <format>", "markdown or text (default: text for a .txt file, else markdown)")
    .run(async ({ store, show, flags }, space: string, file: string) => {
      if (file === "-" && !flags.name) throw new AnnalistError("invalid", "standard input needs --name");
      const text = await readText(file);
      const format = /\.txt$/i.test(file) ? "text" : undefined;
      const memory = await store("create");
      const result = await memory.space(space).addDocument({ name: relative(".", file), format, text, ...flags });
      await show(result, ({ added, superseded, forgotten, unchanged, redacted }) => [
        `added ${count(added.length, "chunk")}; ${superseded.length} superseded, ${forgotten.length} forgotten, ${unchanged} unchanged`,
        ...redactedLines(redacted),
      ]);
      await memory.catchUp({ space });
    });

  program
    .define("extract <space>", "extract facts from new conversation turns with the language model")
    .examples("extract acme:user:ana")
    .flags(JOB_FLAGS, SESSION)
    .option("--instructions <text>", "extra instructions for the model, such as which facts to keep")
    .run(async ({ space, show, flags }, name: string) => {
      const result = await (await space(name, "refuse")).extract(flags);
      await show(result, extractionLines);
      failIfAny(result.failures);
    });

  program
    .define("compress <space>", "summarise all but the last turns of each session")
    .examples("compress acme:user:ana --keep 0")
    .flags(JOB_FLAGS, SESSION)
    .option("--keep <n>", "how many of the latest turns to leave unsummarised (default: 10)", number)
    .run(async ({ space, show, flags }, name: string) => {
      const result = await (await space(name, "refuse")).compress(flags);
      await show(result, ({ turns, added }) => [
        `summarised ${count(turns, "turn")}, and wrote ${count(added.length, "summary", "summaries")}`,
      ]);
      failIfAny(result.failures);
    });

  program
    .define("consolidate <space>", "find duplicate or contradictory facts to merge; changes nothing")
    .examples("consolidate acme:user:ana")
    .option("--since <revision|time>", "only pairs in which at least one fact was written after this")
    .option("--limit <n>", "the maximum number of proposals (default: 100)", number)
    .run(async ({ space, show, flags }, name: string) =>
      show(await (await space(name)).consolidate(flags), ({ proposals, truncated, degraded }) => [
        ...proposals.flatMap(({ type, why, memories, keep }) => [
          `${type}: ${why}`,
          ...memories.map((memory) => `  ${memory.id === keep ? "keep" : "drop"}  ${memoryLine(memory)}`),
        ]),
        `${count(proposals.length, "proposal")}${truncated ? ", and there are more" : ""}.`,
        ...degraded.map(({ message }) => message),
      ]),
    );

  program
    .define("merge <space> <keep> <ids...>", "replace several memories with one, which takes the content of <keep>")
    .examples("merge acme:user:ana KEEP_ID OTHER_ID")
    .flags(WRITE_FLAGS)
    .option("--text <text>", "the merged memory's text (default: the text of <keep>)")
    .run(async ({ store, show, flags: { text, ...options } }, name: string, keep: string, others: string[]) => {
      const space = (await store("refuse")).space(name);
      const memories = await Promise.all(
        [keep, ...others].map(async (id) => (await space.get(id)) ?? { id, version: 1 }),
      );
      await show(await space.merge({ memories, keep, text }, options), writtenLines);
    });

  program
    .define("retain", "apply retention rules: forget or erase the memories that match")
    .examples("retain --rules rules.json --dry-run")
    .flags(JOB_FLAGS, SCOPE_FLAGS, DRY_RUN)
    .option("--rules <file>", "a JSON list of rules (default: the file that ANNALIST_RETENTION names)")
    .run(async ({ store, show, flags: { rules: file, ...options } }) => {
      const rules = file === undefined ? undefined : await readText(file).then(JSON.parse).catch(notRules);
      const result = await (await store("refuse")).retain({ ...options, rules });
      const [forgot, erase] = result.dryRun ? ["would forget", "erase"] : ["forgot", "erased"];
      const lines = result.spaces.map(
        ({ space, forgotten, erased }) =>
          `${space}: ${forgot} ${countMemories(forgotten.length)} and ${erase} ${erased.length}`,
      );
      await show(result, () => lines, "The rules select nothing.");
    });

  program
    .define("rollback <space>", "undo the changes made since a revision or time, except erasures")
    .examples("rollback acme:user:ana --to 12 --dry-run")
    .requiredOption("--to <revision|time>", "the point to go back to")
    .flags(TIME_ZONE, JOB_FLAGS, DRY_RUN, EXPECTED_REVISION)
    .run(async ({ space, show, flags: { to, ...options } }, name: string) => {
      const result = await (await space(name, "refuse")).rollback({ to, ...options });
      await show(result, ({ forgotten, restored, erased, dryRun, revision }) => [
        `${dryRun ? "would forget" : "forgot"} ${countMemories(forgotten.length)} and ${dryRun ? "restore" : "restored"} ${restored.length} (revision ${revision})`,
        ...(erased > 0 ? [`erased since, and not brought back: ${erased}`] : []),
      ]);
    });
}

function notRules(error: unknown): never {
  if (error instanceof AnnalistError) throw error;
  throw new AnnalistError("invalid", `rules: the file must be JSON: ${messageOf(error)}`);
}
