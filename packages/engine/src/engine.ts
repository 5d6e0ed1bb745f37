import { setMaxListeners } from "node:events";
import {
  AnnalistError,
  type Backend,
  type EventsOptions,
  type ExtractionBacklog,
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
import { type Chatting, RecentChats } from "./features/chat/recent-chats.ts";
import { totalBacklog } from "./features/extraction/backlog.ts";
import { AppendNotifier } from "./features/feeds/append-notifier.ts";
import { type FeedContext, openFeed } from "./features/feeds/feed.ts";
import { openStoreFeed } from "./features/feeds/store-feed.ts";
import { type Indexed, Indexer } from "./features/search/indexer.ts";
import { type Lag, measureLag } from "./features/search/lag.ts";
import { searchProjection } from "./features/search/projection.ts";
import { Tokens } from "./features/tokens/tokens.ts";
import { type TransferContext, transferContext } from "./features/transfer/transfer-context.ts";
import { LastReturned, type Watched } from "./features/upkeep/last-returned.ts";
import { handlers, storeHandlers } from "./handlers.ts";
import { runJobs, type Schedule } from "./jobs.ts";
import { FairQueue } from "./kernel/async/fair-queue.ts";
import { retry, retryAfterReset } from "./kernel/async/retry.ts";
import { Warnings } from "./kernel/async/warnings.ts";
import type { Context } from "./kernel/context.ts";
import { NameMoved, type Stream } from "./kernel/log/stream.ts";
import type { Ports } from "./kernel/ports/index.ts";
import { memoriesProjection } from "./kernel/projections/memories.ts";
import { ProjectionRunner } from "./kernel/projections/runner.ts";
import { withTimes } from "./kernel/reader/dates.ts";
import { returnedIn } from "./kernel/reader/returned.ts";
import { withStoredIds } from "./kernel/reader/short-ids.ts";
import { checkSpelling } from "./kernel/space-name.ts";
import { contentOf, factsOf, inOperationSpan } from "./kernel/spans/operation-span.ts";
import type { Note } from "./kernel/spans/span.ts";
import { Streams } from "./kernel/streams.ts";
import { WorkQueue } from "./kernel/work/queue.ts";
import { Writer } from "./kernel/writer/writer.ts";

const PROJECTIONS = [memoriesProjection, searchProjection];
/** What adapters name their storage after. */
export const PROJECTION_VERSIONS = { memories: memoriesProjection.version, search: searchProjection.version };

/** The reads by which a program uses memories, as opposed to auditing them, unless they read the past. */
const USES = ["recall", "context", "profile", "get", "list", "related", "turns", "loadCheckpoint"];
/** In these operations `from` and `to` are points in the log, as `asOf` is, and not the bounds of a filter. */
const BETWEEN_POINTS = ["diff", "rollback"];
const FEED_READS_AT_ONCE = 4;
/** How often a space may be created or erased under one operation. */
const MOVES = 10;

type FullContext = FeedContext & Indexed & Watched & Chatting;

/** The same store, with the multilingual model and its index in place of the first ones. */
function multilingualContext(kernel: Context): Context | undefined {
  const { multilingualSearch: search, embedder, projections } = kernel;
  if (!search || !embedder?.multilingual) return undefined;
  return { ...kernel, search, embedder: embedder.multilingual, projections: projections.into({ search }) };
}

/** Puts the kernel and the features together on a set of ports, which it owns from here on. */
export class Engine implements Backend {
  /** As the store's owner has it. */
  readonly context: FullContext;
  readonly tokens: Tokens;
  readonly transfer: TransferContext;
  /** Told how many events each append of this process held. */
  onAppend?: (events: number) => void;
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  #closed?: Promise<void>;

  constructor(ports: Ports) {
    const closing = this.#closing.signal;
    setMaxListeners(0, closing);
    const warnings = new Warnings((message) => closing.aborted || ports.warn(message));
    const projections = new ProjectionRunner(ports, PROJECTIONS, ({ id }) => indexer.wake(id));
    const onAppend = ({ id }: Stream, events: number, isNew: boolean): void => {
      indexer.written(id);
      notifier.notify(id, isNew);
      lastReturned.note(id);
      this.onAppend?.(events);
    };
    const streams = new Streams(ports);
    const { submit, reserve } = new Writer({ ...ports, streams, projections, onAppend });
    const work = new WorkQueue({ ...ports, warnings }, closing);
    const kernel: Context = { ...ports, streams, projections, onAppend, submit, reserve, work, warnings, closing };

    const indexer = new Indexer(kernel, multilingualContext(kernel));
    const notifier = new AppendNotifier(ports.log);
    const lastReturned = new LastReturned(kernel);
    const feedQueue = new FairQueue(FEED_READS_AT_ONCE);
    const features = { indexer, notifier, lastReturned, feedQueue, recentChats: new RecentChats() };
    // Each operation copies it. V8 does that, and finds the copy's fields, far sooner if the copy adds none.
    this.context = { caller: undefined, timeZone: undefined, ...kernel, ...features };
    this.tokens = new Tokens(ports);
    this.transfer = transferContext(this.context, this.call);
  }

  readonly call = async <Name extends keyof Operations>(
    name: Name,
    space: string,
    input: Input<Name>,
    caller?: Grant,
  ): Promise<Output<Name>> => {
    const request = parse(operations[name].input, input) as Request<Name>;
    return this.#carryOut(name, [space], request, caller, (context, timed, [stream]) =>
      handlers[name](context, stream as Stream, timed),
    );
  };

  async callStore<Name extends keyof StoreOperations>(
    name: Name,
    input: StoreInput<Name>,
    caller?: Grant,
  ): Promise<StoreOutput<Name>> {
    const request = parse(storeOperations[name].input, input) as StoreRequest<Name>;
    const { space, spaces = space ? [space] : [] } = request as { space?: string; spaces?: string[] };
    return this.#carryOut(name, spaces, request, caller, storeHandlers[name]);
  }

  openFeed(space: string, options: EventsOptions, caller?: Grant): Promise<AsyncIterable<MemoryEvent>> {
    return openFeed({ ...this.context, caller }, space, options);
  }

  openStoreFeed(options: StoreEventsOptions, caller?: Grant): Promise<AsyncIterable<StoreEvent>> {
    return openStoreFeed({ ...this.context, caller }, options);
  }

  /** Runs the jobs until the store closes, unless they are the workers' to run. */
  startJobs(schedule: Schedule): void {
    if (!this.context.projectedByWorkers) void runJobs(this.context, schedule, this.#closing.signal);
  }

  /** What is waiting to be indexed and embedded, in all spaces together. */
  lag(): Promise<Lag["total"]> {
    return this.run(async () => (await retryAfterReset(() => measureLag(this.context))).total);
  }

  /** What is waiting for extraction, in all spaces together, if there is a language model. */
  async extractionBacklog(): Promise<ExtractionBacklog | undefined> {
    return this.context.chat && this.run(() => retryAfterReset(() => totalBacklog(this.context)));
  }

  /** Throws `unavailable`, naming the server, unless those that every operation needs all answer and the disk has room. */
  async probe(): Promise<void> {
    const { log, memories, checkRoom } = this.context;
    await Promise.all([log.head("probe"), retryAfterReset(() => memories.checkpoint("probe")), checkRoom?.()]);
  }

  /** Runs work that `close` will wait for. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) throw new AnnalistError("unavailable", "the store is closed");
    const running = work();
    this.#running.add(running);
    return running.finally(() => this.#running.delete(running));
  }

  /** The same for a caller's operation, which has a span. */
  operate<T>(name: string, work: (note: Note) => Promise<T>): Promise<T> {
    return inOperationSpan(name, (note) => this.run(() => work(note)));
  }

  /** Refuses new operations, finishes those accepted, and closes the ports. */
  close(): Promise<void> {
    const { work, lastReturned, indexer, close } = this.context;
    this.#closing.abort();
    this.#closed ??= Promise.allSettled([...this.#running, work.idle()])
      .then(() => lastReturned.save())
      .then(() => indexer.settle())
      .then(close);
    return this.#closed;
  }

  /** An operation that has itself written is not started again, or its report would leave that part out. */
  #carryOut<Request extends object, Answer extends object>(
    name: string,
    names: string[],
    request: Request,
    caller: Grant | undefined,
    work: (context: FullContext, request: Request, spaces: Stream[]) => Promise<Answer>,
  ): Promise<Answer> {
    let untouched = true;
    const submit: Context["submit"] = async (...command) => {
      const receipt = await this.context.submit(...command);
      untouched = false;
      return receipt;
    };
    const { timeZone = this.context.timeZone } = request as { timeZone?: string };
    const context = { ...this.context, submit, caller, timeZone };
    async function attempt(note: Note): Promise<Answer> {
      const spaces = await Promise.all([...new Set(names)].map((it) => context.streams.named(it)));
      for (const space of spaces) await checkSpelling(context.streams, space);
      const bounds = BETWEEN_POINTS.includes(name) ? [] : ["from", "to"];
      const named = spaces[0] === undefined ? request : await withStoredIds(context.log, spaces[0], request);
      const answer = await work(context, await withTimes(context, spaces, named, bounds), spaces);
      const isUse = USES.includes(name) && !("asOf" in request && request.asOf !== undefined);
      const used = isUse ? returnedIn(answer) : [];
      for (const space of spaces) {
        const ids = used.filter((it) => it.space === space.name).map(({ id }) => id);
        if (ids.length > 0) context.lastReturned.note(space.id, ids);
      }
      note(() => factsOf(name, spaces, answer));
      if (context.spansHaveContent) note(() => contentOf(name, names, request, answer, context.secrets));
      return answer;
    }
    const when = (error: unknown): boolean => error instanceof NameMoved && untouched;
    return this.operate(name, (note) =>
      retry({ tries: MOVES, when }, () =>
        retryAfterReset(
          () => attempt(note),
          () => untouched,
        ),
      ),
    );
  }
}
