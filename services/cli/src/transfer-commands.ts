import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@annalist/core";
import { AnnalistError, type Imported, type Source, type Verifications, verifyArchive } from "@annalist/library";
import { progressBar, writeWholeFile } from "@annalist/library/internal";
import type { OptionValues } from "commander";
import type { CliCommand, Invocation } from "./command.ts";
import { AS_OF, flag, KIND, number, repeated, SCOPE_FLAGS, SESSION, STATUS, VALID_AT } from "./flags.ts";
import { note } from "./terminal.ts";
import { readText } from "./text-file.ts";
import { count, countMemories, redactedLines, verificationLines } from "./views.ts";

/** A passphrase is never a flag's value, which any user of the machine could read. */
const PASSPHRASE = flag(
  "--passphrase-file <file>",
  "a file whose first line is the passphrase (or set ANNALIST_PASSPHRASE)",
);
const RECIPIENT = flag("--recipient <key>", "encrypt it to this age public key; repeat for more", repeated);
const IDENTITY = flag("--identity <file>", "decrypt with the age secret keys in this file");
const ENCRYPT = [
  flag("--encrypt", "encrypt it with the passphrase in ANNALIST_PASSPHRASE"),
  flag("--no-encrypt", "write plain text, even though ANNALIST_PASSPHRASE or a master key is set"),
];

async function passphraseIn(file: string | undefined): Promise<string | undefined> {
  return file === undefined ? process.env.ANNALIST_PASSPHRASE || undefined : (await readText(file)).split(/\r?\n/)[0];
}

async function locking({ passphraseFile, recipient: recipients, ...rest }: OptionValues): Promise<OptionValues> {
  return { ...rest, recipients, passphrase: passphraseFile && (await passphraseIn(passphraseFile)) };
}

async function unlocking({ passphraseFile, identity, ...rest }: OptionValues): Promise<OptionValues> {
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

function source(path: string): Source {
  return path === "-" ? process.stdin : path;
}

function reportLines(report: Imported): string[] {
  const { formats, spaces, imported, revised, forgotten, reasons, warnings, redacted, dryRun } = report;
  const what = formats.join() === "archive" ? count(imported, "event") : countMemories(imported);
  return [
    `${dryRun ? "would import" : "imported"} ${what} in ${count(spaces, "space")}${formats.length > 0 ? ` (${formats.join(", ")})` : ""}`,
    ...(revised
      ? [`${dryRun ? "would revise" : "revised"} ${countMemories(revised)} that an earlier import misread`]
      : []),
    ...(forgotten
      ? [`${dryRun ? "would forget" : "forgot"} ${countMemories(forgotten)} that should not have been kept`]
      : []),
    ...reasons.map(({ why, count, first }) => `skipped ${count}: ${why}${first ? ` (first at ${first})` : ""}`),
    ...redactedLines(redacted.length > 0 ? redacted : undefined),
    ...warnings,
  ];
}

async function verify({ store, flags }: Invocation, file?: string): Promise<Verifications> {
  const { prefix, space, head, asOf, attestation: noteFile, publicKey: keyFile, ...keys } = flags;
  const [attestation, publicKey] = await Promise.all([noteFile, keyFile].map((path) => path && readText(path)));
  if (file !== undefined && (prefix ?? space ?? head ?? asOf) !== undefined) {
    throw new AnnalistError("invalid", "--prefix, --space, --head and --as-of are for a store, not a file");
  }
  if (file !== undefined) {
    return verifyArchive(source(file), {
      ...(await unlocking(keys)),
      attestation,
      publicKey,
      onProgress: progressBar(process.stderr),
    });
  }
  if ((head ?? asOf) !== undefined && space === undefined) {
    const flag = head === undefined ? "--as-of" : "--head";
    throw new AnnalistError("invalid", `${flag} needs --space, since each space has its own chain`);
  }
  if (prefix !== undefined && space !== undefined) {
    throw new AnnalistError("invalid", "give either --prefix or --space");
  }
  const memory = await store("refuse");
  if ((noteFile ?? keyFile) !== undefined && (head ?? asOf) !== undefined) {
    throw new AnnalistError("invalid", "--attestation cannot be used with --head or --as-of");
  }
  if (space === undefined || (noteFile ?? keyFile) !== undefined)
    return memory.verify({ prefix, space, attestation, publicKey });
  const result = await memory.space(space).verify({ head, asOf });
  if (result.ok && result.revision === 0) {
    throw new AnnalistError("not_found", `${space} has no events${asOf === undefined ? "" : " by then"}`);
  }
  return { ok: result.ok, spaces: [result] };
}

export function addTransferCommands(program: CliCommand): void {
  program
    .define(
      "export [space]",
      "export one space or all: the full log (an archive), the memories alone, or a chat history",
    )
    .examples(
      "export --out everything.jsonl",
      "export acme:user:ana --as-of 1 --out ana.csv",
      "export --prefix acme:user:ana --status all --out ana.md",
    )
    .requiredOption(
      "--out <file>",
      "the file to write, or - for standard output. The endings .csv, .md and .avro set the format, .gz compresses and .age encrypts",
    )
    .option("--force", "overwrite the file if it exists")
    .option("--format <format>", "archive (the default), json, csv, markdown, avro, openai, langchain or llamaindex")
    .flags(AS_OF)
    .option("--since <revision|time>", "for an archive: only the events after this revision or time")
    .option("--prefix <space>", "export this space and those under it")
    .flags(VALID_AT, KIND, SESSION, STATUS)
    .option("--vectors", "include each memory's embedding")
    .option("--gzip", "compress it with gzip")
    .flags(ENCRYPT, PASSPHRASE, RECIPIENT)
    .run(async ({ store, show, flags: { out, force = false, ...flags } }, space?: string) => {
      const options = await locking({ ...impliedBy(out), ...flags });
      const content = (await store("refuse")).export({ ...options, space });
      if (out === "-") return pipeline(content, process.stdout, { end: false });
      const bytes = await writeWholeFile(out, content, force);
      await show({ file: out, bytes }, () => [`wrote ${out} (${bytes} bytes)`]);
    });

  program
    .define("backup <folder>", "write an incremental backup into a folder; restore it with import")
    .examples("backup backups", "backup backups --every 3600")
    .option("--every <seconds>", "repeat at this interval until stopped", number)
    .option("--no-gzip", "do not compress it")
    .flags(ENCRYPT, PASSPHRASE, RECIPIENT)
    .run(async ({ store, show, flags: { every, ...flags } }, folder: string) => {
      if (every < 1 || every > 2_000_000) {
        throw new AnnalistError("invalid", "--every: must be from 1 to 2,000,000 seconds");
      }
      const options = await locking(flags);
      const memory = await store("refuse");
      const once = async (): Promise<void> =>
        show(await memory.backup(folder, options), ({ file, events }) => [
          file ? `wrote ${file} (${count(events, "event")})` : "nothing is new",
        ]);
      await once();
      while (every) {
        await sleep(every * 1_000)
          .then(once)
          .catch((error) => note(messageOf(error)));
      }
    });

  program
    .define("import <path>", "import a file, a folder or a ZIP, detecting its format; - reads standard input")
    .examples(
      "import everything.jsonl --dir .annalist-copy",
      "import chatgpt-export.zip --space acme:user:ana --dry-run",
    )
    .option("--space <space>", "the space to import into; an archive must contain only this space")
    .option("--dry-run", "show what would be imported, and write nothing")
    .option("--include-withheld", "also import what the source marks as not to be remembered, such as temporary chats")
    .option("--date-order <order>", "dmy or mdy, for dates such as 03/04/2025")
    .option("--time-zone <zone>", "the zone of times that have none, such as UTC or Europe/Paris")
    .option("--encoding <name>", "the encoding of text that is not UTF-8, such as windows-1252")
    .option("--max-expanded-mb <n>", "the maximum unpacked size of ZIP and gzip data, in MB (default: 2048)", number)
    .flags(PASSPHRASE, IDENTITY)
    .run(async ({ store, show, flags }, path: string) => {
      const options = await unlocking(flags);
      const memory = await store("create");
      await show(await memory.import(source(path), options), reportLines);
      if (!flags.dryRun) await memory.catchUp();
    });

  program
    .define("verify [file]", "check the hash chains of the store, or of an archive file, for damage or tampering")
    .examples("verify", "verify everything.jsonl", "verify --attestation 2026-06.attestation --public-key public.pem")
    .flags(SCOPE_FLAGS)
    .option("--head <hash>", "with --space: check that the log still contains this hash from an earlier verify")
    .option("--as-of <revision|time>", "with --space: check only up to this revision or time")
    .option("--attestation <file>", "check that the log still contains everything that this file from attest signed")
    .option("--public-key <file>", "the Ed25519 public key of the attestation's signer, in PEM")
    .flags(PASSPHRASE, IDENTITY)
    .run(async (invocation, file?: string) => {
      const result = await verify(invocation, file);
      await invocation.show(result, verificationLines, "No events to verify.");
      const problems = result.spaces.flatMap(({ problem }) => problem?.message ?? []);
      if (problems.length > 0) throw new AnnalistError("corrupt", problems.join(". "));
    });
}
