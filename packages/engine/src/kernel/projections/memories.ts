import {
  type EventData,
  effectsOf,
  evolve,
  label,
  labelsOf,
  lastingPartOf,
  NEVER,
  plannedDaysOf,
  priorityOf,
  profileLine,
  showsEarly,
  statusLabelsOf,
} from "@annalist/core";
import { yieldIfDue } from "../async/time-slice.ts";
import type { OpenedEvent } from "../log/read.ts";
import type { Stream } from "../log/stream.ts";
import type { MemoryChange, MemoryModel, Row, StoredContent } from "../ports/index.ts";
import { destroyKeys, destroyRestoredKeys } from "./erasure.ts";
import { purgesOf } from "./lost-keys.ts";
import type { Projection } from "./projection.ts";

/** Content of more bytes than this, such as a checkpoint's, is not worth a second copy. */
const LARGE_BYTES = 8_000;

/** Projects events into versions and marks. It also carries erasures out, before its checkpoint passes them. */
export const memoriesProjection: Projection<MemoryChange, MemoryModel> = {
  name: "memories",
  version: 5,
  purgeAll: { type: "purge", ids: "all", revision: NEVER },
  splitsCommits: true,
  prepare: destroyRestoredKeys,

  async project(events, target, from) {
    await destroyKeys(events, target, from);
    const purgedBy = await purgesOf(events, target, from);
    const { space, model } = target;
    const standings = events.flatMap((event) => effectsOf(event).standings ?? []);
    const ids = [...new Set(standings.filter(({ version }) => version > 1).map(({ id }) => id))];
    const rows = ids.length === 0 ? [] : await model.find(space.id, { revision: from, ids });
    const current = new Map((await withSessions(space, rows)).map((row) => [row.standing.id, row]));

    const changes: MemoryChange[] = [];
    for (const event of events) {
      await yieldIfDue();
      const { revision, idempotency } = event;
      const marks = new Set([...(idempotency ? [label.idempotency(idempotency)] : []), ...marksOf(event)]);
      for (const hash of event.payload?.fingerprints ?? []) marks.add(label.fingerprint(hash));
      const purged = purgedBy(event);
      if (purged) {
        changes.push({ type: "purge", ids: purged, revision });
        for (const id of purged === "all" ? current.keys() : purged) current.delete(id);
      }
      for (const row of evolve(
        (id) => current.get(id),
        { data: event, content: storedContentOf(space, event) },
        event,
      )) {
        current.set(row.standing.id, row);
        changes.push({ type: "version", row: withoutSession(withStatusLabel(space, row)) });
        const isConversation = row.session !== undefined && (row.content.early || row.derivedFrom);
        if (isConversation && event.type !== "remembered") marks.add(label.rework()).add(label.rework(row.session));
      }
      for (const name of marks) changes.push({ type: "mark", label: space.hashLabel(name), revision });
      for (const { id } of effectsOf(event).standings ?? []) {
        if (!current.has(id)) changes.push({ type: "gap", id, revision });
      }
    }
    return changes;
  },
};

function storedContentOf(space: Stream, event: OpenedEvent): StoredContent | undefined {
  const { sealed, payload } = event;
  const { origin, standings } = effectsOf(event);
  if (!origin || !standings?.[0] || !payload?.content) return undefined;
  const { content } = payload;
  const priority = priorityOf(content);
  const said = Object.assign({ session: origin.session, validFrom: standings[0].validFrom }, content);
  const days = plannedDaysOf(said, event.recordedAt);
  const labels = new Set(labelsOf(content, origin, standings[0]).concat(days.map(label.plan)));
  const isLarge = sealed.length > LARGE_BYTES;
  return {
    sealed: isLarge ? new Uint8Array() : sealed,
    written: isLarge ? event.revision : undefined,
    names: origin.session === undefined ? undefined : event.names,
    slot: content.key === undefined ? undefined : space.hashLabel(label.key(content.key)),
    labels: [...labels].map((name) => space.hashLabel(name)),
    early: showsEarly(content),
    priority,
    size: priority === undefined ? undefined : profileLine(content, lastingPartOf(content)).length,
  };
}

function withoutSession(row: Row): Row {
  return row.content.names === undefined ? row : { ...row, session: undefined };
}

/** Rows as they were before the model stored them. */
export async function withSessions(space: Stream, rows: Row[]): Promise<Row[]> {
  if (!space.secret && rows.some(({ content }) => content.names)) await space.learnSecret();
  return rows.map((row) =>
    row.content.names ? { ...row, session: space.openNames(row.content.names)?.session } : row,
  );
}

/** A version inherits its labels from the one before, which may have had another status. */
function withStatusLabel(space: Stream, row: Row): Row {
  const status = statusLabelsOf(row.standing).map((name) => space.hashLabel(name));
  if (status.length === 0 && row.standing.version === 1) return row;
  const stale = [label.status("forgotten"), label.status("superseded")].map((name) => space.hashLabel(name));
  const labels = row.content.labels.filter((hash) => !stale.includes(hash));
  return { ...row, content: { ...row.content, labels: [...new Set([...labels, ...status])] } };
}

function marksOf(data: EventData): string[] {
  switch (data.type) {
    case "remembered":
      return data.session === undefined || data.derivedFrom ? [] : [label.session(data.session)];
    case "erased":
      return data.ids.length > 0 ? [...data.ids.map(label.erased), label.erasure, label.withdrawal] : [];
    case "forgotten":
      return [label.withdrawal];
    case "lost":
      return [...data.ids.map(label.erased), label.erasure, label.loss];
    case "cleared":
      return [label.cleared, label.erasure];
    case "recalled":
      return [...data.ids.map(label.usage), label.trace(data.id), label.traces];
    case "used":
      return [...data.ids.map(label.usage), ...(data.trace === undefined ? [] : [label.trace(data.trace)])];
    default:
      data.type satisfies "revised" | "reinstated" | "confirmed";
      return [];
  }
}
