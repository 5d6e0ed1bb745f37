// Which reads returned a memory, who used it, where a name is mentioned, and whether the log is intact.

import type { Step } from "@annalist/core";
import type { Handlers, StoreHandlers } from "../../kernel/index.ts";
import { mentions } from "./mentions.ts";
import { news } from "./news.ts";
import { findTrace, trace, traces, usage } from "./traces.ts";
import { verify, verifyStore } from "./verify.ts";

export const handlers = {
  async markUsed({ submit }, space, { ids, trace, ...options }) {
    const steps: Step[] = ids.length === 0 ? [] : [{ type: "markUsed", ids, trace }];
    return { revision: (await submit(space, { steps, options })).revision };
  },
  trace,
  usage,
  verify,
} satisfies Partial<Handlers>;

export const storeHandlers = {
  findTrace,
  traces,
  mentions,
  news,
  verify: verifyStore,
} satisfies Partial<StoreHandlers>;
