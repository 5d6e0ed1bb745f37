// Summaries of each session's older turns, by a language model or as excerpts.

import type { Context, Handlers, Task } from "../../kernel/index.ts";
import { sessionTask } from "../chat/session-job.ts";
import { compressSessions } from "./compress.ts";

export const handlers = {
  async compress(context, space, request) {
    const { turns, added, failures } = await compressSessions(context, space, request);
    return { turns, added, failures };
  },
} satisfies Partial<Handlers>;

export function compressionTask(context: Context): Task {
  return sessionTask(context, "compress", (space, scope) =>
    compressSessions(context, space, { ...scope, keep: 10, wholeBlocks: true }),
  );
}
