import { effectsOf, entryOf, type MemoryEvent, NEVER, spanOf } from "@annalist/core";
import { type Projection, purgesOf, type SearchChange, type SearchIndex, yieldIfDue } from "../../kernel/index.ts";

/** Projects events into the keyword side of the search index. Embeddings follow apart, so no model can hold it up. */
export const searchProjection: Projection<SearchChange, SearchIndex> = {
  name: "search",
  version: 4,
  purgeAll: { id: "", revision: NEVER, purge: "all" },
  async project(events, { ports, space, destroyErasedKeys }, from) {
    if (events.some((event) => effectsOf(event).erased)) await destroyErasedKeys();
    const purgedBy = await purgesOf(events, { ports, space, model: ports.memories }, from);
    const changes: SearchChange[] = [];
    for (const event of events) {
      await yieldIfDue();
      const change = changeOf(event, purgedBy(event));
      if (change) changes.push(change);
    }
    return changes;
  },
};

function changeOf(event: MemoryEvent, purge: SearchChange["purge"]): SearchChange | undefined {
  const { revision, id } = event;
  if (event.type === "used") return { revision, id, used: event.ids };
  const { standings, origin = {} } = effectsOf(event);
  if (!standings) return purge && { revision, id, purge };
  const content = event.payload?.content;
  const entry = content && (entryOf(content, origin) ?? null);
  const spans = standings.map((standing) => ({ id: standing.id, ...spanOf(standing) }));
  return { revision, id, entry, spans, purge };
}
