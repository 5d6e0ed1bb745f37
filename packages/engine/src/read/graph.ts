import {
  entityOf,
  label,
  millis,
  type Output,
  present,
  type Request,
  spellingOf,
  spellingsIn,
  type Version,
} from "@annalist/core";
import { blind } from "../hashes.ts";
import type { RowQuery } from "../ports.ts";
import { openRows } from "../rows.ts";
import { momentOf, type Reader, snapshotOf } from "./snapshot.ts";

/** How many relations recall takes at each of its two steps, the newest first. */
const RECALL_EDGES = 100;

type View = Pick<RowQuery, "revision" | "moment">;

async function edgesAt(reader: Reader, space: string, spellings: string[], query: RowQuery): Promise<Version[]> {
  if (spellings.length === 0) return [];
  const labels = spellings.map((spelling) => blind(space, label.entity(spelling)));
  return openRows(reader.keys, space, await reader.memories.find(space, { ...query, labels }));
}

function endsOf({ content: { relation } }: Version): string[] {
  return relation ? [relation.subject, relation.object] : [];
}

/** Walks the relations that hold at a moment, breadth first and in both directions. */
export async function related(
  reader: Reader,
  space: string,
  { entity, depth, limit, asOf, validAt }: Request<"related">,
): Promise<Output<"related">> {
  const snapshot = await snapshotOf(reader, space, asOf);
  const view = { revision: snapshot.revision, moment: momentOf(snapshot, validAt) };
  const reached = new Map([[entityOf(entity), { name: entity, depth: 0 }]]);
  const edges = new Map<string, Version>();
  const result = (truncated: boolean): Output<"related"> => ({
    entities: [...reached.values()].slice(1),
    memories: [...edges.values()].map((edge) => present(space, edge, millis(snapshot.at))),
    truncated,
    snapshot,
  });

  for (let step = 1; step <= depth; step++) {
    const frontier = new Set([...reached].filter(([, it]) => it.depth === step - 1).map(([name]) => name));
    const spellings = [...frontier].map(spellingOf);
    for (let page: Version[] | undefined; !page || page.length > 0; ) {
      page = await edgesAt(reader, space, spellings, { ...view, after: page?.at(-1)?.created, limit: limit + 1 });
      // A spelling is looser than a name, so some of the page may be about another entity.
      for (const edge of page.filter(
        (it) => !edges.has(it.standing.id) && endsOf(it).some((end) => frontier.has(entityOf(end))),
      )) {
        if (edges.size === limit) return result(true);
        edges.set(edge.standing.id, edge);
        for (const name of endsOf(edge))
          if (!reached.has(entityOf(name))) reached.set(entityOf(name), { name, depth: step });
      }
    }
  }
  return result(false);
}

/** The ids of the relations of the entities that a query names, and of those one hop further. */
export async function linkedTo(
  reader: Reader,
  space: string,
  { revision, moment }: View,
  query: string,
): Promise<string[]> {
  const newest = { revision, moment, order: "newest", limit: RECALL_EDGES } as const;
  const named = spellingsIn(query);
  const near = await edgesAt(reader, space, named, newest);
  const hops = near.flatMap(endsOf).filter((end) => !named.includes(spellingOf(end)));
  const entities = new Set(hops.map(entityOf));
  const far = await edgesAt(reader, space, [...new Set(hops.map(spellingOf))], newest);
  return [...near, ...far.filter((edge) => endsOf(edge).some((end) => entities.has(entityOf(end))))].map(
    ({ standing }) => standing.id,
  );
}
