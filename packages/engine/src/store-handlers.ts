import { AnnalistError, RANKING_VERSION, type StoreOperations } from "@annalist/core";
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
import { Damage, eachSpace, knownSpaces, loggedSpaces } from "./spaces.ts";

const status: StoreHandler<"status"> = async (context, selection, sees) => {
  const { log, memories, search, embedder } = context;
  const damage = new Damage();
  const spaces = await damage.each(await loggedSpaces(context, selection, sees), async (space) => {
    const [ofMemories, ofSearch] = await Promise.all([memories.checkpoint(space), search.checkpoint(space)]);
    const { revision } = await log.head(space);
    return {
      space,
      revision,
      memories: { checkpoint: ofMemories.revision, lag: revision - ofMemories.revision },
      search: { checkpoint: ofSearch.revision, lag: revision - ofSearch.revision },
      embeddings: { lag: embedder ? await search.countUnembedded(space) : 0 },
    };
  });
  return { embedder: embedder?.id ?? "none", ranking: RANKING_VERSION, spaces, ...damage.report };
};

/** What carries out each operation on a whole store. Most go through its spaces one after another, by name. */
export const storeHandlers: { [Name in keyof StoreOperations]: StoreHandler<Name, JobContext> } = {
  recall: (context, { spaces, ...request }) => traced(context, spaces, request, recall),
  context: (context, { spaces, ...request }) => traced(context, spaces, request, packContext),
  status,
  async spaces(context, selection, sees) {
    const damage = new Damage();
    const spaces = await damage.each(await loggedSpaces(context, selection, sees), async (space) => ({
      space,
      revision: (await context.log.head(space)).revision,
    }));
    return { spaces, ...damage.report };
  },
  async catchUp(context, selection, sees) {
    const names = counted(await loggedSpaces(context, selection, sees), "Catching up", context.progress);
    await eachSpace(names, (space) => context.projections.all(space));
    return status(context, selection, sees);
  },
  async rebuild(context, selection, sees) {
    const names = counted(await knownSpaces(context, selection, sees), "Rebuilding", context.progress);
    await eachSpace(names, (space) => context.projections.rebuild(space));
    return status(context, selection, sees);
  },
  async retain(context, { rules = context.retention, ...request }, sees) {
    if (!rules) throw new AnnalistError("invalid", "rules: give some, since the store has none of its own");
    const names = await loggedSpaces(context, request, sees);
    const spaces = await eachSpace(names, (space) => retain(context, space, { ...request, rules }));
    return { dryRun: request.dryRun, spaces: spaces.filter((it) => it.forgotten.length + it.erased.length > 0) };
  },
  verify: verifyStore,
  eraseAll: eraseByPrefix,
  mentions,
  traces,
};
