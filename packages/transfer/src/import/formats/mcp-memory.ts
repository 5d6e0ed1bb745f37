import { z } from "zod";
import { list, words } from "../field-schemas.ts";
import { format, MARK_FIELDS, marked } from "../format.ts";
import type { ImportContext } from "../import-context.ts";
import type { SourceItem } from "../source-item.ts";

/** The reference server has plain strings. Its forks have objects with a time. */
const observation = z.union([
  z.string(),
  z
    .object({ ...MARK_FIELDS, text: words, content: words, observation: words })
    .refine((it) => (it.text ?? it.content ?? it.observation) !== undefined),
]);
const entity = z.object({ ...MARK_FIELDS, name: z.string(), entityType: z.string(), observations: list(observation) });
const relation = z.object({ ...MARK_FIELDS, from: z.string(), to: z.string(), relationType: z.string() });
const graph = z.object({ entities: z.array(entity), relations: z.array(relation) });

function* entityItems(
  { name, entityType, observations }: z.output<typeof entity>,
  context: ImportContext,
): Generator<SourceItem> {
  const metadata = { entity: name };
  yield { memory: { text: entityType.trim() ? `${name} is of the type ${entityType}` : name, metadata } };
  for (const it of observations) {
    const text = typeof it === "string" ? it : (it.text ?? it.content ?? it.observation ?? "");
    // An observation has no subject of its own.
    yield* marked([{ memory: { text: text.trim() && `${name}: ${text}`, metadata } }], it, context);
  }
}

function relationItem({ from, to, relationType }: z.output<typeof relation>): SourceItem {
  return { memory: { relation: { subject: from, predicate: relationType, object: to } } };
}

export const mcpMemory = format("mcp-memory", z.union([entity, relation, graph]), function* (record, context) {
  if ("name" in record) yield* entityItems(record, context);
  else if ("from" in record) yield relationItem(record);
  else {
    for (const it of record.entities) yield* marked(entityItems(it, context), it, context);
    for (const it of record.relations) yield* marked([relationItem(it)], it, context);
  }
});
