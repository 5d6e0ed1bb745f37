import { type CustomProjection, runCustomProjection } from "./custom-projection.ts";
import type { StoreEvent, StoreEventsOptions, StoreInput, StoreOutput } from "./operations.ts";
import type { Status, Verifications } from "./results.ts";
import { type Backend, Space } from "./space.ts";

/** Every space of a store. Where an operation takes a `prefix`, it means whole segments. */
export class Store {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** The space with this name, such as `acme:user:ana`. It exists from its first write. */
  space(name: string): Space {
    return new Space(this.#backend, name);
  }

  /** Recalls from several spaces, ranked together. */
  recall(
    spaces: string[],
    query: string,
    options?: Omit<StoreInput<"recall">, "spaces" | "query">,
  ): Promise<StoreOutput<"recall">> {
    return this.#backend.callStore("recall", { ...options, spaces, query });
  }

  /** A context whose profile and session come from the first space, with memories recalled from all of them. */
  context(
    spaces: string[],
    query: string,
    options?: Omit<StoreInput<"context">, "spaces" | "query">,
  ): Promise<StoreOutput<"context">> {
    return this.#backend.callStore("context", { ...options, spaces, query });
  }

  /**
   * The events of every space under a prefix, in the order of the log. With `follow` it goes on until `signal` aborts
   * or the store closes.
   *
   * @example
   * for await (const { space, type, position } of memory.events({ prefix: "acme", after: saved, follow: true })) {}
   */
  async *events(options: StoreEventsOptions = {}): AsyncIterable<StoreEvent> {
    yield* await this.#backend.openStoreFeed(options);
  }

  /** Catches a read model of your own up from its checkpoint. With `follow` it goes on, as `events` does. */
  project(projection: CustomProjection, options: Omit<StoreEventsOptions, "after"> = {}): Promise<void> {
    return runCustomProjection(this.#backend, projection, options);
  }

  /** The spaces that have events, by name. */
  spaces(options: StoreInput<"spaces"> = {}): Promise<StoreOutput<"spaces">> {
    return this.#backend.callStore("spaces", options);
  }

  /** The revision of each space, and how far each read model lags behind it. */
  status(options: StoreInput<"status"> = {}): Promise<Status> {
    return this.#backend.callStore("status", options);
  }

  /** Waits, however long it takes, until all that was written is indexed and embedded, or cannot be. */
  catchUp(options: StoreInput<"catchUp"> = {}): Promise<Status> {
    return this.#backend.callStore("catchUp", options);
  }

  /** Builds the read models anew from the log. Reads and writes go on meanwhile. */
  rebuild(options: StoreInput<"rebuild"> = {}): Promise<Status> {
    return this.#backend.callStore("rebuild", options);
  }

  /** Forgets or erases what the retention rules select: those given, or else the store's own. */
  retain(options: StoreInput<"retain"> = {}): Promise<StoreOutput<"retain">> {
    return this.#backend.callStore("retain", options);
  }

  /** Verifies every space. Damage is reported in the result, not thrown. */
  verify(options: StoreInput<"verify"> = {}): Promise<Verifications> {
    return this.#backend.callStore("verify", options);
  }
}
