import { Lane, type LaneContext, type Task } from "./lane.ts";

/** Owns all the work that a store does unasked. Each kind has a lane of its own, so that none waits for another. */
export class WorkQueue {
  readonly #context: LaneContext;
  readonly #lanes = new Set<Lane>();

  constructor(context: LaneContext, closing: AbortSignal) {
    this.#context = context;
    closing.addEventListener("abort", () => {
      for (const lane of this.#lanes) void lane.stop();
    });
  }

  /** Opens a lane for a kind of work, until the signal or until the store closes. */
  add(task: Task, signal?: AbortSignal): Lane {
    const lane = new Lane(this.#context, task);
    this.#lanes.add(lane);
    const remove = (): Promise<unknown> => lane.stop().then(() => this.#lanes.delete(lane));
    if (signal?.aborted) void remove();
    else signal?.addEventListener("abort", remove);
    return lane;
  }

  /** Resolves once nothing is running. Work may still be waiting for its time. */
  async idle(): Promise<void> {
    const running = (): Promise<unknown>[] => [...this.#lanes].flatMap((lane) => lane.running);
    while (running().length > 0) await Promise.allSettled(running());
  }
}
