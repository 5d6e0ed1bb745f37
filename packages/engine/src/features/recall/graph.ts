import { entityOf, type Links, label, type Output, spellingOf, spellingsIn, type Version } from "@annalist/core";
import { AnswerSize, type Handler, type Query, type Reader, read } from "../../kernel/index.ts";

/** Recall takes the newest relations of the named entities, and then some of each of theirs, so that no hub crowds the rest out. */
const NEAR_EDGES = 40;
const EDGES_PER_HOP = 25;

function edgesAt({ moment }: Reader, spellings: string[]): Query {
  return { labels: spellings.map(label.entity), moment };
}

function endsOf({ content: { relation } }: Version): string[] {
  return relation ? [relation.subject, relation.object] : [];
}

/** Walks the relations that hold at a moment, breadth first and in both directions. */
export const related: Handler<"related"> = async (context, space, { entity, depth, limit, ...when }) => {
  const reader = await read(context, space, when);
  const reached = new Map([[entityOf(entity), { name: entity, depth: 0 }]]);
  const edges = new Map<string, Version>();
  const size = new AnswerSize();
  const result = (truncated: boolean): Output<"related"> => ({
    entities: [...reached.values()].slice(1),
    memories: [...edges.values()].map(reader.present),
    truncated,
    snapshot: reader.snapshot,
  });

  for (let step = 1; step <= depth; step++) {
    const frontier = new Set([...reached].filter(([, it]) => it.depth === step - 1).map(([name]) => name));
    for await (const edge of reader.select({ ...edgesAt(reader, [...frontier].map(spellingOf)), limit: limit + 1 })) {
      // A spelling is looser than a name, so an edge may be about another entity.
      if (edges.has(edge.standing.id) || !endsOf(edge).some((end) => frontier.has(entityOf(end)))) continue;
      if (edges.size === limit) return result(true);
      size.add(edge.content, "ask for fewer relations");
      edges.set(edge.standing.id, edge);
      for (const name of endsOf(edge)) {
        if (!reached.has(entityOf(name))) reached.set(entityOf(name), { name, depth: step });
      }
    }
  }
  return result(false);
};

/** The relations of the entities that a query names, and those one hop further. */
export async function linkedTo(reader: Reader, query: string): Promise<Links> {
  const newest = async (spellings: string[], limit: number): Promise<Version[]> =>
    reader.open(await reader.rows({ ...edgesAt(reader, spellings), order: "newest", limit }));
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
