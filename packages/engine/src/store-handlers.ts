import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { AnnalistError, isWithin, type Status, type StoreOutput, type StoreRequest } from "@annalist/core";
import { counted } from "./async/progress.ts";
import { retain } from "./jobs/retain.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { verify } from "./log/verify.ts";

type Name = "spaces" | "status" | "catchUp" | "rebuild" | "verify" | "retain";
type Selection = StoreRequest<"spaces">;
/** Whether the caller may know of a space. */
export type SpaceFilter = (space: string) => boolean;

/** The operations that go through a store's spaces, one after another and by name. */
export function storeHandlers(context: JobContext): {
  [N in Name]: (request: StoreRequest<N>, sees: SpaceFilter) => Promise<StoreOutput<N>>;
} {
  const { log, memories, projections, embedder } = context;
  async function logged(selection: Selection, sees: SpaceFilter): Promise<string[]> {
    const { space } = selection;
    if (space === undefined) return select(await log.spaces(), selection, sees);
    return (await log.head(space)).revision > 0 ? select([space], selection, sees) : [];
  }
  /** Also the spaces that were projected once and that the log has lost since. */
  const known = async (selection: Selection, sees: SpaceFilter): Promise<string[]> =>
    select([...(await log.spaces()), ...(await memories.spaces())], selection, sees);
  const status = async (selection: Selection, sees: SpaceFilter): Promise<Status> => ({
    embedder: embedder?.id ?? "none",
    spaces: await each(await logged(selection, sees), (space) => projections.status(space)),
  });

  return {
    status,
    async spaces(selection, sees) {
      return {
        spaces: await each(await logged(selection, sees), async (space) => ({
          space,
          revision: (await log.head(space)).revision,
        })),
      };
    },
    async catchUp(selection, sees) {
      const spaces = counted(await logged(selection, sees), "Catching up", context.progress);
      await each(spaces, (space) => projections.all(space));
      return status(selection, sees);
    },
    async rebuild(selection, sees) {
      const spaces = counted(await known(selection, sees), "Rebuilding", context.progress);
      await each(spaces, (space) => projections.rebuild(space));
      return status(selection, sees);
    },
    async retain({ rules = context.retention, ...request }, sees) {
      if (!rules) throw new AnnalistError("invalid", "rules: give some, since the store has none of its own");
      const spaces = await each(await logged(request, sees), (space) => retain(context, space, { ...request, rules }));
      return { dryRun: request.dryRun, spaces: spaces.filter((it) => it.forgotten.length + it.erased.length > 0) };
    },
    async verify(selection, sees) {
      const names = counted(await known(selection, sees), "Verifying spaces", context.progress);
      const spaces = await each(names, (space) => verify(context, space, {}));
      return { ok: spaces.every(({ ok }) => ok), spaces };
    },
  };
}

function select(spaces: string[], { prefix, space: only }: Selection, sees: SpaceFilter): string[] {
  return [...new Set(spaces)]
    .filter((space) => sees(space) && (only ?? space) === space && isWithin(space, prefix ?? space))
    .sort();
}

async function each<T>(spaces: Iterable<string>, work: (space: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const space of spaces) {
    await yieldToEventLoop();
    results.push(await work(space));
  }
  return results;
}
