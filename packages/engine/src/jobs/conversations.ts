import {
  addToGroup,
  compact,
  isUnavailable,
  type LogPosition,
  label,
  messageOf,
  type Output,
  type Snapshot,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { LanguageModel } from "../ports/index.ts";
import { scan } from "../read/memories.ts";
import { isTurn } from "../read/sessions.ts";
import { snapshotOf, viewOf } from "../read/snapshot.ts";
import { type JobContext, stopIfClosing } from "./run-plan.ts";

// What extraction and compression share. Neither keeps a cursor: a turn is done once a memory of the job's names it.

export interface Conversation {
  session: string;
  /** The turns that show, in order, and still sealed. */
  turns: ({ id: string } & LogPosition)[];
}

/** Runs work on each session. If the language model is down it stops, and after any other failure it goes on. */
export async function eachConversation(
  context: JobContext,
  space: string,
  only: string | undefined,
  work: (conversation: Conversation, attempt: (part: () => Promise<void>) => Promise<void>) => Promise<void>,
): Promise<Output<"extract">["failures"]> {
  const snapshot = await snapshotOf(context, space);
  const labels = only === undefined ? undefined : [hashLabel(space, label.session(only))];
  const sessions = new Map<string, Conversation["turns"]>();
  for await (const rows of scan(context, space, { ...viewOf(snapshot), labels })) {
    for (const { session, standing, revision, recordedAt } of rows.filter(isTurn)) {
      addToGroup(sessions, session, { id: standing.id, revision, recordedAt });
    }
  }

  const failures: Output<"extract">["failures"] = [];
  const isDown = (): boolean => failures.at(-1)?.outage === true;
  for (const [done, [session, turns]] of [...sessions].entries()) {
    const attempt = async (part: () => Promise<void>): Promise<void> => {
      stopIfClosing(context);
      if (isDown()) return;
      await part().catch((error) => {
        if (!(error instanceof ModelFailure)) throw error;
        failures.push(compact({ session, message: error.message, outage: isUnavailable(error.cause) || undefined }));
      });
    };
    await work({ session, turns }, attempt);
    if (isDown()) break;
    context.progress({ task: `Reading the sessions of ${space}`, done: done + 1, total: sessions.size });
  }
  return failures;
}

/** Whether what a model was shown is still as it was. */
export async function areUnchanged(
  { memories }: JobContext,
  space: string,
  { revision }: Snapshot,
  shown: Version[],
): Promise<boolean> {
  const rows = await memories.find(space, { revision, ids: shown.map(({ standing }) => standing.id) });
  const revisions = new Map(rows.map((row) => [row.standing.id, row.revision]));
  return shown.every((version) => revisions.get(version.standing.id) === version.revision);
}

/** A model's trouble, which a job reports, as opposed to the store's, which it throws. */
export class ModelFailure extends Error {}

export async function ask(chat: LanguageModel, ...request: Parameters<LanguageModel["complete"]>): Promise<string> {
  try {
    // A user's own model may return anything.
    return (await chat.complete(...request)).trim();
  } catch (cause) {
    throw new ModelFailure(messageOf(cause), { cause });
  }
}

/** The prompts that a program gives a model are not part of the conversation, and nor is memory that was put into one. */
export function spokenIn({ content }: Version): string {
  if (/^(system|developer)$/i.test(content.role ?? "")) return "";
  return content.text.replace(/<memory>\n.*?(<\/memory>|$)/gs, "").trim();
}
