import { AnnalistError, type MemoryEvent } from "@annalist/core";
import { racesOf, retry, retryAfterReset } from "../async/retry.ts";
import { presentOf } from "../log/present.ts";
import { readHead } from "../log/read.ts";
import type { Stream } from "../log/stream.ts";
import { NameMoved } from "../log/stream.ts";
import type { WriteLock } from "../ports/index.ts";
import { eraseName } from "../projections/pseudonyms.ts";
import { type AppendContext, appendEvents } from "./append.ts";
import { checkBasis } from "./basis.ts";
import type { Command, Loaded } from "./decide-command.ts";
import { loadEarlierEvents } from "./idempotency.ts";
import { findHead, loaderOf, loadState } from "./load-state.ts";
import { loadSequel } from "./sequel.ts";
import type { SpareKeys } from "./spare-keys.ts";

class Overtaken extends AnnalistError {
  constructor(space: Stream) {
    super("unavailable", `${space} is too busy: this write kept conflicting with other writers; try again`);
  }
}

/**
 * The command loop: load what the commands need, decide, append, and start again if another writer got in first.
 * It resolves with what `decide` returned, once that decision's events are durable.
 */
export function runCommandLoop<Decision extends { events: MemoryEvent[] }>(
  context: AppendContext,
  space: Stream,
  commands: Command[],
  { lock, spareKeys }: { lock?: WriteLock; spareKeys(): SpareKeys },
  decide: (loaded: Loaded) => Promise<Decision>,
): Promise<Decision> {
  const { log, keys, memories, timeZone, projections, clock } = context;
  const bases = commands.flatMap(({ basis }) => basis ?? []);
  // A wrong guess at the head costs a try, which is cheap only for a single step.
  const mayGuess = !memories.isRemote && bases.length === 0 && commands.every(({ steps }) => steps.length === 1);

  async function attempt(isFirst: boolean): Promise<Decision> {
    const { head, revisionFor } = await findHead(context, projections, space, mayGuess && isFirst);
    if (head.ended) {
      if (space.isErased) throw new AnnalistError("refused", `${space} is an erased space, and cannot be written to`);
      await eraseName(context, space);
      throw new NameMoved(space);
    }
    await space.learnSecret();
    for (const basis of bases) await checkBasis(context, space, basis, head.revision);
    const present = await presentOf(log, space, head, clock());
    const now = present.at;
    const earlier = await loadEarlierEvents(context, space, commands, revisionFor);
    const steps = commands.flatMap((command) => (earlier.has(command) ? [] : command.steps));
    const source = { log, keys, memories, timeZone };
    const state = await loadState(source, space, steps, present, revisionFor);
    const loaded: Loaded = { head, state, earlier, now, newId: () => spare.nextId(now) };
    const [first] = commands;
    if (first?.sequel) await loadSequel(loaderOf(source, space, present, revisionFor), space, loaded, first);

    const spare = spareKeys();
    const decision = await decide(loaded);
    if (decision.events.length > 0) {
      // Only a write that has something to record moves a space of format 1 on.
      if (!space.secret && !space.isErased) return space.secure().then(() => attempt(false));
      const appended = await appendEvents(context, space, head.revision, decision.events, spare);
      if (!appended) throw new Overtaken(space);
      projections.appended.add(space.id, appended);
    } else if (steps.length > 0 && (await readHead(log, space)).revision !== head.revision) {
      // An erasure since the head may have taken away what was loaded, and here no append would find that out.
      throw new Overtaken(space);
    }
    return decision;
  }

  return retry(racesOf(Overtaken), (tries) =>
    retryAfterReset(async (again) => {
      const work = (): Promise<Decision> => attempt(tries === 1 && !again);
      if (!lock) return work();
      // Whatever grows with the log is done before the lock, which holds other spaces' writers up.
      if (again || !projections.appended.has(space.id)) await projections.catchUp("memories", space);
      for (const basis of bases) await checkBasis(context, space, basis, (await readHead(log, space)).revision);
      return lock.hold(work);
    }),
  );
}
