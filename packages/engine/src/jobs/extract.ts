import {
  AnnalistError,
  compact,
  type Draft,
  effectsOf,
  inRuns,
  isFact,
  isReceipt,
  isSummaryKey,
  isUntrusted,
  millis,
  type Output,
  type Request,
  type Snapshot,
  type Step,
  type Version,
} from "@annalist/core";
import type { LanguageModel } from "../ports/index.ts";
import { versionsOf } from "../read/memories.ts";
import { snapshotOf } from "../read/snapshot.ts";
import { startDryRun } from "../write/dry-run.ts";
import { eachConversation, type JobTag, jobTagOf, spokenIn, stillDue } from "./conversations.ts";
import { type Declined, orRefusal, readTurns, SHOWN } from "./extraction-model.ts";
import { TURN_LENGTH } from "./extraction-prompt.ts";
import { type JobContext, runPlan } from "./run-plan.ts";

export async function extract(
  context: JobContext,
  space: string,
  request: Request<"extract">,
): Promise<Output<"extract">> {
  const { chat } = context;
  if (!chat) {
    const help = "set ANNALIST_CHAT_URL and ANNALIST_CHAT_MODEL";
    throw new AnnalistError("invalid", `extraction needs a language model; ${help}`);
  }
  const { session: only, actor = "extract", reason } = request;
  const result = { turns: 0, added: [] as string[], declined: [] as Declined[] };

  const failures = await eachConversation(context, space, only, async ({ session, turns, derived }, attempt) => {
    const read = new Set(derived.filter(isProgress).flatMap(({ derivedFrom = [] }) => derivedFrom));
    const unread = turns.filter(({ id }) => !read.has(id));
    for (const some of inRuns(unread, SHOWN)) {
      const { revision } = await snapshotOf(context, space, undefined);
      const versions = await versionsOf(context, space, { revision, ids: some.map(({ id }) => id) });
      for (const batch of batchesOf(versions)) {
        await attempt(async () => {
          const extraction = await readTurns(context, chat, space, batch);
          let declined: Declined[] = [];
          const { done } = await runPlan(
            context,
            space,
            { actor, reason },
            {
              async steps(snapshot) {
                if (!(await stillDue(context, space, snapshot, batch, isProgress))) return [];
                const vetted = await vet(context, space, snapshot, extraction.drafts);
                declined = [...extraction.declined, ...vetted.declined];
                const known = await versionsOf(context, space, { revision: snapshot.revision, ids: extraction.known });
                return [[...vetted.steps, ...recordsOf(chat, session, batch, known, declined)]];
              },
            },
          );
          if (done.length === 0) return;
          result.turns += batch.length;
          result.declined.push(...declined);
          result.added.push(
            ...done.flatMap(({ step, outcome }) =>
              step.type === "remember" && step.draft.kind !== "state" ? outcome.id : [],
            ),
          );
        });
      }
    }
  });
  return { ...result, failures };
}

function isProgress(version: Version): boolean {
  return jobTagOf(version) === "extraction";
}

/** The model never sees trusted and untrusted turns together, so it cannot pass one's words off as the other's. */
function batchesOf(turns: Version[]): Version[][] {
  return [false, true].flatMap((untrusted) => [
    ...inRuns(
      turns.filter(({ content, standing }) => isUntrusted(content) === untrusted && !standing.forgotten),
      TURN_LENGTH,
      (turn) => spokenIn(turn).length,
    ),
  ]);
}

/** Decides each draft as the writer will, so that one that is refused does not take the others with it. */
async function vet(
  context: JobContext,
  space: string,
  snapshot: Snapshot,
  drafts: Draft[],
): Promise<{ steps: Step[]; declined: Declined[] }> {
  const stepOf = (draft: Draft): Step => ({ type: "remember", draft });
  const trust = await versionsOf(context, space, { revision: snapshot.revision, ids: drafts[0]?.derivedFrom ?? [] });
  const source = trust.some(({ content }) => isUntrusted(content)) ? ({ trust: "untrusted" } as const) : undefined;
  /** What it says, then and now, without the details that would make a repeat look new. */
  const statementsOf = ({ text, kind, key, relation, validFrom }: Draft): Step[] =>
    [validFrom, undefined].map((validFrom) => stepOf(compact({ text, kind, key, relation, source, validFrom })));
  const tried = drafts.flatMap((draft) => [stepOf(draft), ...statementsOf(draft)]);
  const run = await startDryRun(context, space, snapshot, tried);

  /** Accepts a draft, or says why not. */
  function judge(draft: Draft): string | undefined {
    if (statementsOf(draft).some((step) => isReceipt(run.decide(step)))) return "it is known already";
    const decision = run.decide(stepOf(draft));
    for (const { id } of effectsOf(decision.data).standings?.slice(1) ?? []) {
      const { content, standing } = run.state.get(id, "id");
      if (content.pinned) return "it would supersede a pinned memory";
      if (!isFact(content)) return "its key is held by something other than a fact";
      if (millis(standing.validFrom) > millis(draft.validFrom ?? snapshot.at))
        return "it is older than what it would supersede";
    }
    if (isSummaryKey(draft.key)) return "its key is a summary's";
    run.accept(decision);
  }

  const vetted = { steps: [] as Step[], declined: [] as Declined[] };
  for (const draft of drafts) {
    const why = orRefusal(() => judge(draft));
    if (why) vetted.declined.push({ text: draft.text ?? "", why });
    else vetted.steps.push(stepOf(draft));
  }
  return vetted;
}

/** The note that the turns have been read, and one of what was declined. That may quote what was known, so it stems from that too. */
function recordsOf(
  chat: LanguageModel,
  session: string,
  turns: Version[],
  known: Version[],
  declined: Declined[],
): Step[] {
  const record = (job: JobTag, text: string, sources: Version[], value?: Declined[]): Step => ({
    type: "remember",
    draft: compact({
      kind: "state",
      session,
      text,
      value,
      metadata: { job, model: chat.id },
      derivedFrom: sources.map(({ standing }) => standing.id),
    }),
  });
  return [
    ...(declined.length > 0
      ? [record("declined", `Considered and not kept: ${declined.length}`, [...turns, ...known], declined)]
      : []),
    record("extraction", `Turns read for facts: ${turns.length}`, turns),
  ];
}
