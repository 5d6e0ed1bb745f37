import { embeddedTextOf } from "@annalist/core";
import type { Embedder } from "annalist";
import { peer, type Search } from "../speed/rig.ts";
import type { Conversation } from "./conversation.ts";
import type { System } from "./measures.ts";

/** Mem0 OSS with the same embedder, a store for each conversation and a memory for each turn. */
export async function mem0(conversations: Conversation[], embedder: Embedder): Promise<System> {
  const searches: Search[] = [];
  for (const { turns } of conversations) {
    const store = await peer("mem0", embedder);
    await store.add(turns.map(embeddedTextOf));
    searches.push((await store.searches()).Mem0 as Search);
  }
  return async (conversation, question) => {
    const found = (await searches[conversation]?.(question)) as { metadata: { position: number } }[];
    return { hits: found.flatMap(({ metadata }) => conversations[conversation]?.turns[metadata.position]?.id ?? []) };
  };
}
