import { type Pointer, type Pointers, START } from "../remote/generations.ts";
import { uuidOf } from "../remote/server.ts";
import type { Collection, Operation } from "./collection.ts";
import { is, within } from "./filters.ts";

export function pointerId(space: string): string {
  return uuidOf(space);
}

/** Each space's pointer is a point with no vector. It only rises, so replicas agree in whatever order updates reach them. */
export function pointersIn(collection: Collection): Pointers {
  const get: Pointers["get"] = async (space) =>
    (await collection.retrieve<{ pointer: Pointer }>([pointerId(space)]))[0]?.pointer;

  return {
    get,

    async move(space, _from, to) {
      await collection.update([raise(space, to)]);
      // The server does not say whether the condition held. If another process got as far, that serves as well.
      const now = await get(space);
      return now?.generation === to.generation && now.revision >= to.revision;
    },

    // The indexes of other embedders go too, and start again at this generation if they are ever used.
    sweep: (space, generation) =>
      collection.updateAll(() => [
        raise(space, { ...START, generation }),
        { delete: { filter: { must: [is("space", space), within("generation", { lt: generation })] } } },
      ]),
  };
}

function raise(space: string, pointer: Pointer): Operation {
  const { generation, revision } = pointer;
  const should = [
    within("pointer.generation", { lt: generation }),
    { must: [is("pointer.generation", generation), within("pointer.revision", { lt: revision })] },
  ];
  const points = [{ id: pointerId(space), vector: {}, payload: { pointer } }];
  return { upsert: { points, update_mode: "upsert", update_filter: { should } } };
}
