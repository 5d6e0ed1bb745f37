import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  AnnalistError,
  isWithin,
  RANKING_VERSION,
  type Status,
  type StoreOperations,
  type StoreOutput,
  type StoreRequest,
} from "@annalist/core";
import { counted } from "./async/progress.ts";
import { retryAfterReset } from "./async/reset.ts";
import { retain } from "./jobs/retain.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { stopsSpace } from "./log/chain.ts";
import { packContext } from "./read/context.ts";
import { recall } from "./read/recall.ts";
import type { ReadContext } from "./read/snapshot.ts";
import { traced } from "./read/traced.ts";
import { verify } from "./read/verify.ts";

/** Whether the caller may know of a space. */
export type SpaceFilter = (space: string) => boolean;

type Selection = StoreRequest<"spaces">;
type StoreHandlers = {
  [Name in keyof StoreOperations]: (
    context: JobContext,
    request: StoreRequest<Name>,
    sees: SpaceFilter,
  ) => Promise<StoreOutput<Name>>;
};

/** What carries out each operation on a whole store. Most go through its spaces one after another, by name. */
export const storeHandlers: StoreHandlers = {
  recall: (context, { spaces, ...request }) => traced(context, spaces, request, recall),
  context: (context, { spaces, ...request }) => traced(context, spaces, request, packContext),
  status,
  async spaces(context, selection, sees) {
    const names = await logged(context, selection, sees);
    const spaces = await each(names, async (space) => ({ space, revision: (await context.log.head(space)).revision }));
    return { spaces };
  },
  async catchUp(context, selection, sees) {
    const names = counted(await logged(context, selection, sees), "Catching up", context.progress);
    await each(names, (space) => context.projections.all(space));
    return status(context, selection, sees);
  },
  async rebuild(context, selection, sees) {
    const names = counted(select(await knownSpaces(context), selection, sees), "Rebuilding", context.progress);
    await each(names, (space) => context.projections.rebuild(space));
    return status(context, selection, sees);
  },
  async retain(context, { rules = context.retention, ...request }, sees) {
    if (!rules) throw new AnnalistError("invalid", "rules: give some, since the store has none of its own");
    const names = await logged(context, request, sees);
    const spaces = await each(names, (space) => retain(context, space, { ...request, rules }));
    return { dryRun: request.dryRun, spaces: spaces.filter((it) => it.forgotten.length + it.erased.length > 0) };
  },
  async verify(context, selection, sees) {
    const names = counted(select(await knownSpaces(context), selection, sees), "Verifying spaces", context.progress);
    const spaces = await each(names, (space) => verify(context, space, {}));
    return { ok: spaces.every(({ ok }) => ok), spaces };
  },
};

async function status(context: ReadContext, selection: Selection, sees: SpaceFilter): Promise<Status> {
  const { log, memories, search, embedder } = context;
  const spaces = await each(await logged(context, selection, sees), async (space) => {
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
  return { embedder: embedder?.id ?? "none", ranking: RANKING_VERSION, spaces };
}

/** Also those that were projected once and that the log has lost since, so that the loss is reported. */
export async function knownSpaces({ log, memories }: ReadContext): Promise<string[]> {
  return [...new Set([...(await log.spaces()), ...(await retryAfterReset(() => memories.spaces()))])].sort();
}

async function logged({ log }: ReadContext, selection: Selection, sees: SpaceFilter): Promise<string[]> {
  const { space } = selection;
  if (space === undefined) return select((await log.spaces()).sort(), selection, sees);
  return (await log.head(space)).revision > 0 ? select([space], selection, sees) : [];
}

function select(spaces: string[], { prefix, space: only }: Selection, sees: SpaceFilter): string[] {
  return spaces.filter((space) => sees(space) && (only ?? space) === space && isWithin(space, prefix ?? space));
}

/** A space that is stopped fails the whole only once the others are done. */
async function each<T>(spaces: Iterable<string>, work: (space: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  let failure: Error | undefined;
  for (const space of spaces) {
    await yieldToEventLoop();
    try {
      results.push(await work(space));
    } catch (error) {
      if (!stopsSpace(error)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return results;
}
