import { AnnalistError } from "@annalist/core";
import {
  type AppendExpectedRevision,
  BACKWARDS,
  END,
  type EventData,
  type EventStoreDBClient,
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
import { retrying, serverError } from "../remote/server.ts";
import { PAGE_BYTES } from "../stored.ts";
import { createClient, describe, isTimeout, refusalOf, timeout } from "./client.ts";

/** A follower may lag, and a caller must read what it has just written. */
const LEADER = { requiresLeader: true };
/** About as long as the other nodes take to replace a leader that hangs. */
const TIMEOUT_MS = 5_000;
const BATCH = 100;
/** In windows of the server's filter, which are 32 events. */
const CHECKPOINT_INTERVAL = 32;

/** An event, or only how far the server's filter has got. */
type Subscribed = { event?: RecordedEvent; checkpoint?: Position };

/** EventStoreDB's client, with timeouts, with retries that find the leader, and with errors that name the server. */
export class Connection {
  readonly #url: string;
  readonly #toError: (cause: unknown) => AnnalistError;
  #client: EventStoreDBClient;
  /** Aborts when the client is replaced. */
  #replaced = new AbortController();

  constructor(url: string) {
    this.#url = url;
    this.#toError = serverError("EventStoreDB", url, refusalOf, describe);
    this.#client = createClient(url);
  }

  /**
   * False if the stream is not at the expected revision. A try that failed may have been written, but the server knows
   * the same ids at the same revision, and says yes again.
   */
  append(stream: string, expectedRevision: AppendExpectedRevision, events: EventData[]): Promise<boolean> {
    return this.#send((client) =>
      client.appendToStream(stream, events, { ...LEADER, expectedRevision, deadline: TIMEOUT_MS }).then(
        ({ success }) => success,
        (error) => (error instanceof WrongExpectedVersionError ? false : Promise.reject(error)),
      ),
    );
  }

  /** A stream that does not exist is empty. A large page is cut short. */
  read(stream: string, options: ReadStreamOptions): Promise<RecordedEvent[]> {
    return this.#send((client) => pageOf(client.readStream(stream, { ...LEADER, ...options })));
  }

  async last(): Promise<Position | undefined> {
    const options = { ...LEADER, direction: BACKWARDS, fromPosition: END, maxCount: 1 } as const;
    return (await this.#send((client) => pageOf(client.readAll(options))))[0]?.position;
  }

  /** The next events of all streams, after one position and up to another. */
  async readAll(after: Position | undefined, end: Position): Promise<RecordedEvent[]> {
    const options = { ...LEADER, fromPosition: after ?? START, maxCount: 5 * BATCH } as const;
    const page = await this.#send((client) => pageOf(client.readAll(options)));
    // A read forwards includes the event at its start.
    return page.filter(
      ({ position }) => position && position.commit <= end.commit && position.prepare !== after?.prepare,
    );
  }

  /** The events of the streams that start with a prefix, as many at a time as have arrived, and how far that is. */
  async *subscribe(
    prefix: string,
    after: Position | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<{ events: RecordedEvent[]; position?: Position }> {
    const filter = streamNameFilter({
      prefixes: [prefix],
      checkpointInterval: CHECKPOINT_INTERVAL,
      checkpointReached: (_, checkpoint): void => void subscription.push({ checkpoint }),
    });
    const subscription = this.#client.subscribeToAll(
      { fromPosition: after ?? START, filter },
      { highWaterMark: BATCH },
    );
    const ending = AbortSignal.any([signal, this.#replaced.signal]);
    const stop = (): unknown => subscription.destroy(ending.reason);
    ending.addEventListener("abort", stop);
    try {
      subscription.on("error", () => {});
      signal.throwIfAborted();
      for await (const first of subscription) {
        const batch: Subscribed[] = [
          first,
          ...Array.from({ length: subscription.readableLength }, () => subscription.read()),
        ];
        const last = batch.at(-1);
        yield {
          events: batch.flatMap(({ event }) => event ?? []),
          position: last?.checkpoint ?? last?.event?.position,
        };
      }
      throw new Error("it ended the subscription");
    } catch (error) {
      if (!signal.aborted) throw this.#toError(error);
    } finally {
      ending.removeEventListener("abort", stop);
      subscription.unsubscribe().catch(() => {});
    }
  }

  close(): Promise<void> {
    return this.#client.dispose();
  }

  /** After a follower's refusal or a lost connection, the client itself goes to the leader for the next try. */
  #send<T>(request: (client: EventStoreDBClient) => Promise<T>): Promise<T> {
    return retrying(() => {
      const client = this.#client;
      return request(client).catch((error) => {
        if (error instanceof StreamDeletedError) throw deleted(error.streamName);
        if (isTimeout(error) && client === this.#client) this.#replaceClient(error);
        throw this.#toError(error);
      });
    });
  }

  /** A client stays with a node that hangs until the connection drops, so a new one must look for the leader. */
  #replaceClient(cause: unknown): void {
    this.#client = createClient(this.#url);
    this.#replaced.abort(cause);
    this.#replaced = new AbortController();
  }
}

export function deleted(stream: string): AnnalistError {
  const help = "restore the log from a backup, or erase what is left of the space";
  return new AnnalistError("corrupt", `the stream ${stream} was deleted or has expired; ${help}`);
}

/** The client's reads have no deadline, and stay open unless they are cancelled. */
async function pageOf(reading: StreamingRead<ResolvedEvent>): Promise<RecordedEvent[]> {
  const timer = setTimeout(() => reading.destroy(timeout(TIMEOUT_MS)), TIMEOUT_MS);
  const events: RecordedEvent[] = [];
  let bytes = 0;
  try {
    for await (const { event } of reading.on("error", () => {}).iterator({ destroyOnReturn: false })) {
      timer.refresh();
      // The first event may be the one that a read of all streams starts from.
      if (event && events.push(event) > 1 && bytes > PAGE_BYTES) break;
      bytes += (event?.data?.length ?? 0) + (event?.metadata?.length ?? 0);
    }
  } catch (error) {
    if (!(error instanceof StreamNotFoundError)) throw error;
  } finally {
    clearTimeout(timer);
    // The client holds on to a call until all that it has received is read.
    reading
      .resume()
      .cancel()
      .catch(() => {});
  }
  return events;
}
