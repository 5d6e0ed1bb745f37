// Writing memories and documents, and reading them by id, key, filter and time.

import { type Handlers, read } from "../../kernel/index.ts";
import { activity } from "./activity.ts";
import { diff } from "./diff.ts";
import { addDocument } from "./documents.ts";
import { get, loadCheckpoint } from "./get.ts";
import { history } from "./history.ts";
import { list } from "./list.ts";
import { writeHandlers } from "./write.ts";

export const handlers = {
  ...writeHandlers,
  addDocument,
  get,
  loadCheckpoint,
  list,
  history,
  diff,
  activity,
  snapshot: async (context, space, when) => (await read(context, space, when)).snapshot,
} satisfies Partial<Handlers>;
