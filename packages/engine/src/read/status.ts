import { compact, RANKING_VERSION, type Status, type StoreRequest } from "@annalist/core";
import { z } from "zod";
import { checkStillLogged } from "../projections/projection.ts";
import { Damage, loggedSpaces, type SpaceFilter } from "../spaces.ts";
import { paging } from "./cursor.ts";
import type { ReadContext, StoreHandler } from "./snapshot.ts";

export const spaces: StoreHandler<"spaces"> = (context, request, sees) => {
  const { suffix, contains = "" } = request;
  const wanted: SpaceFilter = (space) =>
    sees(space) && `:${space}`.endsWith(`:${suffix ?? space}`) && space.toLowerCase().includes(contains.toLowerCase());
  return pageOfSpaces(context, request, wanted, async (space) => ({
    space,
    revision: (await context.log.head(space)).revision,
  }));
};

export const status: StoreHandler<"status"> = async (context, request, sees) => ({
  embedder: context.embedder?.id ?? "none",
  ranking: RANKING_VERSION,
  ...(await pageOfSpaces(context, request, sees, (space) => statusOf(context, space))),
});

export async function statusOf(context: ReadContext, space: string): Promise<Status["spaces"][number]> {
  const { log, memories, search, embedder } = context;
  const [ofMemories, ofSearch] = await Promise.all([memories.checkpoint(space), search.checkpoint(space)]);
  const head = await log.head(space);
  checkStillLogged(space, ofMemories, head);
  const { revision } = head;
  return {
    space,
    revision,
    memories: { checkpoint: ofMemories.revision, lag: revision - ofMemories.revision },
    search: { checkpoint: ofSearch.revision, lag: revision - ofSearch.revision },
    embeddings: { lag: embedder ? await search.countUnembedded(space) : 0 },
  };
}

async function pageOfSpaces<T>(
  context: ReadContext,
  { limit = Infinity, cursor, ...selection }: StoreRequest<"spaces">,
  sees: SpaceFilter,
  describe: (space: string) => Promise<T>,
): Promise<{ spaces: T[] } & Pick<Status, "cursor" | "damaged">> {
  const { from: after, cursorAt } = paging(z.string(), cursor, { spaces: selection });
  const names = await loggedSpaces(context, selection, sees, { after, limit: limit + 1 });
  const next = names.length > limit ? cursorAt(names[limit - 1] as string) : undefined;
  const damage = new Damage();
  return compact({ spaces: await damage.each(names.slice(0, limit), describe), cursor: next, ...damage.report });
}
