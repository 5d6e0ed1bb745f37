import {
  entityOf,
  type Links,
  label,
  millis,
  type Output,
  present,
  spellingOf,
  spellingsIn,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { RowQuery } from "../ports/index.ts";
import { AnswerSize } from "./answer-size.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf, type View, viewOf } from "./snapshot.ts";

/** Recall takes the newest relations of the named entities, and then some of each of theirs, so that no hub crowds the rest out. */
const NEAR_EDGES = 40;
const EDGES_PER_HOP = 25;

async function edgesAt(
  context: ReadContext,
  space: string,
  spellings: string[],
  query: RowQuery,
  size?: AnswerSize,
): Promise<Version[]> {
  if (spellings.length === 0) return [];
  const labels = spellings.map((spelling) => hashLabel(space, label.entity(spelling)));
  const edges: Version[] = [];
  for await (const edge of eachVersion(context, space, await context.memories.find(space, { ...query, labels }))) {
    size?.add(edge.content, "ask for fewer relations");
    edges.push(edge);
  }
  return edges;
}

function endsOf({ content: { relation } }: Version): string[] {
  return relation ? [relation.subject, relation.object] : [];
}

/** Walks the relations that hold at a moment, breadth first and in both directions. */
export const related: Handler<"related"> = async (context, space, { entity, depth, limit, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const view = viewOf(snapshot, validAt);
  const reached = new Map([[entityOf(entity), { name: entity, depth: 0 }]]);
  const edges = new Map<string, Version>();
  const size = new AnswerSize();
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
      page = await edgesAt(
        context,
        space,
        spellings,
        { ...view, after: page?.at(-1)?.created, limit: limit + 1 },
        size,
      );
      // A spelling is looser than a name, so some of the page may be about another entity.
      const touching = page.filter((edge) => endsOf(edge).some((end) => frontier.has(entityOf(end))));
      for (const edge of touching.filter(({ standing }) => !edges.has(standing.id))) {
        if (edges.size === limit) return result(true);
        edges.set(edge.standing.id, edge);
        for (const name of endsOf(edge))
          if (!reached.has(entityOf(name))) reached.set(entityOf(name), { name, depth: step });
      }
    }
  }
  return result(false);
};

/** The relations of the entities that a query names, and those one hop further. */
export async function linkedTo(
  context: ReadContext,
  space: string,
  { revision, moment }: View,
  query: string,
): Promise<Links> {
  const newest = (spellings: string[], limit: number): Promise<Version[]> =>
    edgesAt(context, space, spellings, { revision, moment, order: "newest", limit });
  const named = spellingsIn(query);
  const near = await newest(named, NEAR_EDGES);
  const linked: Links = new Map(near.map(({ standing }) => [standing.id, []]));
  const hops = near.flatMap(endsOf).filter((end) => !named.includes(spellingOf(end)));
  for (const entity of new Set(hops.map(entityOf))) {
    const touches = (edge: Version): boolean => endsOf(edge).map(entityOf).includes(entity);
    const far = (await newest([spellingOf(entity)], EDGES_PER_HOP)).filter(
      (edge) => touches(edge) && !near.some((it) => it.created === edge.created),
    );
    const ids = far.map(({ standing }) => standing.id);
    for (const id of ids) linked.set(id, [id]);
    for (const { standing } of near.filter(touches)) linked.get(standing.id)?.push(...ids);
  }
  return linked;
}
