import { AnnalistError, isAudit, type MemoryEvent } from "@annalist/core";
import { readChain } from "../log/chain.ts";
import { keyringFor } from "../log/seal.ts";
import type { ChainPosition, Head, Ports, ReadModel } from "../ports/index.ts";
import type { AppendedEventCache, Replayed } from "./appended-events.ts";

/** Turns a page of whole commits into a read model's changes. It decides nothing and reads no clock. */
export type Projection<Change> = (events: Replayed[], from: number) => Change[] | Promise<Change[]>;

/**
 * A projector's one verb. Checkpoints move by compare-and-set, so a duplicate call, a crash at any point and a second
 * copy of the projector are all harmless.
 */
export async function catchUp<Change>(
  ports: Ports,
  space: string,
  model: ReadModel<Change>,
  project: Projection<Change>,
  recent?: AppendedEventCache,
): Promise<Head> {
  // In this order, the checkpoint can only be past the head if the log has lost events.
  const start = await model.checkpoint(space);
  const head = await ports.log.head(space);
  if (start.revision >= head.revision && start.hash !== head.hash) {
    const found = `the log no longer holds the event ${start.revision} that was projected from it`;
    throw new AnnalistError("corrupt", `${space}: ${found}; if it was restored from a backup, run rebuild`);
  }

  if (start.revision === head.revision) return head;

  let from = start.revision;
  const known = recent?.between(space, start, head);
  for await (const page of known ? [known] : replay(ports, space, start, head.revision)) {
    const changes = await project(page, from);
    const { revision, hash } = page.at(-1) as Replayed;
    if (!(await model.apply(space, from, { revision, hash }, changes))) return catchUp(ports, space, model, project);
    from = revision;
    ports.progress({ task: `Replaying ${space}`, done: from - start.revision, total: head.revision - start.revision });
  }
  return head;
}

async function* replay(
  { log, keys }: Ports,
  space: string,
  from: ChainPosition,
  until: number,
): AsyncGenerator<Replayed[]> {
  for await (const page of readChain(log, space, from, until)) {
    const keyring = await keyringFor(keys, space, page);
    yield page.map(({ clear, sealed }) => Object.assign(clear, { payload: keyring.payload(clear.id, sealed), sealed }));
  }
}

/** The memories that an event shows to be erased: by saying so, or by having lost its own content. */
export function purgedBy(event: MemoryEvent): string[] | "all" | undefined {
  if (event.type === "erased") return event.ids;
  if (event.type === "cleared") return "all";
  return event.payload === null && !isAudit(event) ? [event.id] : undefined;
}
