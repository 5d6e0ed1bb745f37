// Finding the memories that bear on a query, and packing them for a prompt.

import type { Handlers, StoreHandlers } from "../../kernel/index.ts";
import { traced } from "../audit/record-trace.ts";
import type { Indexed } from "../search/indexer.ts";
import { packContext } from "./context.ts";
import { explain } from "./explain.ts";
import { related } from "./graph.ts";
import { conversationWithMarks, inspectWithMarks } from "./marks.ts";
import { profile } from "./profile.ts";
import { recall } from "./recall.ts";

export const handlers = {
  recall: (context, space, request) => traced(context, [space], request, recall),
  context: (context, space, request) => traced(context, [space], request, packContext),
  profile,
  related,
  inspect: inspectWithMarks,
  conversation: conversationWithMarks,
} satisfies Partial<Handlers<Indexed>>;

export const storeHandlers = {
  recall: (context, { spaces: _, ...request }, spaces) => traced(context, spaces, request, recall),
  context: (context, { spaces: _, ...request }, spaces) => traced(context, spaces, request, packContext),
  explain,
} satisfies Partial<StoreHandlers<Indexed>>;
