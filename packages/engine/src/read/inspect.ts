import { label, NEVER, type Output, present, stateOf } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { eventsAt } from "../log/read.ts";
import { changeOf } from "./history.ts";
import { versionsOf } from "./memories.ts";
import { type Handler, snapshotOf, viewOf } from "./snapshot.ts";

type Inspected = Output<"inspect">["memories"][number];

export const inspect: Handler<"inspect"> = async (context, space, { ids, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const { revision, moment } = viewOf(snapshot, validAt);
  const versions = await versionsOf(context, space, { revision, ids });
  const creations = await eventsAt(
    context,
    space,
    versions.map(({ created }) => created),
  );

  const found = new Map<string, Inspected>();
  for (const [index, event] of creations.entries()) {
    const version = versions[index] as (typeof versions)[number];
    const { type, memory, ...remembered } = changeOf(event, version);
    found.set(event.id, {
      id: event.id,
      state: stateOf(version, moment),
      memory: present(space, version, moment.at),
      remembered,
    });
  }

  /** An erasure reaches the past, so a later one counts too. */
  async function missing(id: string): Promise<Inspected> {
    const erasures = await context.memories.marks(space, hashLabel(space, label.erased(id)), NEVER, { limit: 1 });
    return { id, state: erasures.length > 0 ? "erased" : "unknown" };
  }
  return { memories: await Promise.all(ids.map((id) => found.get(id) ?? missing(id))), snapshot };
};
