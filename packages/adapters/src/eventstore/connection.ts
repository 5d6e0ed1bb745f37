import { AnnalistError, isUnavailable } from "@annalist/core";
import {
  type AppendExpectedRevision,
  BACKWARDS,
  END,
  type EventData,
  EventStoreDBClient,
  MaxAppendSizeExceededError,
  type Position,
  type ReadStreamOptions,
  type RecordedEvent,
  type ResolvedEvent,
  START,
  StreamDeletedError,
  type StreamingRead,
  StreamNotFoundError,
  streamNameFilter,
  WrongExpectedVersionError,
} from "@eventstore/db-client";
import { TIMEOUT_MS, unavailableError } from "../remote/server.ts";

/** A follower may lag, and a caller must read what it has just written. */
const LEADER = { requiresLeader: true };
const BATCH = 100;

type EventPlace = Pick<RecordedEvent, "streamId" | "revision" | "position">;

/** EventStoreDB's client, with timeouts, and with errors that name the server. */
export class Connection {
  readonly #client: EventStoreDBClient;
  readonly #toError: (cause: unknown) => AnnalistError;

  constructor(url: string) {
    this.#toError = unavailableError("EventStoreDB", url);
    try {
      this.#client = EventStoreDBClient.connectionString(url);
    } catch (error) {
      // A parse error quotes the whole URL, password and all.
      const why = error instanceof Error && !("connectionString" in error) ? error.message : "it cannot be parsed";
      throw new AnnalistError("invalid", `the log's URL must be like esdb://user:password@host:2113: ${why}`);
    }
    // This keeps appends off the batch call. That has no deadline, and its replies are matched in one table for the whole
    // process, so that closing one store can crash another.
    Object.assign(this.#client, { supports: async () => false });
  }

  /** False if the stream is not at the expected revision. */
  async append(stream: string, expectedRevision: AppendExpectedRevision, events: EventData[]): Promise<boolean> {
    const send = (): Promise<boolean> =>
      this.#client.appendToStream(stream, events, { ...LEADER, expectedRevision, deadline: TIMEOUT_MS }).then(
        ({ success }) => success,
        (error) => {
          if (error instanceof WrongExpectedVersionError) return false;
          if (!(error instanceof MaxAppendSizeExceededError)) throw this.#toError(error);
          const found = `the command passes EventStoreDB's limit of ${error.maxAppendSize} bytes`;
          throw new AnnalistError("too_large", `${found}; split it, or raise the server's MaxAppendSize to 4 MiB`);
        },
      );
    // The first try may have been written. The server knows the same ids at the same revision, and says yes again.
    return send().catch((error) => (isUnavailable(error) ? send() : Promise.reject(error)));
  }

  /** A stream that does not exist is empty. */
  read(stream: string, options: ReadStreamOptions): AsyncGenerator<RecordedEvent> {
    return this.#timed(this.#client.readStream(stream, { ...LEADER, ...options }));
  }

  async last(): Promise<Position | undefined> {
    const reading = this.#client.readAll({ ...LEADER, direction: BACKWARDS, fromPosition: END, maxCount: 1 });
    for await (const { position } of this.#timed(reading)) return position;
    return undefined;
  }

  /** Where the next events of all streams lie, after one position and up to another. */
  async readAll(after: Position | undefined, end: Position): Promise<EventPlace[]> {
    const reading = this.#client.readAll({ ...LEADER, fromPosition: after ?? START, maxCount: 5 * BATCH });
    const places: EventPlace[] = [];
    for await (const { streamId, revision, position } of this.#timed(reading)) {
      if (!position || position.commit > end.commit) break;
      // A read forwards includes the event at its start.
      if (position.prepare !== after?.prepare) places.push({ streamId, revision, position });
    }
    return places;
  }

  /** The events of the streams that start with a prefix, as many at a time as have arrived. */
  async *subscribe(prefix: string, after: Position | undefined, signal: AbortSignal): AsyncGenerator<RecordedEvent[]> {
    const subscription = this.#client.subscribeToAll(
      { fromPosition: after ?? START, filter: streamNameFilter({ prefixes: [prefix] }) },
      { highWaterMark: BATCH },
    );
    const stop = (): unknown => subscription.destroy();
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      for await (const first of subscription.on("error", () => {})) {
        const rest = Array.from({ length: subscription.readableLength }, (): ResolvedEvent => subscription.read());
        yield [first, ...rest].flatMap((resolved) => resolved?.event ?? []);
      }
      throw new Error("it ended the subscription");
    } catch (error) {
      if (!signal.aborted) throw this.#toError(error);
    } finally {
      signal.removeEventListener("abort", stop);
      subscription.unsubscribe().catch(() => {});
    }
  }

  close(): Promise<void> {
    return this.#client.dispose();
  }

  /** The client's reads have no deadline, and stay open unless they are cancelled. */
  async *#timed(reading: StreamingRead<ResolvedEvent>): AsyncGenerator<RecordedEvent> {
    const timer = setTimeout(() => reading.destroy(new Error(`it was silent for ${TIMEOUT_MS} ms`)), TIMEOUT_MS);
    try {
      for await (const { event } of reading.on("error", () => {}).iterator({ destroyOnReturn: false })) {
        timer.refresh();
        if (event) yield event;
      }
    } catch (error) {
      if (error instanceof StreamDeletedError)
        throw new AnnalistError("corrupt", `the stream ${error.streamName} was deleted`);
      if (!(error instanceof StreamNotFoundError)) throw this.#toError(error);
    } finally {
      clearTimeout(timer);
      // The client holds on to a call until all that it has received is read.
      reading
        .resume()
        .cancel()
        .catch(() => {});
    }
  }
}
