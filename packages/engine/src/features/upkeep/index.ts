// Retention rules, finding what to merge, and rollback.

import { AnnalistError } from "@annalist/core";
import { eachSpace, type Handlers, loggedSpaces, type StoreHandlers } from "../../kernel/index.ts";
import type { Indexed } from "../search/indexer.ts";
import { consolidate } from "./consolidate.ts";
import type { Watched } from "./last-returned.ts";
import { retain } from "./retain.ts";
import { rollback } from "./rollback.ts";

export const handlers = { consolidate, rollback } satisfies Partial<Handlers<Indexed>>;

export const storeHandlers = {
  async retain(context, { rules = context.retention, ...request }) {
    const help = "pass some, or set ANNALIST_RETENTION";
    if (!rules) throw new AnnalistError("invalid", `rules: none were given, and the store has none; ${help}`);
    const names = await loggedSpaces(context, request);
    const reports = await eachSpace(names, (space) => retain(context, space, { ...request, rules }));
    return { dryRun: request.dryRun, spaces: reports.filter((it) => it.forgotten.length + it.erased.length > 0) };
  },
} satisfies Partial<StoreHandlers<Watched>>;
