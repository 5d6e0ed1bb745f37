import { compact, forgottenIn, isRejected, unlessEmpty } from "@annalist/core";
import { Deadline, type Handler, readJointly } from "../../kernel/index.ts";
import { inspect } from "../memories/get.ts";
import type { Indexed } from "../search/indexer.ts";
import { updatesAmong } from "./updates.ts";

/** With `marks`, it also says what a recall at the same point would mark as outdated, what turns have lost, and which facts are rejected. */
export const inspectWithMarks: Handler<"inspect", Indexed> = async (context, space, { marks, ...request }) => {
  const { memories, snapshot } = await inspect(context, space, request);
  if (!marks) return { memories, snapshot };

  const joint = await readJointly(context, [space], { ...request, asOf: snapshot });
  const found = memories.flatMap(({ memory }) => memory ?? []);
  const { outdated } = await updatesAmong(context, joint, found, new Deadline(context.waitMs, context.closing));
  const suspects = found.filter(({ kind, status }) => kind === "episodic" || status === "forgotten");
  const versions = await joint.readers[0].find({ ids: suspects.map(({ id }) => id) });
  const own = new Map(
    versions.map((it) => [
      it.standing.id,
      { forgottenPassages: unlessEmpty(forgottenIn(it)), rejected: isRejected(it.standing) || undefined },
    ]),
  );
  const marked = memories.map((it) => {
    const { by, passages } = (it.memory && outdated.get(it.memory)) ?? {};
    const outdatedBy = by?.map(({ memory }) => memory.id);
    return compact({ ...it, outdatedBy, outdatedPassages: passages, ...own.get(it.id) });
  });
  return { memories: marked, snapshot };
};
