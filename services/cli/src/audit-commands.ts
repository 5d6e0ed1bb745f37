import { Readable } from "node:stream";
import { writeWholeFile } from "@annalist/library/internal";
import type { CliCommand } from "./command.ts";
import { DRY_RUN, JOB_FLAGS, ORDER, PAGE_FLAGS, SCOPE_FLAGS } from "./flags.ts";
import { table } from "./terminal.ts";
import { readText } from "./text-file.ts";
import { count } from "./views.ts";

export function addAuditCommands(program: CliCommand): void {
  program
    .define("mentions <name>", "find every event that mentions a name, past versions included")
    .examples('mentions "Ana Silva" --prefix acme')
    .flags(SCOPE_FLAGS)
    .run(async ({ store, show, flags }, name: string) => {
      const result = await (await store("refuse")).mentions(name, flags);
      const rows = result.mentions.map((it) => [
        it.space,
        `r${it.revision}`,
        it.type,
        it.id,
        it.fields.join(),
        it.text,
      ]);
      await show(result, () => table(rows), "No mentions.");
    });

  program
    .define("traces <space>", "list the reads of a space that were recorded with --trace")
    .examples("traces acme:docs --memory ID")
    .option("--memory <id>", "only reads that returned this memory")
    .option("--request-id <id>", "only reads that were made with this request id")
    .option("--from <time>", "only reads recorded at this time or later")
    .option("--to <time>", "only reads recorded before this time")
    .flags(ORDER, PAGE_FLAGS)
    .run(async ({ store, show, flags }, space: string) => {
      const result = await (await store("refuse")).traces({ ...flags, space });
      const rows = result.traces.map(({ id, recordedAt, actor = "", requestId = "", spaces, query = "" }) => [
        recordedAt,
        id,
        requestId,
        actor,
        spaces.join(" "),
        query,
      ]);
      await show(result, () => table(rows), "No traces.");
    });

  program
    .define("attest", "verify every space and sign its latest hash, so that verify can detect a later rewrite")
    .examples("attest --key secret.pem --out 2026-06.attestation")
    .requiredOption("--key <file>", "an Ed25519 private key in PEM")
    .requiredOption("--out <file>", "the file to write")
    .option("--force", "overwrite the file if it exists")
    .flags(SCOPE_FLAGS)
    .run(async ({ store, show, flags: { key, out, force = false, ...scope } }) => {
      const attestation = await (await store("refuse")).attest({ ...scope, key: await readText(key) });
      const bytes = await writeWholeFile(out, Readable.from(Buffer.from(attestation)), force);
      await show({ file: out, bytes }, () => [`wrote ${out} (${bytes} bytes)`]);
    });

  program
    .define("repair", "make a space usable after encryption keys were lost; their content is gone until they turn up")
    .examples("repair --space acme:user:ana --dry-run")
    .requiredOption("--space <space>", "the damaged space")
    .flags(DRY_RUN, JOB_FLAGS)
    .run(async ({ space, show, flags: { space: name, ...options } }) => {
      const result = await (await space(name, "refuse")).repair(options);
      const { lost, dryRun, revision } = result;
      const summary = `${dryRun ? "would record" : "recorded"} the loss of ${count(lost.length, "key")} (revision ${revision})`;
      const rows = lost.map((it) => [
        `r${it.revision}`,
        it.recordedAt,
        it.type,
        it.id,
        it.actor ? `by ${it.actor}` : "",
      ]);
      await show(result, () => (lost.length > 0 ? [summary, ...table(rows)] : []), "No content is lost.");
    });

  program
    .define("restore-keys <file>", "take missing and lost encryption keys from another copy of keys.db")
    .examples("restore-keys old/keys.db")
    .run(async ({ store, show }, file: string) => {
      const memory = await store("refuse");
      await show(await memory.restoreKeys(file), ({ restored }) => [`restored ${count(restored, "key")}`]);
      await memory.catchUp();
    });
}
