import { messageOf, operations, storeOperations } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { CliCommand } from "../command.ts";
import { readText } from "../text-file.ts";
import { count, countMemories, memoryLine } from "../views.ts";

function notRules(error: unknown): never {
  if (error instanceof AnnalistError) throw error;
  throw new AnnalistError("invalid", `rules: the file must be JSON: ${messageOf(error)}`);
}

export function addUpkeepCommands(program: CliCommand): void {
  program.define("consolidate <space>", operations.consolidate, {
    examples: ["acme:user:ana"],
    view: ({ proposals, truncated, degraded }) => [
      ...proposals.flatMap(({ type, why, memories, keep }) => [
        `${type}: ${why}`,
        ...memories.map((memory) => `  ${memory.id === keep ? "keep" : "drop"}  ${memoryLine(memory)}`),
      ]),
      `${count(proposals.length, "proposal")}${truncated ? ", and there are more" : ""}.`,
      ...degraded.map(({ message }) => message),
    ],
  });

  program.define("retain", storeOperations.retain, {
    examples: ["--rules rules.json --dry-run"],
    flags: { "--rules <file>": "a JSON list of rules (default: the file that ANNALIST_RETENTION names)" },
    ifMissing: "refuse",
    async run({ call, input: { rules: file, ...input } }) {
      const rules = file === undefined ? undefined : await readText(file).then(JSON.parse).catch(notRules);
      return call({ ...input, rules });
    },
    view({ spaces, dryRun }) {
      const [forgot, erased] = dryRun ? ["would forget", "erase"] : ["forgot", "erased"];
      return spaces.map(
        (it) => `${it.space}: ${forgot} ${countMemories(it.forgotten.length)} and ${erased} ${it.erased.length}`,
      );
    },
    ifEmpty: "The rules select nothing.",
  });

  program.define("rollback <space>", operations.rollback, {
    examples: ["acme:user:ana --to 12 --dry-run"],
    ifMissing: "refuse",
    view: ({ forgotten, restored, erased, dryRun, revision }) => [
      `${dryRun ? "would forget" : "forgot"} ${countMemories(forgotten.length)} and ${dryRun ? "restore" : "restored"} ${restored.length} (revision ${revision})`,
      ...(erased > 0 ? [`erased since, and not brought back: ${erased}`] : []),
    ],
  });
}
