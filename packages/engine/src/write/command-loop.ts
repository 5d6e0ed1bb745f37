import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, type MemoryEvent } from "@annalist/core";
import { retryAfterReset } from "../async/reset.ts";
import { presentOf } from "../log/present.ts";
import { type AppendContext, appendEvents } from "./append.ts";
import type { Command, Loaded } from "./decide-command.ts";
import { loadEarlierEvents } from "./idempotency.ts";
import { findHead, loadState } from "./load-state.ts";
import type { SpareKeys } from "./spare-keys.ts";

const ATTEMPTS = 200;
/** A busy writer may outdate every plan that is made outside the lock, so after this many a quick one is made inside it. */
const PLANS_OUTSIDE_LOCK = 3;

/**
 * The command loop: load what the commands need, decide, append, and start again if another writer got in first.
 * It resolves with what `decide` returned, once that decision's events are durable.
 */
export async function runCommandLoop<Decision extends { events: MemoryEvent[] }>(
  context: AppendContext,
  space: string,
  commands: Command[],
  spareKeys: () => SpareKeys,
  decide: (loaded: Loaded) => Decision,
): Promise<Decision> {
  const { log, projections, lock, clock } = context;

  async function plan(): Promise<void> {
    for (const command of commands) if (command.plan) command.steps = await command.plan.nextSteps();
  }

  async function attempt(): Promise<Decision | undefined> {
    const { head, revisionFor } = await findHead(context, projections, space);
    for (const { plan } of commands) if (plan && !(await plan.holdsAt(head.revision))) return undefined;
    const present = await presentOf(log, space, head, clock());
    const now = present.at;
    const earlier = await loadEarlierEvents(context, space, commands, revisionFor);
    const steps = commands.flatMap((command) => (earlier.has(command) ? [] : command.steps));
    const state = await loadState(context, space, steps, present, revisionFor);

    const spare = spareKeys();
    const decision = decide({ head, state, earlier, now, newId: () => spare.nextId(now) });
    // An erasure since the head may have taken away what was loaded, and here no append would find that out.
    if (decision.events.length === 0) {
      return steps.length === 0 || (await log.head(space)).revision === head.revision ? decision : undefined;
    }

    const appended = await appendEvents(context, space, head.revision, decision.events, spare);
    if (appended) projections.appended.add(space, appended);
    return appended && decision;
  }

  for (let tries = 1; tries <= ATTEMPTS; tries++) {
    // Planning and replaying can take long, so both are done before the lock that holds other spaces' writers up.
    await plan();
    const decision = await retryAfterReset(async (again) => {
      if (!lock) return attempt();
      if (again || !projections.appended.has(space)) await projections.catchUp("memories", space);
      const inside = tries > PLANS_OUTSIDE_LOCK && commands.every((command) => command.plan?.isQuick);
      return lock.hold(inside ? () => plan().then(attempt) : attempt);
    });
    if (decision) return decision;
    await sleep(Math.random() * Math.min(tries, 50));
  }
  const why = `this write conflicted with other writers ${ATTEMPTS} times`;
  throw new AnnalistError("unavailable", `${space} is too busy: ${why}; try again`);
}
