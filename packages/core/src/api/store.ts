import { z } from "zod";
import { signAttestation } from "../model/attestation.ts";
import { AnnalistError, parse } from "../model/errors.ts";
import type { Verifications } from "./audit.ts";
import { type CustomProjection, type ProjectOptions, runCustomProjection } from "./custom-projection.ts";
import { scope } from "./declaration.ts";
import type { Status } from "./indexing.ts";
import type { StoreEvent, StoreEventsOptions, StoreInput, StoreOutput } from "./operations.ts";
import { type Backend, Space } from "./space.ts";

export const attestOptions = scope.extend({
  key: z.string().describe("An Ed25519 private key in PEM. It is never sent anywhere."),
});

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
    query?: string,
    options?: Omit<StoreInput<"context">, "spaces" | "query">,
  ): Promise<StoreOutput<"context">> {
    return this.#backend.callStore("context", { ...options, spaces, query });
  }

  /**
   * Read the events of many spaces, in the order of the log.
   *
   * @example
   * for await (const { space, type, position } of memory.events({ prefix: "acme", after: saved, follow: true })) {}
   */
  async *events(options: StoreEventsOptions = {}): AsyncIterable<StoreEvent> {
    yield* await this.#backend.openStoreFeed(options);
  }

  /** Bring a read model of your own, `{ checkpoint, apply, erase, byStream? }`, up to date. */
  project(projection: CustomProjection, options: ProjectOptions = {}): Promise<void> {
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

  /** Erases every space under a prefix. If it is interrupted, run it again. */
  eraseAll(options: StoreInput<"eraseAll">): Promise<StoreOutput<"eraseAll">> {
    return this.#backend.callStore("eraseAll", options);
  }

  /** Every event that mentions a name, in any field and any version. It reads all of each space's log. */
  mentions(name: string, options?: Omit<StoreInput<"mentions">, "name">): Promise<StoreOutput<"mentions">> {
    return this.#backend.callStore("mentions", { ...options, name });
  }

  /**
   * The traced reads of a space, each with the other spaces that it read.
   *
   * @example
   * const { traces } = await memory.traces({ space: "acme:docs", memory: poisoned.id });
   */
  traces(options: StoreInput<"traces">): Promise<StoreOutput<"traces">> {
    return this.#backend.callStore("traces", options);
  }

  /** Finds a traced read by the id that a span or a log has. `trace`, in any of its `spaces`, gives what it returned. */
  findTrace(id: string): Promise<StoreOutput<"findTrace">> {
    return this.#backend.callStore("findTrace", { id });
  }

  /**
   * Makes a traced read again, with its scores. Given a memory's `id`, it says why the read did not give that memory.
   *
   * @example
   * const { verdict } = await memory.explain({ space: "acme:user:ana", trace, id: allergy.id });
   */
  explain(options: StoreInput<"explain">): Promise<StoreOutput<"explain">> {
    return this.#backend.callStore("explain", options);
  }

  /** What has happened since a `position`, with no content. It is for a screen or a cache that must follow erasures. */
  news(options: StoreInput<"news"> = {}): Promise<StoreOutput<"news">> {
    return this.#backend.callStore("news", options);
  }

  /** Verifies every space, perhaps against an `attestation`. Damage is reported in the result, not thrown. */
  verify(options: StoreInput<"verify"> = {}): Promise<Verifications> {
    return this.#backend.callStore("verify", options);
  }

  /** Verify every space, and sign their latest hashes. */
  async attest(options: z.input<typeof attestOptions>): Promise<string> {
    const { key, ...selection } = parse(attestOptions, options);
    const { spaces } = await this.verify(selection);
    const problems = spaces.flatMap(({ problem }) => problem?.message ?? []);
    if (problems.length > 0) throw new AnnalistError("corrupt", `nothing was signed, since ${problems.join("; and ")}`);
    if (spaces.length === 0) throw new AnnalistError("not_found", "there is no space to attest");
    return signAttestation(
      spaces.map(({ space, revision, head: hash }) => ({ space, revision, hash })),
      key,
    );
  }

  /**
   * Creates a token for the HTTP API. Only this result holds its secret.
   *
   * @example
   * const { token } = await memory.createToken({ spaces: ["acme:user:ana"], role: "write", expires: "1h" });
   */
  createToken(options: StoreInput<"createToken">): Promise<StoreOutput<"createToken">> {
    return this.#backend.callStore("createToken", options);
  }

  /** The tokens by name, with those that are revoked or expired. */
  listTokens(): Promise<StoreOutput<"listTokens">> {
    return this.#backend.callStore("listTokens", {});
  }

  /** Revokes a token, and with it the tokens that it created. */
  revokeToken(name: string): Promise<StoreOutput<"revokeToken">> {
    return this.#backend.callStore("revokeToken", { name });
  }
}
