import { Readable } from "node:stream";
import { type Output, operations, type StoreOutput, storeOperations } from "@annalist/core";
import { AnnalistError, type Verifications, verifyArchive } from "@annalist/library";
import { progressBar, writeWholeFile } from "@annalist/library/internal";
import type { OptionValues } from "commander";
import type { CliCommand } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../terminal.ts";
import { readText } from "../text-file.ts";
import { toldLines, withMemories } from "../told.ts";
import { by, countMemories, memoryLine } from "../views.ts";
import { FORCE, fileLines, source, UNLOCK_FLAGS, unlocking } from "./transfer.ts";

function usageLines({ retrieved, used }: Output<"usage">, { order }: OptionValues): string[] {
  const all = [
    ...retrieved.map((it) => ({ ...it, what: "retrieved" })),
    ...used.map((it) => ({ ...it, what: "used" })),
  ];
  all.sort((a, b) => (order === "newest" ? b.revision - a.revision : a.revision - b.revision));
  return table(
    all.map((it) => [`r${it.revision}`, it.recordedAt, it.what, it.trace ? `trace ${it.trace}` : "", by(it.actor)]),
  );
}

function verificationLines({ spaces }: Verifications, { file }: OptionValues): string[] {
  // A backup rewrites an archive without what was erased, and the erasure itself is in a later archive.
  const absent = file ? "without content, as is normal after a later erasure" : "erased with no erasure in this chain";
  return table(
    spaces.map(({ space, revision, head, withheld, problem }) => {
      if (problem) return ["FAILED", space, problem.message];
      const gone = withheld > 0 ? `; ${countMemories(withheld)} ${absent}` : "";
      return ["ok", space, `to revision ${revision}, head ${head}${gone}`];
    }),
  );
}

async function verify({ store, input }: Invocation): Promise<Verifications> {
  const { file, prefix, space, head, asOf, attestation: noteFile, publicKey: keyFile, ...keys } = input;
  const [attestation, publicKey] = await Promise.all([noteFile, keyFile].map((path) => path && readText(path)));
  if (file !== undefined && (prefix ?? space ?? head ?? asOf) !== undefined) {
    throw new AnnalistError("invalid", "--prefix, --space, --head and --as-of are for a store, not a file");
  }
  if (file !== undefined) {
    const options = { ...(await unlocking(keys)), attestation, publicKey };
    return verifyArchive(source(file), { ...options, onProgress: progressBar(process.stderr) });
  }
  if ((head ?? asOf) !== undefined && space === undefined) {
    const flag = head === undefined ? "--as-of" : "--head";
    throw new AnnalistError("invalid", `${flag} needs --space, since each space has its own chain`);
  }
  if (prefix !== undefined && space !== undefined) {
    throw new AnnalistError("invalid", "give either --prefix or --space");
  }
  const memory = await store();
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

export function addAuditCommands(program: CliCommand): void {
  program.define("mark-used <space> <ids...>", operations.markUsed, {
    examples: ["acme:user:ana ID --trace TRACE"],
    view: ({ revision }) => [`marked as used (revision ${revision})`],
  });

  program.define("trace <space> <id>", operations.trace, {
    examples: ["acme:user:ana TRACE"],
    view: ({ revision, recordedAt, operation, query = "(no query is kept here)", hits }) => [
      `r${revision}  ${recordedAt}  ${operation}: ${query}`,
      ...table(
        hits.map(({ memory, score, used }) => [used ? "used" : "", score?.toFixed(3) ?? "", memoryLine(memory)]),
      ),
    ],
  });

  program.define("usage <space> <id>", operations.usage, {
    examples: ["acme:user:ana ID"],
    view: usageLines,
    ifEmpty: "No trace returned it, and it was never marked as used.",
  });

  program.define("traces [space]", storeOperations.traces, {
    summary: "list a space's traced reads; with no space, show what coding agents were last told in this project",
    examples: ["acme:docs --memory ID", ""],
    ifMissing: "refuse",
    defaults: ({ space, order = "newest", limit = 10 }) =>
      space === undefined ? { space: ".", order, limit, showsMemories: true } : {},
    async run({ call, store, input: { showsMemories, ...input } }) {
      const page = await call(input);
      return showsMemories ? withMemories(await store(), page) : page;
    },
    view: ({ traces }, { showsMemories }) => (showsMemories ? traces.flatMap(toldLines) : tracedReadLines(traces)),
    ifEmpty: "No traces.",
  });

  program.define("find-trace <id>", storeOperations.findTrace, {
    examples: ["TRACE"],
    ifMissing: "refuse",
    view: (read) => tracedReadLines([read]),
  });

  program.define("mentions <name>", storeOperations.mentions, {
    examples: ['"Ana Silva" --prefix acme'],
    ifMissing: "refuse",
    orAgents: true,
    view: ({ mentions }) =>
      table(mentions.map((it) => [it.space, `r${it.revision}`, it.type, it.id, it.fields.join(), it.text])),
    ifEmpty: "No mentions.",
  });

  program.define("verify [file]", storeOperations.verify, {
    summary: "check the hash chains of the store, or of an archive file, for damage or tampering",
    examples: ["", "everything.jsonl", "--attestation 2026-06.attestation --public-key public.pem"],
    flags: {
      "--head <hash>": "with --space: check that the log still contains this hash from an earlier verify",
      "--as-of <revision|time>": "with --space: check only up to this revision or time",
      "--attestation <file>": "check that the log still contains everything that this file from attest signed",
      "--public-key <file>": "the Ed25519 public key of the attestation's signer, in PEM",
      ...UNLOCK_FLAGS,
    },
    ifMissing: "refuse",
    run: verify,
    view: verificationLines,
    ifEmpty: "No events to verify.",
    check({ spaces }) {
      const problems = spaces.flatMap(({ problem }) => problem?.message ?? []);
      if (problems.length > 0) throw new AnnalistError("corrupt", problems.join(". "));
    },
  });

  program.define("attest", "verify every space and sign its latest hash, so that verify can detect a later rewrite", {
    examples: ["--key secret.pem --out 2026-06.attestation"],
    fields: storeOperations.verify.input.pick({ prefix: true, space: true }).shape,
    flags: {
      "--key <file>": "an Ed25519 private key in PEM (required)",
      "--out <file>": "the file to write (required)",
      ...FORCE,
    },
    ifMissing: "refuse",
    async run({ store, input: { key, out, force = false, ...scope } }) {
      const attestation = await (await store()).attest({ ...scope, key: await readText(key) });
      return { file: out, bytes: await writeWholeFile(out, Readable.from(Buffer.from(attestation)), force) };
    },
    view: fileLines,
  });
}

function tracedReadLines(reads: StoreOutput<"traces">["traces"]): string[] {
  return table(reads.map((it) => [it.recordedAt, it.id, it.requestId, it.actor, it.spaces.join(" "), it.query]));
}
