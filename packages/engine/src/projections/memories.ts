import { evolve, isAudit, label, labelsOf, priorityOf, showsEarly } from "@annalist/core";
import { eventsAt, readPages } from "../log/chain.ts";
import { hashLabel } from "../log/hashes.ts";
import type { MemoryChange, MemoryModel, Storage, StoredContent } from "../ports/index.ts";
import type { Replayed } from "./appended-events.ts";
import { type Projection, purgedBy } from "./catch-up.ts";

/** Projects events into versions and marks. It also carries erasures out, before its checkpoint passes them. */
export function projectMemories({ log, keys }: Storage, space: string, model: MemoryModel): Projection<MemoryChange> {
  /** Destroys every key in use before `revision`, going back only as far as the last time that was done. */
  async function destroyAll(revision: number, from: number): Promise<void> {
    const since = (await model.marks(space, hashLabel(space, label.cleared), from)).at(-1) ?? 1;
    for await (const page of readPages(log, space, since - 1, revision - 1)) {
      await keys.destroy(
        space,
        page.map(({ clear }) => clear.id),
      );
    }
  }

  /** A query or a reason may quote the memory that it led to, so their keys go with that memory's. */
  async function auditsOf(erased: string[], events: Replayed[], from: number): Promise<string[]> {
    const marks = await Promise.all(erased.map((id) => model.marks(space, hashLabel(space, label.usage(id)), from)));
    const earlier = await eventsAt(log, space, [...new Set(marks.flat())]);
    const erasing = new Set(erased);
    const inPage = events.filter((event) => isAudit(event) && event.ids.some((id) => erasing.has(id)));
    return [...earlier.map(({ clear }) => clear.id), ...inPage.map(({ id }) => id)];
  }

  return async (events, from) => {
    const erased = events.flatMap((event) => (event.type === "erased" ? event.ids : []));
    if (erased.length > 0) await keys.destroy(space, [...erased, ...(await auditsOf(erased, events, from))]);
    const cleared = events.findLast(({ type }) => type === "cleared");
    if (cleared) await destroyAll(cleared.revision, from);

    const ids = events
      .flatMap((event) => ("standings" in event ? event.standings : []))
      .filter(({ version }) => version > 1)
      .map(({ id }) => id);
    const rows = ids.length === 0 ? [] : await model.find(space, { revision: from, ids: [...new Set(ids)] });
    const current = new Map(rows.map((row) => [row.standing.id, row]));

    const changes: MemoryChange[] = [];
    for (const event of events) {
      const { revision } = event;
      for (const name of marksOf(event)) changes.push({ type: "mark", label: hashLabel(space, name), revision });
      const purged = purgedBy(event);
      if (purged) {
        changes.push({ type: "purge", ids: purged, revision });
        for (const id of purged === "all" ? current.keys() : purged) current.delete(id);
      }
      for (const row of evolve((id) => current.get(id), { data: event, content: file(event) }, event)) {
        current.set(row.standing.id, row);
        changes.push({ type: "version", row });
      }
      for (const { id } of "standings" in event ? event.standings : []) {
        if (!current.has(id)) changes.push({ type: "gap", id, revision });
      }
    }
    return changes;
  };
}

function file(event: Replayed): StoredContent | undefined {
  const content = event.payload?.content;
  if (!content || (event.type !== "remembered" && event.type !== "revised")) return undefined;
  return {
    sealed: event.sealed,
    slot: content.key === undefined ? undefined : hashLabel(event.space, label.key(content.key)),
    labels: [...new Set(labelsOf(content, event, event.standings[0].expiresAt))].map((name) =>
      hashLabel(event.space, name),
    ),
    early: showsEarly(content),
    priority: priorityOf(content),
  };
}

function marksOf(event: Replayed): string[] {
  return [
    ...(event.idempotency ? [label.idempotency(event.idempotency)] : []),
    ...(event.type === "erased" ? event.ids.map(label.erased) : []),
    ...(event.type === "cleared" ? [label.cleared] : []),
    ...(isAudit(event) ? event.ids.map(label.usage) : []),
    ...(event.type === "recalled" ? [label.trace(event.id)] : []),
    ...(event.type === "used" && event.trace !== undefined ? [label.trace(event.trace)] : []),
  ];
}
