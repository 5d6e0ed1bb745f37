import { AnnalistError, type Grant, type StoreOperations } from "@annalist/core";
import { counted } from "./async/progress.ts";
import { eraseByPrefix } from "./audit/erase.ts";
import { mentions } from "./audit/mentions.ts";
import { traced } from "./audit/record-trace.ts";
import { traces } from "./audit/traces.ts";
import { verifyStore } from "./audit/verify.ts";
import { retain } from "./jobs/retain.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { packContext } from "./read/context.ts";
import { recall } from "./read/recall.ts";
import type { StoreHandler } from "./read/snapshot.ts";
import { spaces, status } from "./read/status.ts";
import { eachSpace, knownSpaces, loggedSpaces } from "./spaces.ts";
import type { Tokens } from "./tokens.ts";

interface StoreContext extends JobContext {
  tokens: Tokens;
  /** Absent for the store's owner. */
  caller?: Grant;
}

/** What carries out each operation on a whole store. Most go through its spaces one after another, by name. */
export const storeHandlers: { [Name in keyof StoreOperations]: StoreHandler<Name, StoreContext> } = {
  recall: (context, { spaces, ...request }) => traced(context, spaces, request, recall),
  context: (context, { spaces, ...request }) => traced(context, spaces, request, packContext),
  status,
  spaces,
  async catchUp(context, selection, sees) {
    const names = counted(await loggedSpaces(context, selection, sees), "Catching up", context.progress);
    await eachSpace(names, (space) => context.projections.all(space, { retry: true }));
    return status(context, selection, sees);
  },
  async rebuild(context, selection, sees) {
    // The log may have been restored from a backup.
    await context.bookmarks.clear("");
    const names = counted(await knownSpaces(context, selection, sees), "Rebuilding", context.progress);
    await eachSpace(names, async (space) => {
      await context.bookmarks.clear(space);
      await context.projections.rebuild(space);
    });
    return status(context, selection, sees);
  },
  async retain(context, { rules = context.retention, ...request }, sees) {
    if (!rules)
      throw new AnnalistError(
        "invalid",
        "rules: none were given, and the store has none; pass some, or set ANNALIST_RETENTION",
      );
    const names = await loggedSpaces(context, request, sees);
    const reports = await eachSpace(names, (space) => retain(context, space, { ...request, rules }));
    return { dryRun: request.dryRun, spaces: reports.filter((it) => it.forgotten.length + it.erased.length > 0) };
  },
  verify: verifyStore,
  eraseAll: eraseByPrefix,
  mentions,
  traces,
  createToken: ({ tokens, caller }, request) => tokens.create(request, caller),
  listTokens: async ({ tokens, caller }) => ({ tokens: await tokens.list(caller) }),
  revokeToken: ({ tokens, caller }, { name }) => tokens.revoke(name, caller),
};
