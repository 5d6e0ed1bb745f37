// Drawing facts from turns with a language model.

import type { Extraction, Request } from "@annalist/core";
import type { Context, Handlers, StoreHandlers, Stream, Task } from "../../kernel/index.ts";
import type { Chatting } from "../chat/recent-chats.ts";
import { sessionTask } from "../chat/session-job.ts";
import { observe } from "../forgetting/index.ts";
import type { Indexed } from "../search/indexer.ts";
import { status } from "../search/status.ts";
import { backlogOf } from "./backlog.ts";
import { chatOf, extractSessions, factsChanged } from "./extract.ts";
import { replay } from "./replay/replay.ts";

async function extractNew(context: Context & Indexed, space: Stream, request: Request<"extract">): Promise<Extraction> {
  const { unfinished, cutShort, ...result } = await extractSessions(context, space, request);
  return result;
}

export const handlers = {
  extract: (context, space, request) => (request.again ? replay : extractNew)(context, space, request),
  /** With its option `extract`. The turns are in the log before the model is asked, so its failure loses nothing. */
  async observe(context, space, { extract: wanted, ...request }) {
    if (!wanted) return observe(context, space, request);
    chatOf(context);
    const observed = await observe(context, space, request);
    const { session, actor, reason } = request;
    const options = wanted === true ? {} : wanted;
    const ids = observed.requests?.flatMap(({ forgotten }) => forgotten) ?? [];
    const asked = await factsChanged(
      context,
      space,
      ids.map((id) => ({ id, type: "forgotten" })),
    );
    const extracted = await extractNew(context, space, { ...options, session, actor, reason });
    return { ...observed, extracted: { ...extracted, changes: [...asked, ...extracted.changes] } };
  },
} satisfies Partial<Handlers<Indexed & Chatting>>;

export const storeHandlers = {
  /** With no model, nothing is going to read the turns, so they are not counted. */
  status: (context, request) =>
    status(context, request, async (space) => (context.chat ? { extraction: await backlogOf(context, space) } : {})),
} satisfies Partial<StoreHandlers>;

export function extractionTask(context: Context & Indexed): Task {
  return sessionTask(context, "extract", (space, scope) => extractSessions(context, space, scope));
}
