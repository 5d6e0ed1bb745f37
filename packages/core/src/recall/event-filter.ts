import { z } from "zod";
import { eventType, type MemoryEvent } from "../model/event.ts";
import { listOf, name } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { millis, time } from "../model/time.ts";

export const eventFilter = z.strictObject({
  actor: name.optional().describe("Only events by this actor. Either part of `token/agent` also matches."),
  type: z
    .union([eventType, listOf(eventType, limits.tags)], `must be one of ${eventType.options.join(", ")}, or a list`)
    .refine(({ length }) => length > 0, "must name a type")
    .optional()
    .describe("Only events of these types."),
  requestId: name.optional().describe("Only traced reads with this request id."),
  from: time.optional().describe("Only those recorded at this time or later."),
  to: time.optional().describe("Only those recorded before this time."),
});
export type EventFilter = z.output<typeof eventFilter>;

export function eventMatcher({ actor, type, requestId, from, to }: EventFilter): (event: MemoryEvent) => boolean {
  return (event) =>
    (actor === undefined || (event.actor !== undefined && namesOf(event.actor).includes(actor))) &&
    (type === undefined || [type].flat().includes(event.type)) &&
    (requestId === undefined || event.payload?.trace?.requestId === requestId) &&
    (from === undefined || millis(event.recordedAt) >= millis(from)) &&
    (to === undefined || millis(event.recordedAt) < millis(to));
}

/** A server records its token's name, then a slash and whoever the caller says that it acts for. */
function namesOf(actor: string): string[] {
  const [token = "", ...agent] = actor.split("/");
  return [actor, token, agent.join("/")];
}
