import { Lane, type LaneContext, type Task } from "./lane.ts";

/** Owns all the work that a store does unasked. Each kind has a lane of its own, so that none waits for another. */
export class WorkQueue {
  readonly #context: LaneContext;
  readonly #closing: AbortSignal;
  readonly #lanes = new Set<Lane>();

  constructor(context: LaneContext, closing: AbortSignal) {
    this.#context = context;
    this.#closing = closing;
  }

  /** Opens a lane for a kind of work, until the signal or until the store closes. */
  add(task: Task, signal?: AbortSignal): Lane {
    const stop = signal ? AbortSignal.any([this.#closing, signal]) : this.#closing;
    const lane = new Lane(this.#context, task, stop);
    this.#lanes.add(lane);
    stop.addEventListener("abort", () => lane.stop().then(() => this.#lanes.delete(lane)), { once: true });
    return lane;
  }

  /** Resolves once nothing is running. Work may still be waiting for its time. */
  async idle(): Promise<void> {
    const running = (): Promise<unknown>[] => [...this.#lanes].flatMap((lane) => lane.running);
    while (running().length > 0) await Promise.allSettled(running());
  }
}
