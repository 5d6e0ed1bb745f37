interface Lane<T> {
  running: Promise<unknown>;
  waiting?: Promise<T>;
}

/**
 * Runs a job for one space at a time. Callers who arrive during a run share the next one, so each caller's run starts
 * after its call and sees all that was written before.
 */
export class Lanes<T> {
  readonly #job: (space: string) => Promise<T>;
  readonly #lanes = new Map<string, Lane<T>>();

  constructor(job: (space: string) => Promise<T>) {
    this.#job = job;
  }

  run = (space: string): Promise<T> => {
    const lane = this.#lanes.get(space);
    if (!lane) return this.#start(space);
    lane.waiting ??= lane.running.then(() => this.#start(space));
    return lane.waiting;
  };

  #start(space: string): Promise<T> {
    const result = this.#job(space);
    const leave = (): void => {
      if (!lane.waiting) this.#lanes.delete(space);
    };
    const lane: Lane<T> = { running: result.then(leave, leave) };
    this.#lanes.set(space, lane);
    return result;
  }
}
