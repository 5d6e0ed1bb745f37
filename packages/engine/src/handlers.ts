import type { Operations } from "@annalist/core";
import { erase, eraseAll } from "./audit/erase.ts";
import { traced } from "./audit/record-trace.ts";
import { repair } from "./audit/repair.ts";
import { trace, usage } from "./audit/traces.ts";
import { verify } from "./audit/verify.ts";
import { compress } from "./jobs/compress.ts";
import { consolidate } from "./jobs/consolidate.ts";
import { addDocument } from "./jobs/documents.ts";
import { extract, observe } from "./jobs/extraction/extract.ts";
import { rollback } from "./jobs/rollback.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { activity } from "./read/activity.ts";
import { packContext } from "./read/context.ts";
import { conversation } from "./read/conversation.ts";
import { diff } from "./read/diff.ts";
import { related } from "./read/graph.ts";
import { history } from "./read/history.ts";
import { inspect } from "./read/inspect.ts";
import { list } from "./read/list.ts";
import { get } from "./read/memories.ts";
import { profile } from "./read/profile.ts";
import { recall } from "./read/recall.ts";
import { loadCheckpoint, sessions, turns } from "./read/sessions.ts";
import type { Handler } from "./read/snapshot.ts";
import type { AppendContext } from "./write/append.ts";
import { writeHandlers } from "./write/handlers.ts";

/** What carries out each operation on one space. */
export const handlers: { [Name in keyof Operations]: Handler<Name, JobContext & AppendContext> } = {
  ...writeHandlers,
  observe,
  erase,
  eraseAll,
  get,
  inspect,
  list,
  history,
  diff,
  activity,
  recall: (context, space, request) => traced(context, [space], request, recall),
  context: (context, space, request) => traced(context, [space], request, packContext),
  profile,
  related,
  trace,
  usage,
  verify,
  turns,
  conversation,
  sessions,
  loadCheckpoint,
  consolidate,
  addDocument,
  extract,
  compress,
  rollback,
  repair,
};
