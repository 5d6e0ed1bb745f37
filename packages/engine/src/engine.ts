import { setMaxListeners } from "node:events";
import {
  AnnalistError,
  type Backend,
  covers,
  type EventsOptions,
  type Grant,
  type Input,
  type MemoryEvent,
  type Operations,
  type Output,
  operations,
  parse,
  type Request,
  type StoreEvent,
  type StoreEventsOptions,
  type StoreInput,
  type StoreOperations,
  type StoreOutput,
  type StoreRequest,
  storeOperations,
} from "@annalist/core";
import { retryAfterReset } from "./async/reset.ts";
import { Warnings } from "./async/warnings.ts";
import type { Background } from "./background.ts";
import { SharedEmbedder } from "./embed/shared-embedder.ts";
import { handlers } from "./handlers.ts";
import type { JobContext } from "./jobs/run-plan.ts";
import { runJobs, type Schedule } from "./jobs/schedule.ts";
import { AppendNotifier } from "./log/append-notifier.ts";
import type { Ports } from "./ports/index.ts";
import { ProjectionRunner } from "./projections/runner.ts";
import { withTimes } from "./read/dates.ts";
import { type FeedContext, openFeed } from "./read/feed.ts";
import { LastReturned, returnedIn } from "./read/last-returned.ts";
import { openStoreFeed } from "./read/store-feed.ts";
import { checkSpelling } from "./space-name.ts";
import type { SpaceFilter } from "./spaces.ts";
import { storeHandlers } from "./store-handlers.ts";
import { Tokens } from "./tokens.ts";
import { type TransferContext, transferContext } from "./transfer-context.ts";
import type { AppendContext } from "./write/append.ts";
import { GroupCommit } from "./write/group-commit.ts";

const SEES_ALL: SpaceFilter = () => true;
/** The reads by which a program uses memories, as opposed to auditing them, unless they read the past. */
const USES = ["recall", "context", "profile", "get", "list", "related", "turns", "loadCheckpoint"];

export interface Settings {
  waitMs: number;
}

/** Carries the declared operations out on a set of ports, which it owns from here on. */
export class Engine implements Backend {
  readonly tokens: Tokens;
  readonly transfer: TransferContext;
  readonly background: Background;
  /** Told how many events each append of this process held. */
  onAppend?: (events: number) => void;
  readonly #context: JobContext & FeedContext & AppendContext;
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  #closed?: Promise<void>;

  constructor(ports: Ports, settings: Settings) {
    const closing = this.#closing.signal;
    setMaxListeners(0, closing);
    const warnings = new Warnings((message) => closing.aborted || ports.warn(message));
    const notifier = new AppendNotifier(ports.log);
    const lastReturned = new LastReturned(ports);
    const onAppend = (space: string, events: number): void => {
      notifier.notify(space);
      lastReturned.note(space);
      this.onAppend?.(events);
    };
    const sharedEmbedder = ports.embedder && new SharedEmbedder(ports.embedder, settings.waitMs, closing);
    const projections = new ProjectionRunner({ ...ports, sharedEmbedder }, warnings, closing);
    const appending = { ...ports, sharedEmbedder, projections, onAppend };
    const writer = new GroupCommit(appending);
    const submit = writer.submit.bind(writer);
    this.#context = { ...appending, ...settings, warnings, notifier, lastReturned, closing, submit, sees: SEES_ALL };
    this.tokens = new Tokens(ports);
    this.transfer = transferContext(this.#context, this.call);
    const run: Background["run"] = (work) => this.run(() => work(this.#context));
    this.background = { ...ports, warnings, run };
  }

  readonly call = async <Name extends keyof Operations>(
    name: Name,
    space: string,
    input: Input<Name>,
    sees?: SpaceFilter,
  ): Promise<Output<Name>> => {
    const request = parse(operations[name].input, input) as Request<Name>;
    return this.#carryOut(name, [space], request, sees, (context, timed) => handlers[name](context, space, timed));
  };

  async callStore<Name extends keyof StoreOperations>(
    name: Name,
    input: StoreInput<Name>,
    caller?: Grant,
  ): Promise<StoreOutput<Name>> {
    const request = parse(storeOperations[name].input, input) as StoreRequest<Name>;
    const { space, spaces = space ? [space] : [] } = request as { space?: string; spaces?: string[] };
    const sees = caller && ((other: string): boolean => covers(caller, other));
    return this.#carryOut(name, spaces, request, sees, (context, timed) =>
      storeHandlers[name]({ ...context, tokens: this.tokens, caller }, timed, context.sees),
    );
  }

  openFeed(space: string, options: EventsOptions, sees = SEES_ALL): Promise<AsyncIterable<MemoryEvent>> {
    return openFeed({ ...this.#context, sees }, space, options);
  }

  openStoreFeed(options: StoreEventsOptions, sees = SEES_ALL): Promise<AsyncIterable<StoreEvent>> {
    return openStoreFeed({ ...this.#context, sees }, options);
  }

  /** Runs the jobs until the store closes, unless they are the workers' to run. */
  startJobs(schedule: Schedule): void {
    if (!this.#context.projectedByWorkers) void runJobs(this.background, schedule, this.#closing.signal);
  }

  /** Throws `unavailable`, naming the server, unless those that every operation needs all answer. */
  async probe(): Promise<void> {
    await Promise.all([this.#context.log.head("probe"), this.#context.memories.checkpoint("probe")]);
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

  /** Refuses new operations, finishes those accepted, and closes the ports. */
  close(): Promise<void> {
    this.#closing.abort();
    this.#closed ??= Promise.allSettled(this.#running)
      .then(() => this.#context.lastReturned.save())
      .then(() => this.#context.projections.settle())
      .then(() => this.#context.close());
    return this.#closed;
  }

  /** An operation that has itself written is not started again after a reset, or its report would leave that part out. */
  #carryOut<Request extends object, Answer extends object>(
    name: string,
    spaces: string[],
    request: Request,
    sees = SEES_ALL,
    work: (context: JobContext & AppendContext, request: Request) => Promise<Answer>,
  ): Promise<Answer> {
    let untouched = true;
    const submit: JobContext["submit"] = async (space, command) => {
      const receipt = await this.#context.submit(space, command);
      untouched = false;
      return receipt;
    };
    const { timeZone = this.#context.timeZone } = request as { timeZone?: string };
    const context = { ...this.#context, submit, sees, timeZone };
    async function attempt(): Promise<Answer> {
      for (const space of spaces) await checkSpelling(context.log, space);
      const answer = await work(context, await withTimes(context, name, spaces, request));
      if (USES.includes(name) && !("asOf" in request && request.asOf !== undefined))
        for (const { space, id } of returnedIn(answer)) context.lastReturned.note(space, [id]);
      return answer;
    }
    return this.run(() => retryAfterReset(attempt, () => untouched));
  }
}
