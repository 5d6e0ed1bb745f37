interface Flight<T> {
  running: Promise<unknown>;
  waiting?: Promise<T>;
}

/**
 * Runs a job for one space at a time. Callers who arrive during a run share the next one, so each caller's run starts
 * after its call and sees all that was written before.
 */
export class SingleFlight<T> {
  readonly #job: (space: string) => Promise<T>;
  readonly #flights = new Map<string, Flight<T>>();

  constructor(job: (space: string) => Promise<T>) {
    this.#job = job;
  }

  run = (space: string): Promise<T> => {
    const flight = this.#flights.get(space);
    if (!flight) return this.#start(space);
    flight.waiting ??= flight.running.then(() => this.#start(space));
    return flight.waiting;
  };

  #start(space: string): Promise<T> {
    const result = this.#job(space);
    const leave = (): void => {
      if (!flight.waiting) this.#flights.delete(space);
    };
    const flight: Flight<T> = { running: result.then(leave, leave) };
    this.#flights.set(space, flight);
    return result;
  }
}
