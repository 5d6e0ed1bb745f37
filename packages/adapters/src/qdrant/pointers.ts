import { type Pointer, type Pointers, START } from "../remote/generations.ts";
import { uuidOf } from "../remote/server.ts";
import type { Collection, Operation } from "./collection.ts";
import { type Condition, is, within } from "./filters.ts";

/** Each space's pointer is a point with no vector, moved by a conditional update. */
export function pointersIn(collection: Collection): Pointers {
  const get: Pointers["get"] = async (space) =>
    (await collection.retrieve<{ pointer: Pointer }>([uuidOf(space)], ["pointer"]))[0]?.pointer;

  return {
    get,

    async move(space, from, to) {
      const unmoved = from && [is("pointer.generation", from.generation), is("pointer.revision", from.revision)];
      await collection.update([put(space, to, from ? "update_only" : "insert_only", unmoved)]);
      // The server does not say whether the condition held. If another process got as far, that serves as well.
      const now = await get(space);
      return now?.generation === to.generation && now.revision >= to.revision;
    },

    // The indexes of other embedders go too, and start again at this generation if they are ever used.
    sweep: (space, generation) =>
      collection.updateAll([
        put(space, { ...START, generation }, "upsert", [within("pointer.generation", { lt: generation })]),
        { delete: { filter: { must: [is("space", space), within("generation", { lt: generation })] } } },
      ]),
  };
}

function put(
  space: string,
  pointer: Pointer,
  update_mode: "upsert" | "insert_only" | "update_only",
  must?: Condition[],
): Operation {
  const points = [{ id: uuidOf(space), vector: {}, payload: { pointer } }];
  return { upsert: { points, update_mode, update_filter: must && { must } } };
}
