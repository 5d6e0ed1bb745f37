import { compact, effectsOf, isUnavailable, type LogPosition, label, type Output, type Snapshot } from "@annalist/core";
import { z } from "zod";
import { hashLabel } from "../log/hashes.ts";
import { clearEventsAt } from "../log/read.ts";
import type { Row, RowQuery } from "../ports/index.ts";
import { scan } from "../read/memories.ts";
import { isTurn } from "../read/sessions.ts";
import { snapshotOf, viewOf } from "../read/snapshot.ts";
import { ModelFailure } from "./ask-model.ts";
import { type JobContext, stopIfClosing } from "./run-plan.ts";

// How extraction and compression go through a space. A turn is done once a memory of the job's names it. Bookmarks only
// spare a job from looking at the finished ones again, and are set aside once one of those may have been changed.

/** Where a job left off, and what was still open then: in a space its sessions, and in a session its memories' ids. */
const bookmark = z.object({ revision: z.int(), open: z.array(z.string()) });
type Bookmark = z.output<typeof bookmark>;
const START: Bookmark = { revision: 0, open: [] };
/** With more open ids than this, the earlier bookmark serves as well. */
const MOST_OPEN = 1_000;

/** What a job has to look at in one session: what it left open, and all that has been written since. */
export interface Conversation {
  session: string;
  /** Whether that is the whole session. */
  whole: boolean;
  /** The ids that the job left open. */
  open: string[];
  /** The turns that show, in order, and still sealed. */
  turns: ({ id: string; created: number } & LogPosition)[];
  /** The rows of any kind, as they are at a revision, in order. */
  rowsAt(revision: number): AsyncIterable<Row[]>;
  /** Runs a part of the work that asks the model, unless the model is down or the time is up. */
  attempt(part: () => Promise<void>): Promise<void>;
}

/** `open` has the ids that the job will need again, and `finished` is false if it must come back even with no new turn. */
type Work = (conversation: Conversation) => Promise<{ open: string[]; finished: boolean }>;

export interface Scope {
  /** Only this one. */
  session?: string;
  /** How long it may go on asking the model. */
  budgetMs?: number;
}

export interface Leftovers {
  failures: Output<"extract">["failures"];
  unfinished: boolean;
  /** Whether it ran out of time. */
  cutShort: boolean;
}

/** One space, as a run of a job finds it. */
interface View {
  context: JobContext;
  space: string;
  snapshot: Snapshot;
}

/** Runs a job's work on each session that needs it. If the model is down it stops, and after any other failure it goes on. */
export async function eachConversation(
  context: JobContext,
  space: string,
  job: string,
  { session: only, budgetMs = Infinity }: Scope,
  work: Work,
): Promise<Leftovers> {
  const view = { context, space, snapshot: await snapshotOf(context, space) };
  const { revision } = view.snapshot;
  const sessions = only === undefined ? await sessionsDue(view, await bookmarkOf(view, job)) : [only];
  const unfinished = new Set(sessions);
  const failures: Leftovers["failures"] = [];
  let end: number | undefined;
  let cutShort = false;
  const hasStopped = (): boolean => cutShort || failures.at(-1)?.outage === true;

  for (const [done, session] of sessions.entries()) {
    const failed = failures.length;
    const attempt: Conversation["attempt"] = async (part) => {
      stopIfClosing(context);
      end ??= performance.now() + budgetMs;
      if (!hasStopped()) cutShort = performance.now() > end;
      if (hasStopped()) return;
      await part().catch((error) => {
        if (!(error instanceof ModelFailure)) throw error;
        failures.push(compact({ session, message: error.message, outage: isUnavailable(error.cause) || undefined }));
      });
    };
    const name = `${job} in ${session}`;
    const part = await partSince(view, session, await bookmarkOf(view, name));
    const { open, finished } = await work({ session, attempt, ...part });
    if (open.length <= MOST_OPEN) await context.bookmarks.set(space, name, { revision, open });
    if (hasStopped()) break;
    if (finished && failures.length === failed) unfinished.delete(session);
    context.progress({ task: `Reading the sessions of ${space}`, done: done + 1, total: sessions.length });
  }
  if (only === undefined && sessions.length > 0)
    await context.bookmarks.set(space, job, { revision, open: [...unfinished] });
  return { failures, unfinished: unfinished.size > 0, cutShort };
}

/** An erasure leaves no sign of the sessions that it touched, so after one a job starts from the beginning. */
async function bookmarkOf(view: View, name: string): Promise<Bookmark> {
  const saved = bookmark.safeParse(await view.context.bookmarks.get(view.space, name)).data;
  if (!saved || saved.revision > view.snapshot.revision) return START;
  return (await marksSince(view, label.erasure, saved)).length > 0 ? START : saved;
}

function marksSince({ context, space, snapshot }: View, name: string, last: Bookmark): Promise<number[]> {
  return context.memories.marks(space, hashLabel(space, name), snapshot.revision, { after: last.revision });
}

/** Those that were left open, or have a new turn, or in which a turn or a summary has been changed. */
async function sessionsDue(view: View, last: Bookmark): Promise<string[]> {
  const {
    context,
    space,
    snapshot: { revision },
  } = view;
  const sessions = new Set(last.open);
  const episodes = [hashLabel(space, label.kind("episodic"))];
  for await (const rows of scan(context, space, { revision, labels: episodes, after: last.revision })) {
    for (const { session } of rows.filter(isTurn)) sessions.add(session);
  }
  const marks = last === START ? [] : await marksSince(view, label.rework(), last);
  const standings = (await clearEventsAt(context.log, space, marks)).flatMap(
    (event) => effectsOf(event).standings ?? [],
  );
  for await (const rows of scan(context, space, { revision, ids: standings.map(({ id }) => id) })) {
    for (const { session } of rows) if (session !== undefined) sessions.add(session);
  }
  return [...sessions];
}

async function partSince(
  view: View,
  session: string,
  saved: Bookmark,
): Promise<Pick<Conversation, "whole" | "open" | "turns" | "rowsAt">> {
  const { context, space, snapshot } = view;
  const last = (await marksSince(view, label.rework(session), saved)).length > 0 ? START : saved;
  async function* rowsOf(query: RowQuery): AsyncGenerator<Row[]> {
    for await (const rows of scan(context, space, { ...query, ids: last.open })) {
      yield rows.filter(({ created }) => created <= last.revision);
    }
    yield* scan(context, space, { ...query, labels: [hashLabel(space, label.session(session))], after: last.revision });
  }

  const turns: Conversation["turns"] = [];
  for await (const rows of rowsOf(viewOf(snapshot))) {
    for (const { standing, created, revision, recordedAt } of rows.filter(isTurn)) {
      turns.push({ id: standing.id, created, revision, recordedAt });
    }
  }
  return { whole: last === START, open: last.open, turns, rowsAt: (revision) => rowsOf({ revision }) };
}
