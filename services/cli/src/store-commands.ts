import { pipeline } from "node:stream/promises";
import { AnnalistError, type Source, type Verifications, verifyArchive } from "@annalist/library";
import type { Command } from "commander";
import { AS_OF, PREFIX } from "./flags.ts";
import { action, define, type Invocation } from "./invocation.ts";
import { table } from "./terminal.ts";
import { count, statusLines, verificationLines } from "./views.ts";
import { writeWholeFile } from "./whole-file.ts";

function source(path: string): Source {
  return path === "-" ? process.stdin : path;
}

async function verify({ store, flags: { space, head } }: Invocation, file?: string): Promise<Verifications> {
  if (file !== undefined && (space ?? head) !== undefined) {
    throw new AnnalistError("invalid", "--space and --head are for a store, not a file");
  }
  if (file !== undefined) return verifyArchive(source(file));
  if (head !== undefined && space === undefined) {
    throw new AnnalistError("invalid", "--head needs --space, since each space has its own chain");
  }
  const memory = await store("refuse");
  if (space === undefined) return memory.verify();
  const result = await memory.space(space).verify({ head });
  if (result.ok && result.revision === 0) throw new AnnalistError("not_found", `${space} has no events`);
  return { ok: result.ok, spaces: [result] };
}

export function addStoreCommands(program: Command): void {
  define(
    program,
    "export [space]",
    "write an archive of one space, or of all",
    "export --out everything.jsonl",
    "export acme:user:ana --as-of 1 --out ana.jsonl",
  )
    .requiredOption("--out <file>", "the file to write, or - for standard output")
    .option("--force", "overwrite the file if it exists")
    .option(...AS_OF)
    .option("--since <revision|time>", "leave out what had been written by then")
    .option("--format <format>", "archive")
    .action(
      action(async ({ store, show, flags: { out, force = false, ...options } }, space?: string) => {
        const archive = (await store("refuse")).export({ ...options, space });
        if (out === "-") return pipeline(archive, process.stdout, { end: false });
        await show({ file: out, bytes: await writeWholeFile(out, archive, force) }, ({ bytes }) => [
          `wrote ${out} (${bytes} bytes)`,
        ]);
      }),
    );

  define(
    program,
    "import <path>",
    "add the events of an archive; - reads standard input",
    "import everything.jsonl --dir .annalist-copy",
  )
    .option("--space <space>", "refuse an archive that holds any other space")
    .action(
      action(async ({ store, show, flags }, path: string) => {
        const memory = await store("create");
        await show(await memory.import(source(path), flags), ({ spaces, imported, skipped }) => [
          `imported ${count(imported, "event")} in ${count(spaces, "space")}; ${skipped} already there`,
        ]);
        await memory.catchUp();
      }),
    );

  define(
    program,
    "verify [file]",
    "check the hash chains of the store, or of an archive file",
    "verify",
    "verify everything.jsonl",
  )
    .option("--space <space>", "only this space")
    .option("--head <hash>", "a head hash noted earlier, which the space's chain must still hold")
    .action(
      action(async (invocation, file?: string) => {
        const result = await verify(invocation, file);
        await invocation.show(result, ({ spaces }) => verificationLines(spaces));
        const problem = result.spaces.find(({ ok }) => !ok)?.problem;
        if (problem) throw new AnnalistError("corrupt", problem.message);
      }),
    );

  const upkeep = [
    ["status", "status", "show each space's head and how far each read model lags"],
    ["catch-up", "catchUp", "index and embed all that is waiting"],
    ["rebuild", "rebuild", "build the read models anew from the log"],
  ] as const;
  for (const [name, method, description] of upkeep) {
    define(program, name, description, `${name} --prefix acme`)
      .option(...PREFIX)
      .action(action(async ({ store, show, flags }) => show(await (await store())[method](flags), statusLines)));
  }

  define(program, "spaces", "list the spaces", "spaces --prefix acme:user")
    .option(...PREFIX)
    .action(
      action(async ({ store, show, flags }) =>
        show(await (await store()).spaces(flags), ({ spaces }) =>
          spaces.length === 0
            ? ["No spaces."]
            : table(spaces.map(({ space, revision }) => [space, count(revision, "event")])),
        ),
      ),
    );
}
