import { label, NEVER, type Output, present, stateOf, type Version } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { eachEventAt } from "../log/read.ts";
import { AnswerSize } from "./answer-size.ts";
import { changeOf } from "./history.ts";
import { scan } from "./memories.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, snapshotOf, viewOf } from "./snapshot.ts";

type Inspected = Output<"inspect">["memories"][number];

export const inspect: Handler<"inspect"> = async (context, space, { ids, asOf, validAt }) => {
  const snapshot = await snapshotOf(context, space, asOf);
  const { revision, moment } = viewOf(snapshot, validAt);
  const size = new AnswerSize();
  const versions = new Map<number, Version>();
  for await (const rows of scan(context, space, { revision, ids })) {
    for await (const version of eachVersion(context, space, rows)) {
      // An id that is given twice is answered twice.
      for (const id of ids) if (id === version.standing.id) size.add(version.content, "give fewer ids at a time");
      versions.set(version.created, version);
    }
  }

  const found = new Map<string, Inspected>();
  for await (const event of eachEventAt(context, space, [...versions.keys()])) {
    const version = versions.get(event.revision) as Version;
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
