import { type Draft, label, limits, type Step, type Version } from "@annalist/core";
import type { Context, Reader, Stream } from "../../kernel/index.ts";
import { asksToForget } from "../forgetting/obey.ts";
import { planRequests } from "../forgetting/plan.ts";
import { fingerprintOf } from "./earlier-imports.ts";
import { IMPORTED, type ImportRun, runChanges } from "./import-run.ts";

/**
 * Obeys the requests to forget among `drafts` that 9fdb9eb stored as plain turns, and returns how many there were. Obeying
 * changes a request's turn, so one that is still in its first version has never been obeyed.
 */
export async function obeyStored(context: Context, space: Stream, drafts: Draft[], run: ImportRun): Promise<number> {
  const requests = drafts.filter((draft) => asksToForget({ type: "remember", draft }));
  if (requests.length === 0) return 0;
  const labels = requests.map((it) => label.imported(fingerprintOf(it)));
  const { effective } = await runChanges(context, space, { ...run, reason: IMPORTED }, async (reader) => {
    const turns = (await reader.find({ labels })).filter(({ standing }) => standing.version === 1);
    const steps: Step[] = [];
    for (const turn of turns) steps.push(...(await stepsOf(reader, turn)));
    return { changes: [], steps, dependsOn: turns.map(({ standing }) => standing.id) };
  });
  return effective.length;
}

async function stepsOf(reader: Reader, { standing: { id }, session = "" }: Version): Promise<Step[]> {
  const onwards: Version[] = [];
  for await (const it of reader.select({ labels: [label.session(session)] }))
    if (it.standing.id === id || (onwards.length > 0 && it.content.kind === "episodic")) onwards.push(it);
  const planned = await planRequests(reader, onwards, limits.batch, true);
  return planned.flatMap(({ step }) => (step.id === id ? step : []));
}
