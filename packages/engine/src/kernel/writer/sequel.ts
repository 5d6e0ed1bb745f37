import { type Need, needsOf, State, type Step } from "@annalist/core";
import { newId } from "../log/random.ts";
import type { Stream } from "../log/stream.ts";
import { type Command, decideCommand, type Loaded } from "./decide-command.ts";
import type { Loader } from "./load-state.ts";

/**
 * Loads what a command's sequel needs. That depends on what the steps before it decide, so the command is first
 * rehearsed on a state of its own.
 */
export async function loadSequel(load: Loader, space: Stream, loaded: Loaded, command: Command): Promise<void> {
  if (!command.sequel || loaded.earlier.has(command)) return;
  const { ids, steps } = command.sequel;
  const { now } = loaded;
  const rehearsal = { ...loaded, state: new State(loaded.state.ahead), newId: () => newId(now) };
  const asked: Need[][] = [];
  async function rehearse(some: Step[], part: Command): Promise<void> {
    const declarations = some.map((step) => needsOf(rehearsal.state, step, now));
    asked.push(await load(rehearsal.state, declarations));
    rehearsal.head = (await decideCommand(space, rehearsal, part)).head;
  }

  await rehearse(command.steps, { ...command, sequel: { ids, steps: [] } });
  for (const step of steps) await rehearse([step], { steps: [step], options: {} });
  await load(loaded.state, [[asked.flat()].values()]);
}
