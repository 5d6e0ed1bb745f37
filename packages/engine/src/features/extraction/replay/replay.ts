import { idOf, type Replay, type Request, type Version } from "@annalist/core";
import { type Context, type Plan, type Reader, read, runPlan, type Stream } from "../../../kernel/index.ts";
import { chatOf } from "../extract.ts";
import { vet } from "../vet.ts";
import { groupsOf, notesOf, subjectsOf } from "./adopt.ts";
import { playedBack, recorded } from "./answers.ts";
import { addedBy, differenceOf, type Edit, presented } from "./difference.ts";
import { type Reading, readAgain } from "./reading.ts";
import { Scratch } from "./scratch.ts";
import { type Survey, survey } from "./survey.ts";

// A replay asks the model about every turn before it writes anything. The answers are then decided once more, against
// the space as it is by then, so a write that comes meanwhile is respected and costs no request to the model.

export async function replay(context: Context, space: Stream, request: Request<"extract">): Promise<Replay> {
  const { actor = "extract", reason = "the turns were read again", dryRun = false } = request;
  const earlier = request.answers === undefined ? undefined : playedBack(request.answers);
  const { chat, save } = recorded(earlier?.chat ?? chatOf(context));
  const model = chat.id;
  const start = await read(context, space, { asOf: earlier?.asOf }, "answers");
  const reading = await readAgain({ ...context, chat }, start, request);
  const { declined, failures } = reading;
  const summary = { turns: reading.turns.size, declined, failures, dryRun };

  async function planAt(reader: Reader): Promise<Plan & { edits: Edit[] }> {
    if (failures.some(({ turn }) => turn === undefined)) return { edits: [], groups: [] };
    const { now, facts } = await decideAgain(context, reader, reading, request);
    const edits = differenceOf(now, facts);
    const unread = now.turns.filter((it) => now.unread.has(idOf(it)) && !reading.asking.has(idOf(it)));
    const notes = notesOf(unread, addedBy(edits), model);
    return { edits, groups: [...groupsOf(edits), notes], dependsOn: subjectsOf(now, edits) };
  }

  if (dryRun) {
    const reader = await read(context, space);
    const difference = presented(reader, (await planAt(reader)).edits);
    return { ...summary, ...difference, answers: save(start.snapshot), revision: reader.revision };
  }
  // A plan that is made again has only what is left to do.
  const planned = new Map<string, Edit>();
  const { done, revision } = await runPlan(context, space, { actor, reason }, async (reader) => {
    const plan = await planAt(reader);
    for (const edit of plan.edits) planned.set(idOf(edit.after), edit);
    return plan;
  });
  const reader = await read(context, space, { asOf: revision });
  const written = await reader.find({ ids: done.map(({ outcome }) => outcome.id).filter((id) => planned.has(id)) });
  const edits = written.map((after) => ({ ...planned.get(idOf(after)), after }));
  return { ...summary, ...presented(reader, edits), revision };
}

/** Decides a reading against a space as it is now. If a fact no longer passes, its turns keep the facts that they have. */
async function decideAgain(
  context: Context,
  reader: Reader,
  { turns, proposals, ids }: Reading,
  { replaces }: Request<"extract">,
): Promise<{ now: Survey; facts: Version[] }> {
  for (const wanted = new Map(turns); ; ) {
    const now = await survey(reader, (turn) => wanted.get(idOf(turn))?.revision === turn.revision);
    const scratch = await Scratch.of(reader, now, ids);
    const open = new Set(now.turns.map(idOf));
    const { size } = wanted;
    for (const proposal of proposals) {
      const sources = proposal.draft.derivedFrom?.filter((id) => turns.has(id)) ?? [];
      const isOpen = sources.every((id) => open.has(id));
      if (isOpen && (await vet(context, scratch, [proposal], () => proposal, replaces)).declined.length === 0) continue;
      for (const id of sources) if (open.has(id)) wanted.delete(id);
    }
    if (wanted.size === size) return { now, facts: scratch.facts };
  }
}
