import { isWithin, type Status, type StoreOutput, type StoreRequest } from "@annalist/core";
import type { Reader } from "./read/snapshot.ts";
import { verify } from "./read/verify.ts";

type Name = "spaces" | "status" | "catchUp" | "rebuild" | "verify";
type Selection = StoreRequest<Name>;

/** The operations that go through a store's spaces, one after another and by name. */
export function upkeep(reader: Reader): { [N in Name]: (selection: Selection) => Promise<StoreOutput<N>> } {
  const { log, memories, projectors, embedder } = reader;
  const logged = async (selection: Selection): Promise<string[]> => select(await log.spaces(), selection);
  /** Also the spaces that were projected once and that the log has lost since. */
  const known = async (selection: Selection): Promise<string[]> =>
    select([...(await log.spaces()), ...(await memories.spaces())], selection);
  const status = async (selection: Selection): Promise<Status> => ({
    embedder: embedder?.id ?? "none",
    spaces: await each(await logged(selection), (space) => projectors.status(space)),
  });

  return {
    status,
    async spaces(selection) {
      return {
        spaces: await each(await logged(selection), async (space) => ({
          space,
          revision: (await log.head(space)).revision,
        })),
      };
    },
    async catchUp(selection) {
      await each(await logged(selection), (space) => projectors.all(space));
      return status(selection);
    },
    async rebuild(selection) {
      await each(await known(selection), (space) => projectors.rebuild(space));
      return status(selection);
    },
    async verify(selection) {
      const spaces = await each(await known(selection), (space) => verify(reader, space, {}));
      return { ok: spaces.every(({ ok }) => ok), spaces };
    },
  };
}

function select(spaces: string[], { prefix, space: only }: Selection): string[] {
  return [...new Set(spaces)].filter((space) => (only ?? space) === space && isWithin(space, prefix ?? space)).sort();
}

async function each<T>(spaces: string[], work: (space: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const space of spaces) results.push(await work(space));
  return results;
}
