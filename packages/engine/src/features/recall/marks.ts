import { compact, forgottenIn, isRejected, isUnavailable, messageOf, unlessEmpty } from "@annalist/core";
import { Deadline, type Handler, readJointly } from "../../kernel/index.ts";
import { conversation } from "../chat/conversation.ts";
import { inspect } from "../memories/get.ts";
import type { Indexed } from "../search/indexer.ts";
import { marksOf, updatesAmong } from "./updates.ts";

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
  const marked = memories.map((it) =>
    compact({ ...it, ...marksOf(it.memory && outdated.get(it.memory)), ...own.get(it.id) }),
  );
  return { memories: marked, snapshot };
};

/** The marks need the search index, and a conversation without them is better than none. */
export const conversationWithMarks: Handler<"conversation", Indexed> = async (context, space, request) => {
  const page = await conversation(context, space, request);
  const joint = await readJointly(context, [space], { ...request, asOf: page.snapshot });
  const turns = page.turns.map(({ memory }) => memory);
  try {
    const { outdated } = await updatesAmong(context, joint, turns, new Deadline(context.waitMs, context.closing));
    return { ...page, turns: page.turns.map((it) => compact({ ...it, ...marksOf(outdated.get(it.memory)) })) };
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    return { ...page, degraded: [{ lacks: "index", message: `No turn is marked as outdated: ${messageOf(error)}` }] };
  }
};
