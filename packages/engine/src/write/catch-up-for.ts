import type { MemoryEvent } from "@annalist/core";
import type { Head, Storage } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import { type Command, hashKey } from "./command.ts";

/**
 * Gives a space's head, and a revision of the memories model at which some commands find the same state as there.
 * New facts and turns seldom bear on one another, so a run of them does not wait for each to be projected.
 */
export async function catchUpFor(
  { log, memories }: Storage,
  projections: ProjectionRunner,
  space: string,
  commands: Command[],
): Promise<{ head: Head; projected: number }> {
  const touches = projections.recent.has(space) && touchesOf(space, commands);
  if (touches) {
    const checkpoint = await memories.checkpoint(space);
    const head = await log.head(space);
    const tail = projections.recent.between(space, checkpoint, head);
    if (tail?.every((event) => isApart(event, touches))) return { head, projected: checkpoint.revision };
  }
  const head = await projections.memories(space);
  return { head, projected: head.revision };
}

/** The texts, keys and idempotency keys by which the commands look things up, if they go by nothing else. */
function touchesOf(space: string, commands: Command[]): Set<string | undefined> | undefined {
  const touches = new Set<string | undefined>();
  for (const { steps, plan, options } of commands) {
    if (plan) return undefined;
    if (options.idempotencyKey !== undefined) touches.add(hashKey(space, options.idempotencyKey));
    for (const step of steps) {
      if (step.type !== "remember" || step.draft.supersedes || step.draft.derivedFrom) return undefined;
      if (step.draft.text === undefined) return undefined;
      touches.add(step.draft.key ?? step.draft.text);
    }
  }
  return touches;
}

/** Whether an event only adds a memory, and one that none of those lookups would find. */
function isApart(event: MemoryEvent, touches: Set<string | undefined>): boolean {
  const content = event.type === "remembered" && event.standings.length === 1 && event.payload?.content;
  return Boolean(content && !touches.has(content.key ?? content.text) && !touches.has(event.idempotency));
}
