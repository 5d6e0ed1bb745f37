interface Flight<T> {
  running: Promise<unknown>;
  waiting?: Promise<T>;
}

/**
 * Runs one job at a time for each key. Callers who arrive during a run share the next one, so each caller's run starts
 * after its call and sees all that was written before.
 */
export class SingleFlight<T> {
  readonly #flights = new Map<string, Flight<T>>();

  run(key: string, job: () => Promise<T>): Promise<T> {
    const flight = this.#flights.get(key);
    if (!flight) return this.#start(key, job);
    flight.waiting ??= flight.running.then(() => this.#start(key, job));
    return flight.waiting;
  }

  #start(key: string, job: () => Promise<T>): Promise<T> {
    const result = job();
    const leave = (): void => {
      if (!flight.waiting) this.#flights.delete(key);
    };
    const flight: Flight<T> = { running: result.then(leave, leave) };
    this.#flights.set(key, flight);
    return result;
  }
}
