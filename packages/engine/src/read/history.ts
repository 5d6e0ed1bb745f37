import {
  type Change,
  compact,
  label,
  type Memory,
  type MemoryEvent,
  millis,
  type Output,
  present,
  type Request,
  splitRuns,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { eachEventAt, eventsAt } from "../log/read.ts";
import type { Row } from "../ports/index.ts";
import { AnswerSize, ASK_FOR_PAGES, answerTooLarge } from "./answer-size.ts";
import { paging, placeInSpace } from "./cursor.ts";
import { memoriesById } from "./memories.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf } from "./snapshot.ts";

/** How many versions are read at a time. */
const PAGE = 50;

/** One change for each event. Of an erased memory only the erasure is left, and only under its id. */
export const history: Handler<"history"> = async (context, space, request) => {
  const { id, key, asOf, order, limit = Infinity, cursor, before } = request;
  const { from, cursorAt } = paging(placeInSpace, cursor, { history: space, id, key, order });
  const snapshot = await snapshotOf(context, space, from?.snapshot ?? asOf);

  const changes: Change[] = [];
  const size = new AnswerSize();
  const pageUpTo = (last?: { revision: number }): Output<"history"> => ({
    changes,
    cursor: cursorAt({ snapshot, after: last?.revision }),
    snapshot,
  });
  for await (const rows of tellingRows(context, space, snapshot.revision, request, from?.after)) {
    const room = limit - changes.length;
    for await (const found of changesOf(context, space, rows.slice(0, room))) {
      const change = before ? compact({ ...found, before: await versionBefore(context, space, found) }) : found;
      if (size.fits(change)) changes.push(change);
      else if (limit === Infinity) throw answerTooLarge(ASK_FOR_PAGES);
      else return pageUpTo(changes.at(-1));
    }
    if (rows.length > room) return pageUpTo(rows[room - 1] ?? changes.at(-1));
  }
  if (id === undefined || changes.length > 0) return { changes, snapshot };
  const erasures = await context.memories.marks(space, hashLabel(space, label.erased(id)), snapshot.revision);
  return { changes: (await eventsAt(context, space, erasures)).map((event) => changeOf(event, undefined)), snapshot };
};

/** Pages of one version for each event. Where an event both starts a key's holder and ends the last, it is the new one. */
async function* tellingRows(
  { memories }: ReadContext,
  space: string,
  revision: number,
  { id, key, order }: Request<"history">,
  after: number | undefined,
): AsyncGenerator<Row[]> {
  const subject = id === undefined ? { slot: hashLabel(space, label.key(key as string)) } : { id };
  for (let limit = PAGE; ; ) {
    const rows = await memories.versions(space, subject, revision, { order, after, limit });
    const events = splitRuns(rows, (row, previous) => row.revision === previous.revision);
    // A full page may have cut its last event short.
    if (rows.length === limit) events.pop();
    yield events.map((some) => {
      const byAge = some.sort((a, b) => a.created - b.created);
      return byAge.find(({ created, revision }) => created === revision) ?? byAge[0];
    });
    if (rows.length < limit) return;
    if (events.length === 0) limit *= 2;
    after = events.at(-1)?.[0].revision ?? after;
  }
}

async function* changesOf(context: ReadContext, space: string, rows: Row[]): AsyncGenerator<Change> {
  const revisions = rows.map(({ revision }) => revision);
  const events = eachEventAt(context, space, revisions);
  for await (const version of eachVersion(context, space, rows)) {
    // A version that was erased meanwhile is left out, and so is its event.
    let { value: event } = await events.next();
    while (event.revision !== version.revision) ({ value: event } = await events.next());
    yield changeOf(event, version);
  }
}

/** It is shown as at the change, so that only what the change did tells the two apart. */
async function versionBefore(
  context: ReadContext,
  space: string,
  { memory, revision, recordedAt }: Change,
): Promise<Memory | undefined> {
  if (!memory || memory.version === 1) return undefined;
  const found = await memoriesById(context, space, { revision: revision - 1, at: recordedAt }, { ids: [memory.id] });
  return found.get(memory.id);
}

export function changeOf(event: MemoryEvent, version: Version | undefined): Change {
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
      return change(memory?.id === event.id || memory?.source?.resumes ? "revised" : "forgotten", { memory });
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
