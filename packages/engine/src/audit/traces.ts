import {
  AnnalistError,
  type ClearEvent,
  compact,
  eventMatcher,
  label,
  type MemoryEvent,
  type Output,
  parse,
  quote,
  revisionIn,
  type StoreOutput,
  snapshot as snapshotSchema,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { clearEventsAt, eventsAt } from "../log/read.ts";
import { paging, placeInSpace } from "../read/cursor.ts";
import { memoriesById } from "../read/memories.ts";
import { type Handler, type StoreHandler, snapshotOf } from "../read/snapshot.ts";
import { Damage } from "../spaces.ts";
import { isFirstPart, maySeeRequest, partsOfTraces, requestOf } from "./find-traces.ts";

const MARKS_AT_ONCE = 200;

/** What a traced read was asked and what it returned from this space, with the memories as they were then. */
export const trace: Handler<"trace"> = async (context, space, { id, asOf }) => {
  const { revision } = await snapshotOf(context, space, asOf);
  const marks = await context.memories.marks(space, hashLabel(space, label.trace(id)), revision);
  const [event, ...uses] = await eventsAt(context, space, marks);
  if (event?.type !== "recalled") throw new AnnalistError("not_found", `id: this space has no trace ${quote(id)}`);
  const recorded = event.payload?.trace;
  if (!recorded) {
    const how = "together with a memory that it returned or with its whole space";
    throw new AnnalistError("not_found", `id: the trace ${id} was erased, ${how}`);
  }

  const { scores, sealedRequest, share, query, ...rest } = recorded;
  const then = parse(snapshotSchema, recorded.options.asOf, "asOf");
  const asked = maySeeRequest(context, recorded)
    ? { ...rest, ...(await requestOf(context, id, recorded)) }
    : { ...rest, spaces: [space], options: { asOf: { revision: revisionIn(then, space), at: then.at } } };
  const memories = await memoriesById(context, space, then, { ids: event.ids });
  const used = new Set(uses.flatMap((use) => (use.type === "used" ? use.ids : [])));
  const hits = event.ids.flatMap((id, index) => {
    const memory = memories.get(id);
    return memory ? compact({ memory, score: scores?.[index], used: used.has(id) }) : [];
  });
  return compact({ id, revision: event.revision, recordedAt: event.recordedAt, actor: event.actor, ...asked, hits });
};

/** When a memory was retrieved and when it was used. It reads only the clear part of events, so it outlives erasure. */
export const usage: Handler<"usage"> = async (context, space, { id, asOf, order, limit, cursor }) => {
  const { from, cursorAt } = paging(placeInSpace, cursor, { usage: space, id, order });
  const snapshot = await snapshotOf(context, space, from?.snapshot ?? asOf);
  const range = { order, after: from?.after, limit: limit && limit + 1 };
  const marks = await context.memories.marks(space, hashLabel(space, label.usage(id)), snapshot.revision, range);
  const events = await clearEventsAt(context.log, space, marks.slice(0, limit));
  const next = events.length < marks.length ? cursorAt({ snapshot, after: events.at(-1)?.revision }) : undefined;
  const entriesOf = (type: ClearEvent["type"]): Output<"usage">["used"] =>
    events
      .filter((event) => event.type === type)
      .map((event) => {
        const { revision, recordedAt, actor } = event;
        return compact({ revision, recordedAt, actor, trace: event.type === "used" ? event.trace : event.id });
      });
  return compact({ retrieved: entriesOf("recalled"), used: entriesOf("used"), cursor: next, snapshot });
};

export const traces: StoreHandler<"traces"> = async (context, request, sees) => {
  const { space, memory, order, limit = Infinity, cursor, ...filter } = request;
  const { from, cursorAt } = paging(placeInSpace, cursor, { traces: space, memory, order, filter });
  const snapshot = await snapshotOf(context, space, from?.snapshot);
  const mark = hashLabel(space, memory === undefined ? label.traces : label.usage(memory));
  const isWanted = eventMatcher({ ...filter, type: "recalled" });

  const found: MemoryEvent[] = [];
  for (let after = from?.after; found.length <= limit; ) {
    const marks = await context.memories.marks(space, mark, snapshot.revision, { order, after, limit: MARKS_AT_ONCE });
    found.push(...(await eventsAt(context, space, marks)).filter(isWanted));
    if (marks.length < MARKS_AT_ONCE) break;
    after = marks.at(-1);
  }
  const own = found.slice(0, limit);
  const next = own.length < found.length ? cursorAt({ snapshot, after: own.at(-1)?.revision }) : undefined;
  const damage = new Damage();
  const parts = await partsOfTraces(
    context,
    own.map(({ id }) => id),
    sees,
    damage,
  );

  const traces: StoreOutput<"traces">["traces"] = [];
  for (const { id, recordedAt, actor, payload } of own) {
    const events = parts.get(id) ?? [];
    const first = events.find(isFirstPart)?.payload?.trace;
    const query = first && (await requestOf(context, id, first)).query;
    const spaces = events.map((part) => part.space);
    traces.push(compact({ id, recordedAt, actor, requestId: payload?.trace?.requestId, spaces, query }));
  }
  return compact({ traces, cursor: next, ...damage.report });
};
