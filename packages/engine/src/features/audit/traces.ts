import {
  AnnalistError,
  type ClearEvent,
  compact,
  eventMatcher,
  label,
  type Output,
  parse,
  quote,
  revisionIn,
  type Snapshot,
  type StoreOutput,
  snapshot as snapshotSchema,
  type Trace,
} from "@annalist/core";
import {
  type Context,
  Damage,
  type Handler,
  type Placed,
  type Reader,
  read,
  readPage,
  type StoreHandler,
  type Stream,
} from "../../kernel/index.ts";
import {
  isFirstPart,
  maySeeRequest,
  partsOfTraces,
  type Recalled,
  renamed,
  requestOf,
  spacesOf,
} from "./find-traces.ts";
import { quotedQuery } from "./quoted-query.ts";
import type { TracedRequest } from "./split-request.ts";

const MARKS_AT_ONCE = 200;

/** What a traced read was asked and what it returned from this space, with the memories as they were then. */
export const trace: Handler<"trace"> = async (context, space, { id, asOf }) => {
  const reader = await read(context, space, { asOf });
  const [event, ...uses] = await reader.events(await reader.marks(label.trace(id)));
  if (event?.type !== "recalled") throw new AnnalistError("not_found", `id: this space has no trace ${quote(id)}`);
  const recorded = event.payload?.trace;
  const { point, scores, ...asked } = recorded ? await askedIn(context, space, event, recorded) : leftOf(space, event);
  const memories = await reader.at(point).memories({ ids: event.ids });
  const used = new Set(uses.flatMap((use) => (use.type === "used" ? use.ids : [])));
  const hits = event.ids.flatMap((id, index) => {
    const memory = memories.get(id);
    return memory && id !== Object(asked.options).turn
      ? compact({ memory, score: scores?.[index], used: used.has(id) })
      : [];
  });
  if (!recorded && hits.length === 0) throw wasErased(id);
  return compact({ id, revision: event.revision, recordedAt: event.recordedAt, actor: event.actor, ...asked, hits });
};

type Asked = Omit<Output<"trace">, "id" | "revision" | "recordedAt" | "hits"> & { point: Snapshot; scores?: number[] };

async function askedIn(context: Context, space: Stream, event: Recalled, recorded: Trace): Promise<Asked> {
  const { sealedRequest, share, query, ...rest } = recorded;
  const names = new Map((await spacesOf(context, recorded)).map(({ id, name }) => [id, name]));
  const point = parse(snapshotSchema, renamed(Object(recorded.options.asOf), names), "asOf");
  const spaces = recorded.spaces.map((it) => names.get(it) ?? it);
  const named = { ...recorded, options: { ...recorded.options, asOf: point } };
  if (await maySeeRequest(context, recorded))
    return { ...rest, point, spaces, ...(await requestIn(context, event, named)) };
  const asOf = { revision: revisionIn(point, space.name), at: point.at };
  return { ...rest, point, spaces: [space.name], options: { asOf } };
}

/** The request, with the words that it quotes. Without those it is as good as erased, and must not pass for one with no query. */
async function requestIn(context: Context, event: Recalled, recorded: Trace): Promise<TracedRequest> {
  const request = await requestOf(context, event.id, recorded);
  // `quoting` is about the trace, and no part of a repeat of its read.
  const { quoting, ...options } = request.options;
  if (!quoting) return request;
  const query = await quotedQuery(context, event);
  return query === undefined ? { options: { asOf: options.asOf } } : { query, options };
}

/** What the clear part of its event still tells of a trace that was erased. Earlier releases kept nothing there. */
function leftOf(space: Stream, { id, answer }: Recalled): Asked {
  if (!answer) throw wasErased(id);
  const { scores, turn, ...point } = answer;
  const operation = scores ? "recall" : "context";
  return {
    operation,
    spaces: [space.name],
    options: compact({ asOf: point, turn }),
    lacked: [],
    erased: true,
    point,
    scores,
  };
}

function wasErased(id: string): AnnalistError {
  const how = "together with a memory that it returned or with its whole space";
  return new AnnalistError("not_found", `id: the trace ${id} was erased, ${how}`);
}

/** The entries that `load` gives for the events that are marked with a label. */
async function* marked<Entry extends { revision: number }>(
  reader: Reader,
  name: string,
  { order, after }: { order: "oldest" | "newest"; after?: number },
  load: (revisions: number[]) => Promise<Entry[]>,
): AsyncGenerator<Placed<Entry>> {
  for (let marks: number[] | undefined; !marks || marks.length === MARKS_AT_ONCE; after = marks.at(-1)) {
    marks = await reader.marks(name, { order, after, limit: MARKS_AT_ONCE });
    for (const entry of await load(marks)) yield [entry.revision, entry];
  }
}

function occasionOf(event: ClearEvent): Output<"usage">["used"][number] & Pick<ClearEvent, "type"> {
  const { type, revision, recordedAt, actor } = event;
  return compact({ type, revision, recordedAt, actor, trace: event.type === "used" ? event.trace : event.id });
}

/** When a memory was retrieved and when it was used. It reads only the clear part of events, so it outlives erasure. */
export const usage: Handler<"usage"> = async (context, space, request) => {
  const { id, order } = request;
  const { items, ...page } = await readPage(
    context,
    space,
    request,
    { usage: space.name, id, order },
    (reader, after) =>
      marked(reader, label.usage(id), { order, after }, async (marks) =>
        (await reader.clearEvents(marks)).map(occasionOf),
      ),
  );
  const ofType = (wanted: ClearEvent["type"]): Output<"usage">["used"] =>
    items.flatMap(({ type, ...it }) => (type === wanted ? it : []));
  return { retrieved: ofType("recalled"), used: ofType("used"), ...page };
};

export const traces: StoreHandler<"traces"> = async (context, request, [stream]) => {
  const { space, memory, order, limit, cursor, ...filter } = request;
  const name = memory === undefined ? label.traces : label.usage(memory);
  const isWanted = eventMatcher({ ...filter, type: "recalled" });
  const page = await readPage(
    context,
    stream as Stream,
    request,
    { traces: space, memory, order, filter },
    (reader, after) =>
      marked(reader, name, { order, after }, async (marks) =>
        (await reader.events(marks)).filter(isWanted).map(({ id, revision, recordedAt, actor, payload }) => {
          // The query counts towards the page's size, though the one that is shown is the first space's.
          const { requestId, query } = payload?.trace ?? {};
          return { id, revision, recordedAt, actor, requestId, query };
        }),
      ),
  );
  const damage = new Damage();
  const ids = page.items.map(({ id }) => id);
  const parts = await partsOfTraces(context, ids, damage);

  const traces: TracedRead[] = [];
  for (const item of page.items) traces.push(await tracedRead(context, item, parts.get(item.id) ?? []));
  return compact({ traces, cursor: page.cursor, ...damage.report });
};

export const findTrace: StoreHandler<"findTrace"> = async (context, { id }) => {
  const damage = new Damage();
  const parts = (await partsOfTraces(context, [id], damage)).get(id) ?? [];
  const part = parts.find(isFirstPart) ?? parts[0];
  if (!part) throw new AnnalistError("not_found", `id: no space that can be read has a trace ${quote(id)}`);
  const read = await tracedRead(context, { ...part, requestId: part.payload?.trace?.requestId }, parts);
  return { ...read, ...damage.report };
};

type TracedRead = StoreOutput<"traces">["traces"][number];

async function tracedRead(
  context: Context,
  { id, recordedAt, actor, requestId }: Omit<TracedRead, "spaces">,
  parts: Recalled[],
): Promise<TracedRead> {
  const first = parts.find(isFirstPart);
  const recorded = first?.payload?.trace;
  const query = recorded && (await requestIn(context, first, recorded)).query;
  return compact({ id, recordedAt, actor, requestId, spaces: parts.map(({ space }) => space), query });
}
