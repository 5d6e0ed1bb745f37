import { type EventData, effectsOf, evolve, label, labelsOf, priorityOf, purgedBy, showsEarly } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { OpenedEvent } from "../log/read.ts";
import type { MemoryChange, MemoryModel, StoredContent } from "../ports/index.ts";
import { destroyKeys, destroyRestoredKeys } from "./erasure.ts";
import type { Projection } from "./projection.ts";

/** Projects events into versions and marks. It also carries erasures out, before its checkpoint passes them. */
export const memoriesProjection: Projection<MemoryChange, MemoryModel> = {
  name: "memories",
  version: 2,
  prepare: destroyRestoredKeys,

  async project(events, target, from) {
    await destroyKeys(events, target, from);
    const { space, model } = target;
    const standings = events.flatMap((event) => effectsOf(event).standings ?? []);
    const ids = [...new Set(standings.filter(({ version }) => version > 1).map(({ id }) => id))];
    const rows = ids.length === 0 ? [] : await model.find(space, { revision: from, ids });
    const current = new Map(rows.map((row) => [row.standing.id, row]));

    const changes: MemoryChange[] = [];
    for (const event of events) {
      const { revision, idempotency } = event;
      for (const name of [...(idempotency ? [label.idempotency(idempotency)] : []), ...marksOf(event)]) {
        changes.push({ type: "mark", label: hashLabel(space, name), revision });
      }
      const purged = purgedBy(event);
      if (purged) {
        changes.push({ type: "purge", ids: purged, revision });
        for (const id of purged === "all" ? current.keys() : purged) current.delete(id);
      }
      for (const row of evolve((id) => current.get(id), { data: event, content: storedContentOf(event) }, event)) {
        current.set(row.standing.id, row);
        changes.push({ type: "version", row });
      }
      for (const { id } of effectsOf(event).standings ?? []) {
        if (!current.has(id)) changes.push({ type: "gap", id, revision });
      }
    }
    return changes;
  },
};

function storedContentOf(event: OpenedEvent): StoredContent | undefined {
  const { space, sealed, payload } = event;
  const { origin, standings } = effectsOf(event);
  if (!origin || !payload?.content) return undefined;
  const { content } = payload;
  return {
    sealed,
    slot: content.key === undefined ? undefined : hashLabel(space, label.key(content.key)),
    labels: [...new Set(labelsOf(content, origin, standings?.[0]?.expiresAt))].map((name) => hashLabel(space, name)),
    early: showsEarly(content),
    priority: priorityOf(content),
  };
}

function marksOf(data: EventData): string[] {
  switch (data.type) {
    case "erased":
    case "lost":
      return data.ids.length > 0 ? [...data.ids.map(label.erased), label.erasure] : [];
    case "cleared":
      return [label.cleared, label.erasure];
    case "recalled":
      return [...data.ids.map(label.usage), label.trace(data.id), label.traces];
    case "used":
      return [...data.ids.map(label.usage), ...(data.trace === undefined ? [] : [label.trace(data.trace)])];
    default:
      data.type satisfies "remembered" | "revised" | "forgotten" | "reinstated" | "confirmed";
      return [];
  }
}
