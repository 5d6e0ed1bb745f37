import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { backupInput, exportInput, importInput, messageOf, parse } from "@annalist/core";
import { AnnalistError, type Imported, type Source } from "@annalist/library";
import { findTranscripts, writeWholeFile } from "@annalist/library/internal";
import type { OptionValues } from "commander";
import type { CliCommand } from "../command.ts";
import { note } from "../terminal.ts";
import { readText } from "../text-file.ts";
import { count, countMemories, redactedLines } from "../views.ts";

export const FORCE = { "--force": "overwrite the file if it exists" };
/** A passphrase is never a flag's value, which any user of the machine could read. */
const PASSPHRASE = {
  "--passphrase-file <file>": "a file whose first line is the passphrase (or set ANNALIST_PASSPHRASE)",
};
export const UNLOCK_FLAGS = { ...PASSPHRASE, "--identity <file>": "decrypt with the age secret keys in this file" };
const LOCK_FLAGS = {
  "--encrypt": "encrypt it with the passphrase in ANNALIST_PASSPHRASE",
  "--no-encrypt": "write plain text, even though ANNALIST_PASSPHRASE or a master key is set",
  ...PASSPHRASE,
  "--recipient <key...>": "encrypt it to this age public key",
};

async function passphraseIn(file: string | undefined): Promise<string | undefined> {
  return file === undefined ? process.env.ANNALIST_PASSPHRASE || undefined : (await readText(file)).split(/\r?\n/)[0];
}

async function locking({ passphraseFile, ...rest }: OptionValues): Promise<OptionValues> {
  return { ...rest, passphrase: passphraseFile && (await passphraseIn(passphraseFile)) };
}

export async function unlocking({ passphraseFile, identity, ...rest }: OptionValues): Promise<OptionValues> {
  const lines = identity === undefined ? undefined : (await readText(identity)).split("\n");
  return {
    ...rest,
    passphrase: await passphraseIn(passphraseFile),
    identities: lines?.filter((line) => /^\s*[^#\s]/.test(line)),
  };
}

/** What a file's name asks for. `.json` and `.jsonl` could be several formats, so they ask for none. */
function impliedBy(out: string): OptionValues {
  const [, ending = "", gzip, encrypt] = out.toLowerCase().match(/(?:\.(csv|md|avro))?(\.gz)?(\.age)?$/) ?? [];
  return {
    format: { csv: "csv", md: "markdown", avro: "avro" }[ending],
    gzip: Boolean(gzip),
    encrypt: encrypt ? true : undefined,
  };
}

export function source(path: string): Source {
  return path === "-" ? process.stdin : path;
}

function reportLines(report: Imported): string[] {
  const { formats, spaces, imported, reasons, warnings, redacted, dryRun } = report;
  const what = formats.join() === "archive" ? count(imported, "event") : countMemories(imported);
  const line = (number: number | undefined, did: string, would: string, which: string): string[] =>
    number ? [`${dryRun ? `would ${would}` : did} ${countMemories(number)} ${which}`] : [];
  return [
    `${dryRun ? "would import" : "imported"} ${what} in ${count(spaces, "space")}${formats.length > 0 ? ` (${formats.join(", ")})` : ""}`,
    ...line(report.replaced, "replaced", "replace", "that the source has edited"),
    ...line(report.renamed, "renamed", "rename", "whose note has a new name"),
    ...line(report.revised, "revised", "revise", "that an earlier import read differently"),
    ...line(report.forgotten, "forgot", "forget", "that the source no longer has, or that should not have been kept"),
    ...line(report.restored, "restored", "restore", "that the source has again"),
    ...line(report.kept, "kept", "keep", "as changed here, though the source has changed"),
    ...reasons.map(({ why, count, first }) => `skipped ${count}: ${why}${first ? ` (first at ${first})` : ""}`),
    ...redactedLines(redacted.length > 0 ? redacted : undefined),
    ...warnings,
  ];
}

export function fileLines({ file, bytes }: { file: string; bytes: number }): string[] {
  return [`wrote ${file} (${bytes} bytes)`];
}

export function addTransferCommands(program: CliCommand): void {
  program.define(
    "export [space]",
    "export one space or all: the full log (an archive), the memories alone, or a chat history",
    {
      examples: [
        "--out everything.jsonl",
        "acme:user:ana --as-of 1 --out ana.csv",
        "--prefix acme:user:ana --status all --out ana.md",
      ],
      fields: exportInput.shape,
      omit: ["passphrase"],
      flags: {
        "--out <file>":
          "the file to write, or - for standard output. The endings .csv, .md and .avro set the format, .gz compresses and .age encrypts (required)",
        ...FORCE,
        ...LOCK_FLAGS,
      },
      ifMissing: "refuse",
      async run({ localStore, input: { out, force = false, ...input } }) {
        const options = await locking({ ...impliedBy(out), ...input });
        const content = (await localStore()).export(options);
        if (out !== "-") return { file: out, bytes: await writeWholeFile(out, content, force) };
        await pipeline(content, process.stdout, { end: false });
      },
      view: fileLines,
    },
  );

  program.define("backup <folder>", "write an incremental backup into a folder; restore it with import", {
    examples: ["backups", "backups --every 3600"],
    fields: backupInput.shape,
    omit: ["passphrase"],
    flags: { "--every <seconds>": "repeat at this interval until stopped", ...LOCK_FLAGS },
    ifMissing: "refuse",
    async run({ localStore, show, input: { folder, every, ...input } }) {
      if (every < 1 || every > 2_000_000) {
        throw new AnnalistError("invalid", "--every: must be from 1 to 2,000,000 seconds");
      }
      const options = await locking(input);
      async function once(): Promise<void> {
        const backup = await (await localStore()).backup(folder, options);
        await show(backup, () => [
          backup.file ? `wrote ${backup.file} (${count(backup.events, "event")})` : "nothing is new",
          ...(backup.replaced ?? []).map((file) => `replaced ${file}, which held erased content`),
        ]);
      }
      await once();
      while (every) {
        await sleep(every * 1_000)
          .then(once)
          .catch((error) => note(messageOf(error)));
      }
    },
  });

  program.define("import <path>", "import a file, a folder or a ZIP, detecting its format; - reads standard input", {
    examples: ["everything.jsonl --dir .annalist-copy", "chatgpt-export.zip --space acme:user:ana --dry-run"],
    fields: importInput.shape,
    omit: ["passphrase", "identities"],
    flags: UNLOCK_FLAGS,
    ifMissing: "create",
    async run({ store, localStore, agentsStore, input: { path, ...input } }) {
      const options = await unlocking(input);
      const request = parse(importInput, options);
      const transcripts = await findTranscripts(path, request);
      if (transcripts.found.length > 0) {
        const { importTranscripts } = await import("@annalist/agents/transcripts");
        return importTranscripts(await (request.space ? store() : agentsStore()), transcripts, request);
      }
      return (await localStore()).import(source(path), options);
    },
    view: reportLines,
    embeds: "all",
  });
}
