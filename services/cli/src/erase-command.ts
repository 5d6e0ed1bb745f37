import type { Erasure, ErasurePreview } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { CliCommand, Invocation } from "./command.ts";
import { CHANGE_FLAGS, DRY_RUN, SOURCES } from "./flags.ts";
import { count, countMemories } from "./views.ts";

const ALWAYS_STAYS = "The names of spaces, sessions and actors stay in the log, with ids and times.";

function previewLines({ memories, traces, remains }: ErasurePreview): string[] {
  return [
    ...memories.map(({ id, kind, text }) => `  ${id}  ${kind}  ${text}`),
    ...traces.map((id) => `  ${id}  the query of this trace`),
    ...remains.map(({ type, space = "another space", ids, text }) => {
      const words = text === undefined ? "" : `: ${text}`;
      return `  a ${type} would stay in ${space}, with ${ids.join(" ")}${words}`;
    }),
  ];
}

function erasureLines(result: Omit<Erasure, "recordedAt">): [string, ...string[]] {
  const { erased, revision, preview, degraded = [] } = result;
  if (!preview)
    return [`erased ${countMemories(erased)} (revision ${revision})`, ...degraded.map(({ message }) => message)];
  return [`would erase ${countMemories(erased)} (at revision ${revision})`, ...previewLines(preview)];
}

async function eraseByPrefix({ store, show, flags: { all, prefix, ...options } }: Invocation): Promise<void> {
  const result = await (await store("refuse")).eraseAll({ prefix, ...options });
  const lines = result.spaces.flatMap(({ space, ...erasure }) => {
    const [first, ...rest] = erasureLines(erasure);
    return [`${space}: ${first}`, ...rest];
  });
  await show(result, () => (result.dryRun ? [...lines, ALWAYS_STAYS] : lines));
}

export function addEraseCommand(program: CliCommand): void {
  program
    .define("erase [space] [ids...]", "permanently erase memories and everything derived from them")
    .examples("erase acme:user:ana ID", "erase acme:user:ana --all", "erase --prefix acme:user:ana --dry-run")
    .option("--all", "erase every memory of the space")
    .option("--prefix <space>", "erase every memory of this space and of all the spaces under it")
    .flags(SOURCES, DRY_RUN, CHANGE_FLAGS)
    .run(async (invocation, name: string | undefined, ids: string[]) => {
      const { all = false, prefix, ...options } = invocation.flags;
      if ((name === undefined) === (prefix === undefined))
        throw new AnnalistError("invalid", "give either a space or --prefix");
      if (name === undefined) return eraseByPrefix(invocation);
      if (all === ids.length > 0) throw new AnnalistError("invalid", "give either the ids to erase, or --all");
      const space = await invocation.space(name);
      const result = await (all ? space.eraseAll(options) : space.erase(ids, options));
      if (result.revision === 0 && !result.spacesLeft) {
        throw new AnnalistError("not_found", `there is no space ${name}, so nothing was erased`);
      }
      await invocation.show(result, ({ spacesLeft: left, dryRun }) => [
        ...erasureLines(result),
        ...(left
          ? [`left alone ${count(left.length, "space")} under it, which --prefix erases: ${left.join(", ")}`]
          : []),
        ...(dryRun ? [ALWAYS_STAYS] : []),
      ]);
    });
}
