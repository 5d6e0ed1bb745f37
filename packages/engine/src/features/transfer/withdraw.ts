import type { Version } from "@annalist/core";
import type { Context, Reader, Stream } from "../../kernel/index.ts";
import {
  type Change,
  forgetting,
  GONE,
  IMPORTED,
  type ImportRun,
  lastImportOf,
  type Outcome,
  revising,
  runChanges,
} from "./import-run.ts";

/** A memory that a file no longer has. */
export interface Withdrawal {
  id: string;
  /** The files that still have it. With none, it is forgotten. */
  files: string[];
  /** Whether a user asked for that, so that no file brings it back. */
  isAsked?: boolean;
}

export async function withdrawImports(
  context: Context,
  space: Stream,
  withdrawals: Withdrawal[],
  run: ImportRun,
): Promise<Outcome[]> {
  const ids = withdrawals.map(({ id }) => id);
  const reason = withdrawals.some(({ isAsked }) => isAsked) ? IMPORTED : GONE;
  const { outcomes } = await runChanges(context, space, { ...run, reason }, async (reader) => {
    const versions = new Map((await reader.find({ ids })).map((it) => [it.standing.id, it]));
    const changes: Change[] = [];
    for (const { id, files } of withdrawals) changes.push(await changeOf(reader, versions.get(id), files));
    return { changes, steps: changes.flatMap(({ steps = [] }) => steps), dependsOn: ids };
  });
  return outcomes;
}

async function changeOf(reader: Reader, version: Version | undefined, files: string[]): Promise<Change> {
  if (!version || version.standing.forgotten) return { outcome: "absent" };
  if (!(await lastImportOf(reader, version))) return { outcome: files.length > 0 ? "present" : "kept" };
  if (files.length === 0) return { outcome: "forgotten", steps: await forgetting(reader, version) };
  return { outcome: "present", steps: [revising(version, { imported: { ...version.content.imported, files } })] };
}
