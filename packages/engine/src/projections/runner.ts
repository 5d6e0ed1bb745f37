import { messageOf, type Status } from "@annalist/core";
import { retryAfterReset } from "../async/reset.ts";
import { SingleFlight } from "../async/single-flight.ts";
import type { Head, MemoryModel, Ports, SearchIndex } from "../ports/index.ts";
import { AppendedEventCache } from "./appended-events.ts";
import { catchUp } from "./catch-up.ts";
import { embedBacklog } from "./embeddings.ts";
import { projectMemories } from "./memories.ts";
import { projectSearch } from "./search.ts";

/** How long writes gather before they are projected. A read does not wait for this: it catches up by itself. */
const GATHER_MS = 100;

/** Keeps the read models up with the log. Each of the three verbs catches one space up, and is safe to call at any time. */
export class ProjectionRunner {
  readonly memories: (space: string) => Promise<Head>;
  readonly search: (space: string) => Promise<Head>;
  readonly embeddings: (space: string) => Promise<void>;
  readonly recent = new AppendedEventCache();
  readonly #ports: Ports;
  readonly #closing: AbortSignal;
  readonly #woken = new Map<string, NodeJS.Timeout>();
  readonly #indexing = new Set<Promise<unknown>>();

  constructor(ports: Ports, closing: AbortSignal) {
    this.#ports = ports;
    this.#closing = closing;
    this.memories = new SingleFlight((space) =>
      retryAfterReset(() => this.#fillMemories(space, ports.memories, this.recent)),
    ).run;
    this.search = new SingleFlight((space) =>
      retryAfterReset(() => catchUp(ports, space, ports.search, projectSearch, this.recent)),
    ).run;
    this.embeddings = new SingleFlight((space) =>
      retryAfterReset(async (again) => {
        if (again) await this.search(space);
        await embedBacklog(ports, space, ports.search, closing, this.recent);
      }),
    ).run;
  }

  /** Has a space caught up soon, in the background. */
  wake(space: string): void {
    if (this.#ports.projectedByWorkers || this.#woken.has(space)) return;
    this.#woken.set(space, setTimeout(() => this.#rise(space), GATHER_MS).unref());
  }

  /** All but the embeddings. */
  async index(space: string): Promise<void> {
    await this.memories(space);
    await this.search(space);
  }

  async all(space: string): Promise<void> {
    await this.index(space);
    await this.#optional(this.embeddings(space));
  }

  rebuild(space: string): Promise<void> {
    return retryAfterReset(() => this.#rebuild(space));
  }

  async #rebuild(space: string): Promise<void> {
    await this.#ports.memories.rebuild(space, (draft) => this.#fillMemories(space, draft));
    let embedded: Promise<void> | undefined;
    await this.#ports.search.rebuild(space, async (draft: SearchIndex) => {
      const fill = (): Promise<Head> => catchUp(this.#ports, space, draft, projectSearch);
      // Only the first time, and not last: the draft of a busy space would never be as far as the live index.
      embedded ??= fill().then(() => this.#optional(embedBacklog(this.#ports, space, draft, this.#closing)));
      await embedded;
      await fill();
    });
  }

  async status(space: string): Promise<Status["spaces"][number]> {
    const { log, memories, search, embedder } = this.#ports;
    const checkpoints = await Promise.all([memories.checkpoint(space), search.checkpoint(space)]);
    const { revision: head } = await log.head(space);
    const progress = (checkpoint: number): { checkpoint: number; lag: number } => ({
      checkpoint,
      lag: head - checkpoint,
    });
    const embeddings = { lag: embedder ? await search.countUnembedded(space) : 0 };
    return {
      space,
      revision: head,
      memories: progress(checkpoints[0].revision),
      search: progress(checkpoints[1].revision),
      embeddings,
    };
  }

  /** Finishes indexing what was written. Embeddings can take long, so they are left for the next time. */
  async settle(): Promise<void> {
    for (const space of [...this.#woken.keys()]) this.#rise(space);
    await Promise.allSettled(this.#indexing);
  }

  #rise(space: string): void {
    clearTimeout(this.#woken.get(space));
    this.#woken.delete(space);
    const indexing = this.index(space).finally(() => this.#indexing.delete(indexing));
    this.#indexing.add(indexing);
    void this.#optional(indexing.then(() => (this.#closing.aborted ? undefined : this.embeddings(space))));
  }

  #fillMemories(space: string, model: MemoryModel, recent?: AppendedEventCache): Promise<Head> {
    return catchUp(this.#ports, space, model, projectMemories(this.#ports, space, model), recent);
  }

  /** For work whose failure loses nothing: the lag stays visible, and the next catch-up tries again. */
  async #optional(work: Promise<void>): Promise<void> {
    await work.catch((error) => this.#closing.aborted || this.#ports.warn(messageOf(error)));
  }
}
