import { type Erasure, type ErasurePreview, operations } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { OptionValues } from "commander";
import type { CliCommand } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { table } from "../terminal.ts";
import { by, count, countMemories, previewLines, reachLines } from "../views.ts";

const ALWAYS_STAYS = "The log keeps ids, times, and who erased. Names go only when a whole space is erased.";
const MAY_STAY = "Other memories, such as later replies, may repeat these words and would stay. `mentions` finds them.";

function leftLines({ pseudonym, remains, tokensLeft }: Omit<Erasure, "recordedAt">): string[] {
  const lines = pseudonym ? [`its record is listed as ${pseudonym}`] : [];
  if (tokensLeft) lines.push(`these tokens still name it, so revoke them and erase it again: ${tokensLeft.join(", ")}`);
  const { space, sessions = [], actors = [], idempotencyKeys = 0, sharedReads = [] } = remains ?? {};
  const shared = new Set(sharedReads.flatMap(({ actor, requestId }) => [actor ?? [], requestId ?? []].flat()));
  if (shared.size > 0) lines.push(`its traced reads left these names in other spaces: ${[...shared].join(", ")}`);
  if (space === undefined) return lines;
  const keys = idempotencyKeys > 0 ? `the hashes of ${count(idempotencyKeys, "idempotency key")}, and ` : "";
  const names = [space, ...sessions, ...actors].join(", ");
  return [...lines, `the events that release 9fdb9eb or an earlier one wrote keep ${keys}these names: ${names}`];
}

function erasurePreviewLines({ traces, remains, ...preview }: ErasurePreview): string[] {
  return [
    ...previewLines(preview),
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
    return [
      `erased ${countMemories(erased)} (revision ${revision})`,
      ...degraded.map(({ message }) => message),
      ...leftLines(result),
    ];
  return [
    `would erase ${countMemories(erased)} (at revision ${revision})`,
    ...erasurePreviewLines(preview),
    ...leftLines(result),
  ];
}

async function eraseByPrefix({ store, show }: Invocation, prefix: string, options: OptionValues): Promise<undefined> {
  const result = await (await store("refuse")).eraseAll({ prefix, ...options });
  const lines = result.spaces.flatMap(({ space, ...erasure }) => {
    const [first, ...rest] = erasureLines(erasure);
    return [`${space}: ${first}`, ...rest];
  });
  await show(result, () => (result.dryRun ? [...lines, MAY_STAY, ALWAYS_STAYS] : lines));
}

export function addErasureCommands(program: CliCommand): void {
  program.define("erase [space] [ids...]", operations.erase, {
    examples: ["acme:user:ana ID", "acme:user:ana --all", "--prefix acme:user:ana --dry-run"],
    flags: {
      "--all": "erase every memory of the space",
      "--prefix <space>": "erase every memory of this space and of all the spaces under it",
    },
    async run(invocation) {
      const { space: name, ids, all = false, prefix, ...options } = invocation.input;
      if ((name === undefined) === (prefix === undefined))
        throw new AnnalistError("invalid", "give either a space or --prefix");
      if (name === undefined && options.key) throw new AnnalistError("invalid", "--key needs a space, and no --prefix");
      if (name === undefined) return eraseByPrefix(invocation, prefix, options);
      if ([all, ids.length > 0, options.key].filter(Boolean).length !== 1)
        throw new AnnalistError("invalid", "give either the ids to erase, --key or --all");
      const space = (await invocation.store()).space(name);
      const result = await (all
        ? space.eraseAll(options)
        : space.erase(options.key ? { key: options.key } : ids, options));
      if (result.revision > 0 || result.spacesLeft) return result;
      throw new AnnalistError("not_found", `there is no space ${name}, so nothing was erased`);
    },
    view: ({ spacesLeft: left, ...result }) => [
      ...erasureLines(result),
      ...reachLines(result),
      ...(left
        ? [`left alone ${count(left.length, "space")} under it, which --prefix erases: ${left.join(", ")}`]
        : []),
      ...(result.dryRun ? [MAY_STAY, ALWAYS_STAYS] : []),
    ],
  });

  program.define("repair", operations.repair, {
    examples: ["--space acme:user:ana --dry-run"],
    flags: { "--space <space>": "the damaged space (required)" },
    ifMissing: "refuse",
    view({ lost, dryRun, revision }) {
      const summary = `${dryRun ? "would record" : "recorded"} the loss of ${count(lost.length, "key")} (revision ${revision})`;
      const rows = lost.map((it) => [`r${it.revision}`, it.recordedAt, it.type, it.id, by(it.actor)]);
      return lost.length > 0 ? [summary, ...table(rows)] : ["No content is lost."];
    },
  });

  program.define("restore-keys <file>", "take missing and lost encryption keys from another copy of keys.db", {
    examples: ["old/keys.db"],
    ifMissing: "refuse",
    run: async ({ localStore, input }) => (await localStore()).restoreKeys(input.file),
    view: ({ restored }) => [`restored ${count(restored, "key")}`],
    embeds: "all",
  });
}
