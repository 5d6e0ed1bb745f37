import { compact, dayAfter, isPlainObject, type JsonObject, segmentOfScope, unlessEmpty } from "@annalist/core";
import { z } from "zod";
import { anyCase, list, maybe, moment, NO_ROW, words } from "../field-schemas.ts";
import { datedByMetadata, format } from "../format.ts";

/** Mem0 shows a row to the end of its `expiration_date`, in UTC. */
const expiry = z.union([z.iso.date().transform(dayAfter), moment]);

const row = anyCase(
  // A spreadsheet's row numbers are not Mem0's ids.
  { ...NO_ROW, id: z.string().min(16), memory: z.string() },
  z.object({
    id: z.string(),
    memory: z.string(),
    user_id: maybe(z.union([z.string(), z.number().transform(String)])),
    agent_id: words,
    app_id: words,
    run_id: words,
    session_id: words,
    actor_id: words,
    role: words,
    created_at: moment,
    expiration_date: expiry.optional(),
    categories: list(z.string()),
    metadata: maybe(z.custom<JsonObject>(isPlainObject)),
  }),
);

export const mem0 = format("mem0", row, ({ agent_id, app_id, categories, ...given }) => {
  const metadata = { ...compact({ agent_id, app_id }), ...given.metadata } as JsonObject;
  const memory = {
    text: given.memory,
    // The hosted API lists a run under this second name.
    session: given.run_id ?? given.session_id,
    speaker: given.actor_id,
    role: given.role,
    validFrom: given.created_at,
    // The open-source library gives it among the metadata.
    expiresAt: given.expiration_date ?? expiry.parse(given.metadata?.expiration_date),
    tags: unlessEmpty(categories),
    metadata: unlessEmpty(metadata),
  };
  const scope = segmentOfScope({
    run_id: memory.session || undefined,
    agent_id: agent_id || undefined,
    app_id: app_id || undefined,
  });
  return [datedByMetadata({ memory, id: given.id, user: given.user_id, userIsId: true, scope })];
});
