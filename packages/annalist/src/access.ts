import {
  authorize,
  type Backend,
  covers,
  type EventsOptions,
  type ExportOptions,
  exportInput,
  type Grant,
  type Imported,
  type ImportOptions,
  type Input,
  importInput,
  type MemoryEvent,
  type Operations,
  type Output,
  operations,
  parse,
  type Role,
  type StoreEvent,
  type StoreEventsOptions,
  type StoreInput,
  type StoreOperations,
  type StoreOutput,
  spaceName,
  storeOperations,
} from "@annalist/core";
import type { Engine } from "@annalist/engine";
import { exportStore, importSource, type Source } from "@annalist/transfer";
import type { z } from "zod";

/** The fields, in any operation's input, that bear on access. */
interface Claims {
  space?: string;
  spaces?: string[];
  trace?: unknown;
  actor?: string;
}

/** The engine, as far as a grant reaches. HTTP and MCP have no other way to it. */
export class Access implements Backend {
  readonly grant: Grant;
  readonly #engine: Engine;

  constructor(engine: Engine, grant: Grant) {
    this.#engine = engine;
    this.grant = grant;
  }

  async call<Name extends keyof Operations>(name: Name, space: string, input: Input<Name>): Promise<Output<Name>> {
    const request = this.#admit(operations[name], input, [parse(spaceName, space, "space")]);
    return this.#engine.call(name, space, request as Input<Name>);
  }

  async callStore<Name extends keyof StoreOperations>(name: Name, input: StoreInput<Name>): Promise<StoreOutput<Name>> {
    return this.#engine.callStore(name, this.#admit(storeOperations[name], input, []) as StoreInput<Name>, this.#sees);
  }

  async openFeed(space: string, options: EventsOptions): Promise<AsyncIterable<MemoryEvent>> {
    authorize(this.grant, "read", [parse(spaceName, space, "space")]);
    return this.#engine.openFeed(space, options);
  }

  openStoreFeed(options: StoreEventsOptions): Promise<AsyncIterable<StoreEvent>> {
    return this.#engine.openStoreFeed(options, this.#sees);
  }

  export(options: ExportOptions): AsyncIterable<Uint8Array> {
    const request = parse(exportInput, options);
    authorize(this.grant, "read", request.space === undefined ? [] : [request.space]);
    return exportStore(this.#engine.transfer, request, this.#sees);
  }

  async import(source: Source, options: ImportOptions): Promise<Imported> {
    authorize(this.grant, "admin");
    const request = parse(importInput, options);
    authorize(this.grant, "admin", request.space === undefined ? [] : [request.space]);
    return this.#engine.run(() =>
      importSource(this.#engine.transfer, source, { ...request, actor: this.grant.name }, (space) =>
        authorize(this.grant, "admin", [space]),
      ),
    );
  }

  readonly #sees = (space: string): boolean => covers(this.grant, space);

  /** Checks a request against the grant, and signs it with the grant's name. */
  #admit({ role, input: schema }: { role: Role; input: z.ZodObject }, input: unknown, named: string[]): Claims {
    authorize(this.grant, role, named);
    const request: Claims = parse(schema, input);
    // A trace is an event, so a read that leaves one is a write.
    authorize(
      this.grant,
      request.trace === true ? "write" : role,
      request.spaces ?? (request.space ? [request.space] : []),
    );
    if (!("actor" in schema.shape)) return request;
    return { ...request, actor: [this.grant.name, request.actor].filter(Boolean).join("/") };
  }
}
