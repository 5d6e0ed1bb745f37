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
const IDENTITY = flag("--identity <file>", "a file of age secret keys");
const ENCRYPT = flag("--encrypt", "encrypt it with ANNALIST_PASSPHRASE");

async function passphraseIn(file: string | undefined): Promise<string | undefined> {
  return file === undefined ? process.env.ANNALIST_PASSPHRASE || undefined : (await readText(file)).split(/\r?\n/)[0];
}

async function locking(flags: OptionValues): Promise<OptionValues> {
  const { passphraseFile, encrypt, recipient: recipients, ...rest } = flags;
  const wanted = passphraseFile !== undefined || (encrypt && !recipients);
  const passphrase = wanted ? await passphraseIn(passphraseFile) : undefined;
  if (wanted && passphrase === undefined) {
    throw new AnnalistError("invalid", "to encrypt, set ANNALIST_PASSPHRASE, or give --passphrase-file or --recipient");
  }
  return { ...rest, passphrase, recipients };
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
    encrypt: Boolean(encrypt),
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
    .define("export [space]", "write an archive, a snapshot or a chat history of one space, or of all")
    .examples(
      "export --out everything.jsonl",
      "export acme:user:ana --as-of 1 --out ana.csv",
      "export --prefix acme:user:ana --status all --out ana.md",
    )
    .requiredOption(
      "--out <file>",
      "the file to write, or - for standard output; .csv, .md, .avro, .gz and .age are heeded",
    )
    .option("--force", "overwrite the file if it exists")
    .option("--format <format>", "archive (the default), json, csv, markdown, avro, openai, langchain or llamaindex")
    .flags(AS_OF)
    .option("--since <revision|time>", "for an archive: leave out what had been written by then")
    .option("--prefix <space>", "in place of a space: this one and those under it")
    .flags(VALID_AT, KIND, SESSION, STATUS)
    .option("--vectors", "add each memory's embedding")
    .option("--gzip", "compress it")
    .flags(ENCRYPT, PASSPHRASE, RECIPIENT)
    .run(async ({ store, show, flags: { out, force = false, ...flags } }, space?: string) => {
      const options = await locking({ ...impliedBy(out), ...flags });
      const content = (await store("refuse")).export({ ...options, space });
      if (out === "-") return pipeline(content, process.stdout, { end: false });
      const bytes = await writeWholeFile(out, content, force);
      await show({ file: out, bytes }, () => [`wrote ${out} (${bytes} bytes)`]);
    });

  program
    .define("backup <folder>", "write what is new into a folder, which import restores")
    .examples("backup backups", "backup backups --every 3600")
    .option("--every <seconds>", "keep doing so, until it is stopped", number)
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
    .define("import <path>", "add a file, a folder or a ZIP in any known format; - reads standard input")
    .examples(
      "import everything.jsonl --dir .annalist-copy",
      "import chatgpt-export.zip --space acme:user:ana --dry-run",
    )
    .option("--space <space>", "where the memories go; an archive that holds any other space is refused")
    .option("--dry-run", "show what would be imported, and write nothing")
    .option("--include-withheld", "also take what the source marks as not to be remembered")
    .option("--date-order <order>", "dmy or mdy, for dates such as 03/04/2025")
    .option("--time-zone <zone>", "such as UTC or Europe/Paris, for times that have none")
    .option("--encoding <name>", "such as windows-1252, for text that is not UTF-8")
    .option("--max-expanded-mb <n>", "the most that ZIPs and gzip may expand to (default: 2048)", number)
    .flags(PASSPHRASE, IDENTITY)
    .run(async ({ store, show, flags }, path: string) => {
      const options = await unlocking(flags);
      const memory = await store("create");
      await show(await memory.import(source(path), options), reportLines);
      if (!flags.dryRun) await memory.catchUp();
    });

  program
    .define("verify [file]", "check the hash chains of the store, or of an archive file")
    .examples("verify", "verify everything.jsonl", "verify --attestation 2026-06.attestation --public-key public.pem")
    .flags(SCOPE_FLAGS)
    .option("--head <hash>", "a head hash noted earlier, which the space's chain must still hold")
    .option("--as-of <revision|time>", "check the space's chain only that far")
    .option("--attestation <file>", "an earlier attestation, all of which must still hold")
    .option("--public-key <file>", "its signer's Ed25519 public key, in PEM")
    .flags(PASSPHRASE, IDENTITY)
    .run(async (invocation, file?: string) => {
      const result = await verify(invocation, file);
      await invocation.show(result, verificationLines, "No events to verify.");
      const problems = result.spaces.flatMap(({ problem }) => problem?.message ?? []);
      if (problems.length > 0) throw new AnnalistError("corrupt", problems.join(". "));
    });
}
