import { AnnalistError, compact, type JsonObject, unlessEmpty } from "@annalist/core";
import { z } from "zod";
import { list, maybe, moment, words } from "../field-schemas.ts";
import { format, MARK_FIELDS, marked } from "../format.ts";
import { digest, type SourceItem } from "../source-item.ts";

const fact = z.object({
  ...MARK_FIELDS,
  text: z.string(),
  fact_type: words,
  context: words,
  tags: list(z.string()),
  entities: list(z.string()),
  metadata: maybe(z.record(z.string(), z.string())),
  occurred_start: moment,
  occurred_end: moment,
  mentioned_at: moment,
  event_date: moment,
  created_at: moment,
});

const record = z.union([
  z.object({ id: z.string(), facts: z.array(fact), chunks: z.array(z.unknown()), original_text: words }),
  fact.extend({ proof_count: z.number() }),
  z.object({ source_bank_id: z.string(), schema_version: z.number() }),
  // A mental model or a directive.
  z.object({ bank_id: z.string(), name: z.string(), content: z.string(), created_at: moment }),
]);

/** `occurred_end` ends an event, and not the truth of the fact. */
function itemOf(
  { text, tags, entities, fact_type, context, occurred_end, metadata, ...times }: z.output<typeof fact>,
  id?: string,
): SourceItem {
  const validFrom = times.occurred_start ?? times.mentioned_at ?? times.event_date ?? times.created_at;
  const about = compact({ ...metadata, fact_type, context, occurred_end, entities: unlessEmpty(entities) });
  return { memory: { text, validFrom, tags: unlessEmpty(tags), metadata: about as JsonObject }, id };
}

export const hindsight = format("hindsight", record, function* (given, importContext) {
  if ("facts" in given) {
    // A fact has no id, and its position changes when one before it is invalidated.
    for (const it of given.facts) yield* marked([itemOf(it, `${given.id}/${digest(it.text)}`)], it, importContext);
    if (given.original_text || given.chunks.length > 0) importContext.skip("the text that facts were drawn from");
  } else if ("proof_count" in given) yield itemOf(given);
  else if ("bank_id" in given) {
    const kind = /directives\.json$/.test(importContext.name) ? "procedural" : "knowledge";
    yield { memory: { kind, text: `${given.name}: ${given.content}`, validFrom: given.created_at } };
  } else if (given.schema_version > 1) {
    const found = `the Hindsight export has schema version ${given.schema_version}`;
    throw new AnnalistError("invalid", `${found}, and this release reads version 1`);
  }
});
