import { z } from "zod";
import { format, list, type SourceItem } from "../import-context.ts";

const entity = z.object({ name: z.string(), entityType: z.string(), observations: list(z.string()) });
const relation = z.object({ from: z.string(), to: z.string(), relationType: z.string() });
const graph = z.object({ entities: z.array(entity), relations: z.array(relation) });

function* entityItems({ name, entityType, observations }: z.output<typeof entity>): Generator<SourceItem> {
  yield {
    memory: { text: entityType.trim() ? `${name} is of the type ${entityType}` : name, metadata: { entity: name } },
  };
  // An observation has no subject of its own.
  for (const text of observations) {
    yield { memory: { text: text.trim() && `${name}: ${text}`, metadata: { entity: name } } };
  }
}

function relationItem({ from, to, relationType }: z.output<typeof relation>): SourceItem {
  return { memory: { relation: { subject: from, predicate: relationType, object: to } } };
}

export const mcpMemory = format("mcp-memory", z.union([entity, relation, graph]), function* (record) {
  if ("name" in record) yield* entityItems(record);
  else if ("from" in record) yield relationItem(record);
  else yield* [...record.entities.flatMap((it) => [...entityItems(it)]), ...record.relations.map(relationItem)];
});
