import { type ErasurePreview, isWithin, label } from "@annalist/core";
import { type Context, Damage, lastWhere, quoted, type Reader, type Stream } from "../../kernel/index.ts";
import { isFirstPart, maySeeRequest, partsOfTraces, tracesMarked } from "../audit/find-traces.ts";

type Remains = ErasurePreview["remains"];

/** What would go with some memories, or with all of a space's, and what would stay. */
export async function previewOf(context: Context, reader: Reader, erased: string[] | "all"): Promise<ErasurePreview> {
  const ids = erased === "all" ? undefined : erased;
  const memories = await quoted(reader, ids);
  const labels = ids?.flatMap((id) => [label.usage(id), label.trace(id)]) ?? [label.traces];
  const traces = (await tracesMarked(context, reader.space, labels)).filter(({ payload }) => payload?.trace);
  // ff9c6bc kept the query of several spaces in the first of them, with no share in the others.
  const keptElsewhere = traces.filter((event) => !isFirstPart(event) && !event.payload?.trace?.share);
  const remains: Remains = [
    ...(ids ? await reasonsKeptByOthers(context, reader, ids) : []),
    ...keptElsewhere.map(({ id }) => ({ type: "query" as const, ids: [id] })),
  ];
  return { memories, traces: traces.map(({ id }) => id), remains };
}

/** Says where each query that would outlive the erasure of a prefix is kept. `previews` are by space. */
export async function locateQueries(
  context: Context,
  previews: Map<Stream, ErasurePreview>,
  prefix: string,
): Promise<void> {
  const suspects = new Map<ErasurePreview, { reported: string[]; erased: string[] }>();
  for (const [space, preview] of previews) {
    // A part of a trace that is erased already cannot show whether it held a share.
    const erased = (await tracesMarked(context, space, [label.traces])).flatMap((it) => (it.payload ? [] : it.id));
    suspects.set(preview, { reported: preview.remains.flatMap(({ ids }) => ids), erased });
  }
  const ids = [...suspects.values()].flatMap(({ reported, erased }) => [...reported, ...erased]);
  const parts = await partsOfTraces(context, ids, new Damage());
  for (const [preview, { reported, erased }] of suspects) {
    const keptOutside = async (id: string, ifNotFound: Remains): Promise<Remains> => {
      const first = parts.get(id)?.find(isFirstPart);
      if (!first) return ifNotFound;
      const text = (await maySeeRequest(context, first.payload?.trace)) ? first.payload?.trace?.query : undefined;
      return text === undefined || isWithin(first.space, prefix)
        ? []
        : [{ type: "query", ids: [id], space: first.space, text }];
    };
    preview.remains = [];
    for (const id of reported) preview.remains.push(...(await keptOutside(id, [{ type: "query", ids: [id] }])));
    for (const id of erased) preview.remains.push(...(await keptOutside(id, [])));
  }
}

/** A command's reason is sealed with each memory that it wrote, and may speak of any that it wrote or superseded. */
async function reasonsKeptByOthers({ log }: Context, reader: Reader, ids: string[]): Promise<Remains> {
  const { space } = reader;
  const changes = new Set<number>();
  for (const id of ids) for (const { revision } of await reader.history({ id })) changes.add(revision);
  const events = await reader.events([...changes].sort((a, b) => a - b));
  const commits = new Map(events.flatMap(({ commit, payload }) => (payload?.reason ? [[commit, payload.reason]] : [])));

  const erased = new Set(ids);
  const remains: Remains = [];
  for (const [commit, text] of commits) {
    const before = await lastWhere(log, space, commit, (event) => event.commit < commit);
    const revisions = Array.from({ length: commit - before }, (_, index) => before + index + 1);
    const keepers = (await reader.events(revisions)).filter(({ id, payload }) => payload && !erased.has(id));
    if (keepers.length > 0)
      remains.push({ type: "reason", space: space.name, ids: [...new Set(keepers.map(({ id }) => id))], text });
  }
  return remains;
}
