import { setMaxListeners } from "node:events";
import {
  AnnalistError,
  type Backend,
  type Declaration,
  type EventsOptions,
  type Input,
  type MemoryEvent,
  type Operations,
  type Output,
  operations,
  parse,
  type Request,
  type StoreInput,
  type StoreOperations,
  type StoreOutput,
  type StoreRequest,
  storeOperations,
} from "@annalist/core";
import { retryAfterReset } from "./async/reset.ts";
import { compress } from "./jobs/compress.ts";
import { consolidate } from "./jobs/consolidate.ts";
import { addDocument } from "./jobs/documents.ts";
import { extract } from "./jobs/extract.ts";
import { rollback } from "./jobs/rollback.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { verify } from "./log/verify.ts";
import type { Ports } from "./ports/index.ts";
import { ProjectionRunner } from "./projections/runner.ts";
import { activity } from "./read/activity.ts";
import { trace, usage } from "./read/audit.ts";
import { packContext } from "./read/context.ts";
import { diff } from "./read/diff.ts";
import { feed } from "./read/feed.ts";
import { related } from "./read/graph.ts";
import { history } from "./read/history.ts";
import { get, list } from "./read/memories.ts";
import { profile } from "./read/profile.ts";
import { recall } from "./read/recall.ts";
import { loadCheckpoint, sessions, turns } from "./read/sessions.ts";
import type { ReadContext } from "./read/snapshot.ts";
import { traced } from "./read/traced.ts";
import { type SpaceFilter, storeHandlers } from "./store-handlers.ts";
import { Writer } from "./write/group-commit.ts";
import { commands } from "./write/handlers.ts";

type Handlers = { [Name in keyof Operations]: (space: string, request: Request<Name>) => Promise<Output<Name>> };
type StoreHandlers = {
  [Name in keyof StoreOperations]: (request: StoreRequest<Name>, sees: SpaceFilter) => Promise<StoreOutput<Name>>;
};

export interface Settings {
  waitMs: number;
}

/** Carries the declared operations out on a set of ports, which it owns from here on. */
export class Engine implements Backend {
  readonly reader: ReadContext;
  readonly workshop: JobContext;
  /** Told how many events each append of this process held. */
  onAppend?: (events: number) => void;
  readonly #handlers: Handlers;
  readonly #storeHandlers: StoreHandlers;
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  #closed?: Promise<void>;
  #appends = 0;

  constructor(given: Ports, settings: Settings) {
    const append: Ports["log"]["append"] = async (space, expected, events) => {
      this.#appends++;
      const appended = await given.log.append(space, expected, events);
      if (appended) this.onAppend?.(events.length);
      return appended;
    };
    const ports = { ...given, log: { ...given.log, append } };
    const closing = this.#closing.signal;
    setMaxListeners(0, closing);
    const projections = new ProjectionRunner(ports, closing);
    const reader = { ...ports, ...settings, projections, closing };
    this.reader = reader;
    const writer = new Writer(ports, projections);
    const workshop = { ...reader, writer };
    this.workshop = workshop;
    const recallFrom = (spaces: string[], request: Request<"recall">): Promise<Output<"recall">> =>
      traced(writer, ports.secrets, spaces, request, (...given) => recall(reader, ...given));
    const contextFrom = (spaces: string[], request: Request<"context">): Promise<Output<"context">> =>
      traced(writer, ports.secrets, spaces, request, (...given) => packContext(reader, ...given));
    this.#handlers = {
      ...commands(writer, reader),
      get: (space, request) => get(reader, space, request),
      list: (space, request) => list(reader, space, request),
      history: (space, request) => history(reader, space, request),
      diff: (space, request) => diff(reader, space, request),
      activity: (space, request) => activity(reader, space, request),
      recall: (space, request) => recallFrom([space], request),
      context: (space, request) => contextFrom([space], request),
      profile: (space, request) => profile(reader, space, request),
      related: (space, request) => related(reader, space, request),
      trace: (space, request) => trace(reader, space, request),
      usage: (space, request) => usage(reader, space, request),
      verify: (space, request) => verify(ports, space, request),
      turns: (space, request) => turns(reader, space, request),
      sessions: (space, request) => sessions(reader, space, request),
      loadCheckpoint: (space, request) => loadCheckpoint(reader, space, request),
      consolidate: (space, request) => consolidate(reader, space, request),
      addDocument: (space, request) => addDocument(workshop, space, request),
      extract: (space, request) => extract(workshop, space, request),
      compress: (space, request) => compress(workshop, space, request),
      rollback: (space, request) => rollback(workshop, space, request),
    };

    this.#storeHandlers = {
      recall: ({ spaces, ...request }) => recallFrom(spaces, request),
      context: ({ spaces, ...request }) => contextFrom(spaces, request),
      ...storeHandlers(workshop),
    };
  }

  call<Name extends keyof Operations>(name: Name, space: string, input: Input<Name>): Promise<Output<Name>> {
    return this.run(() => {
      const request = parse(operations[name].input, input) as Request<Name>;
      return this.#healing(operations[name], () => this.#handlers[name](space, request));
    });
  }

  callStore<Name extends keyof StoreOperations>(
    name: Name,
    input: StoreInput<Name>,
    sees: SpaceFilter = () => true,
  ): Promise<StoreOutput<Name>> {
    return this.run(() => {
      const request = parse(storeOperations[name].input, input) as StoreRequest<Name>;
      return this.#healing(storeOperations[name], () => this.#storeHandlers[name](request, sees));
    });
  }

  events(space: string, options: EventsOptions): AsyncIterable<MemoryEvent> {
    return feed(this.reader, space, options);
  }

  /** Throws `unavailable`, naming the server, unless those that every operation needs all answer. */
  async probe(): Promise<void> {
    await Promise.all([this.reader.log.head("probe"), this.reader.memories.checkpoint("probe")]);
  }

  /** Runs work that `close` will wait for. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) throw new AnnalistError("unavailable", "the store is closed");
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  /** A job that has begun to write is not started again, or its report would leave that part out. */
  #healing<T>({ role }: Declaration, work: () => Promise<T>): Promise<T> {
    const before = this.#appends;
    return retryAfterReset(work, () => role === "read" || this.#appends === before);
  }

  /** Refuses new operations, finishes those accepted, and closes the ports. */
  close(): Promise<void> {
    this.#closing.abort();
    this.#closed ??= Promise.allSettled(this.#running)
      .then(() => this.reader.projections.settle())
      .then(() => this.reader.close());
    return this.#closed;
  }
}
