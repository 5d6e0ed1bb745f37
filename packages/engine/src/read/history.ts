import { type Change, compact, label, type MemoryEvent, millis, present, type Version } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { eventsAt } from "../log/read.ts";
import { openRows } from "./rows.ts";
import { type Handler, snapshotOf } from "./snapshot.ts";

/** One change for each event. Of an erased memory only the erasure is left, and only under its id. */
export const history: Handler<"history"> = async (context, space, { id, key, asOf }) => {
  const { memories, keys } = context;
  const snapshot = await snapshotOf(context, space, asOf);
  const subject = id === undefined ? { slot: hashLabel(space, label.key(key as string)) } : { id };
  const versions = await openRows(keys, space, await memories.versions(space, subject, snapshot.revision));

  // Where one event both starts a key's holder and ends the last, the new memory tells the story.
  const byRevision = new Map<number, Version>();
  for (const version of versions) {
    if (version.created === version.revision || !byRevision.has(version.revision)) {
      byRevision.set(version.revision, version);
    }
  }
  const erasures = id ? await memories.marks(space, hashLabel(space, label.erased(id)), snapshot.revision) : [];
  const events = await eventsAt(context, space, [...byRevision.keys(), ...erasures]);
  return { changes: events.map((event) => changeOf(event, byRevision.get(event.revision))), snapshot };
};

function changeOf(event: MemoryEvent, version: Version | undefined): Change {
  const { revision, recordedAt, actor, space } = event;
  const change = (type: Change["type"], more?: Pick<Change, "memory" | "supersedes">): Change =>
    compact({ revision, recordedAt, type, actor, reason: event.payload?.reason, ...more });
  const memory = version && present(space, version, millis(recordedAt));
  switch (event.type) {
    case "remembered": {
      if (memory?.id !== event.id) return change("superseded", { memory });
      const supersedes = event.standings.length > 1 ? event.standings.slice(1).map(({ id }) => id) : undefined;
      return change(event.type, { supersedes, memory });
    }
    case "revised":
      // Correcting a turn forgets the summaries that quote it.
      return change(memory?.id === event.id ? "revised" : "forgotten", { memory });
    case "forgotten":
    case "reinstated":
    case "lost":
      return change(event.type, { memory });
    default:
      // Of these, only an erasure is ever in a history.
      event.type satisfies "erased" | "cleared" | "confirmed" | "recalled" | "used";
      return change("erased");
  }
}
