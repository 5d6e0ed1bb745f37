import { entryOf, type MemoryEvent, spanOf } from "@annalist/core";
import type { SearchChange } from "../ports/index.ts";
import { purgedBy } from "./catch-up.ts";

/** Projects events into the keyword side of the search index. Embeddings follow apart, so no model can hold it up. */
export function projectSearch(events: MemoryEvent[]): SearchChange[] {
  return events.flatMap((event): SearchChange | [] => {
    const { revision, id } = event;
    if (event.type === "used") return { revision, id, used: event.ids };
    const purge = purgedBy(event);
    if (!("standings" in event)) return purge ? { revision, id, purge } : [];
    const content = event.payload?.content;
    const entry = content && (entryOf(content, "session" in event ? event : {}) ?? null);
    const spans = event.standings.map((standing) => ({ id: standing.id, ...spanOf(standing) }));
    return { revision, id, entry, spans, purge };
  });
}
