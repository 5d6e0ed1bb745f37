import { AnnalistError, inRuns, splitRuns } from "@annalist/core";
import { Chain } from "../log/chain.ts";
import { type OpenedEvent, readCommits, readHead } from "../log/read.ts";
import type { Stream } from "../log/stream.ts";
import type { ChainPosition, Head, Ports, ReadModel, ReadModels } from "../ports/index.ts";
import type { AppendedEventCache } from "./appended-events.ts";

/** How many events are applied together. Other requests wait meanwhile. */
const PAGE = 250;

/** How one read model is made from the log. To add one, list it in engine.ts and give it storage in `ReadModels`. */
export interface Projection<Change = unknown, Model extends ReadModel<Change> = ReadModel<Change>> {
  name: keyof ReadModels;
  /**
   * Raise it whenever the changes that it makes, or the way in which an adapter stores them, would differ. Each version
   * has storage of its own, which starts empty, so every space is replayed into it.
   */
  version: number;
  /** The change that purges a whole space, for when its log is too damaged to record an erasure. */
  purgeAll: Change;
  /** Set if nothing reads its model before that has caught up. A large commit is then applied in parts. */
  splitsCommits?: true;
  /** Runs before a process first uses a space's model. */
  prepare?(target: ProjectionTarget<Model>): Promise<void>;
  /** Turns events into changes to a model that is at the revision `from`. It decides nothing and reads no clock. */
  project(events: OpenedEvent[], target: ProjectionTarget<Model>, from: number): Change[] | Promise<Change[]>;
}

/** One space in a live read model, or in the draft of a rebuild. */
export interface ProjectionTarget<Model> {
  ports: Ports;
  space: Stream;
  model: Model;
  appended: AppendedEventCache;
  /** Waits until the keys of all that the log erases are gone, so that nothing which is purged can be unsealed again. */
  destroyErasedKeys(): Promise<unknown>;
}

/**
 * A projection's one verb. Checkpoints move by compare-and-set, so a duplicate call, a crash at any point and a second
 * process that does the same are all harmless.
 */
export async function catchUp(projection: Projection, target: ProjectionTarget<ReadModel<unknown>>): Promise<Head> {
  const { ports, space, model, appended } = target;
  const start = await model.checkpoint(space.id);
  const head = await readHead(ports.log, space);
  checkStillLogged(space, start, head);
  if (start.revision === head.revision) return head;

  let from = start.revision;
  const cached = appended.between(space.id, start, head);
  for await (const commits of cached ? [cached] : readCommits(ports, new Chain(space, start), head.revision)) {
    for (const page of projection.splitsCommits ? inRuns(commits, PAGE) : inPages(commits)) {
      const changes = await projection.project(page, target, from);
      const { revision, hash } = page.at(-1) as OpenedEvent;
      if (!(await model.apply(space.id, from, { revision, hash }, changes))) return catchUp(projection, target);
      from = revision;
    }
    ports.progress({ task: `Replaying ${space}`, done: from - start.revision, total: head.revision - start.revision });
  }
  return head;
}

/** Read the checkpoint before the head. Then it can only be past the head if the log has lost events. */
export function checkStillLogged(space: Stream, checkpoint: ChainPosition, head: ChainPosition): void {
  if (checkpoint.revision < head.revision || checkpoint.hash === head.hash) return;
  const found = `the log no longer holds the event ${checkpoint.revision} that was projected from it`;
  throw new AnnalistError("corrupt", `${space}: ${found}; if it was restored from a backup, run rebuild`);
}

function* inPages(events: OpenedEvent[]): Generator<OpenedEvent[]> {
  const commits = splitRuns(events, (event, previous) => event.commit === previous.commit);
  for (const page of inRuns(commits, PAGE, ({ length }) => length)) yield page.flat();
}
