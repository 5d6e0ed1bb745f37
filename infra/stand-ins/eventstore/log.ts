import { EventEmitter, once } from "node:events";
import shared from "@eventstore/db-client/generated/shared_pb.js";
import messages, { type AppendReq, type ReadReq, type ReadResp } from "@eventstore/db-client/generated/streams_pb.js";
import grpc from "@grpc/grpc-js";

type Proposed = AppendReq.ProposedMessage;

interface Stored {
  stream: string;
  revision: number;
  position: number;
  proposed: Proposed;
}

/** The default before version 25.1, counted as the server counts: data, metadata and two bytes for each character of the type. */
const MAX_APPEND = 1024 * 1024;
/** Positions are byte offsets, with gaps. */
const STRIDE = 1_000;
/** How many events a filter passes over for each unit of a subscription's checkpoint interval. */
const WINDOW = 32;

export function refusal(code: grpc.status, details: string, fields: Record<string, string> = {}): Error {
  const metadata = new grpc.Metadata();
  for (const [name, value] of Object.entries(fields)) metadata.set(name, value);
  return Object.assign(new Error(details), { code, details, metadata });
}

export const nameOf = (options?: { getStreamIdentifier(): shared.StreamIdentifier | undefined }): string =>
  Buffer.from(options?.getStreamIdentifier()?.getStreamName_asU8() ?? []).toString();
const identifierOf = (stream: string): shared.StreamIdentifier =>
  new shared.StreamIdentifier().setStreamName(Buffer.from(stream));
const sizeOf = (event: Proposed): number =>
  event.getData_asU8().length +
  event.getCustomMetadata_asU8().length +
  2 * (event.getMetadataMap().get("type") ?? "").length;
const idOf = (event?: Proposed): string => String(event?.getId()?.serializeBinary());

/** The events of all streams, in memory. The nodes of a cluster share one. */
export class Log {
  /** The streams that have been read, once for each time. */
  readonly reads: string[] = [];
  readonly #all: Stored[] = [];
  readonly #streams = new Map<string, Stored[]>();
  readonly #tombstones = new Set<string>();
  readonly #news = new EventEmitter().setMaxListeners(0);

  constructor() {
    this.#addSystemEvent("$$$scavenges", "$metadata", {});
  }

  /** False if the stream is not as expected. To repeat an append is to succeed. */
  append(options: AppendReq.Options, events: Proposed[]): boolean {
    if (events.reduce((sum, event) => sum + sizeOf(event), 0) > MAX_APPEND) {
      const fields = { exception: "maximum-append-size-exceeded", "maximum-append-size": String(MAX_APPEND) };
      throw refusal(grpc.status.INVALID_ARGUMENT, `Maximum Append Size of ${MAX_APPEND} Exceeded.`, fields);
    }
    const stream = nameOf(options);
    const stored = this.#streams.get(stream) ?? [];
    // A stream that was soft-deleted passes for a new one, and goes on from its old numbers.
    const atAnyRevision = options.hasAny() || (options.hasNoStream() && !this.#visibleIn(stream));
    const expected = atAnyRevision ? stored.length : options.hasNoStream() ? 0 : Number(options.getRevision()) + 1;
    if (expected !== stored.length) {
      return events.every((event, index) => idOf(event) === idOf(stored[expected + index]?.proposed));
    }
    for (const proposed of events) this.#add(stream, proposed);
    return true;
  }

  softDelete(stream: string): void {
    this.#addSystemEvent(`$$${stream}`, "$metadata", { $tb: this.#streams.get(stream)?.length });
  }

  tombstone(stream: string): void {
    this.#addSystemEvent(stream, "$streamDeleted", {});
    this.#tombstones.add(stream);
  }

  *read(options: ReadReq.Options): Generator<ReadResp> {
    const stream = options.getStream();
    this.reads.push(stream ? nameOf(stream) : "$all");
    const events = stream ? this.#visibleIn(nameOf(stream)) : this.#all;
    if (!events) {
      const missing = new messages.ReadResp.StreamNotFound().setStreamIdentifier(identifierOf(nameOf(stream)));
      yield new messages.ReadResp().setStreamNotFound(missing);
      return;
    }
    // A read of all streams includes the event at its position.
    const from = Math.max(0, stream ? Number(stream.getRevision()) - (events[0]?.revision ?? 0) : countBy(options) - 1);
    const count = Number(options.getCount());
    const backwards = options.getReadDirection() === messages.ReadReq.Options.ReadDirection.BACKWARDS;
    yield* (backwards ? events.slice(-count).reverse() : events.slice(from, from + count)).map(responseOf);
  }

  /** It leaves out the event at its position. */
  async *subscribe(options: ReadReq.Options, signal: AbortSignal): AsyncGenerator<ReadResp> {
    const prefixes = options.getFilter()?.getStreamIdentifier()?.getPrefixList() ?? [""];
    const interval = WINDOW * (options.getFilter()?.getCheckpointintervalmultiplier() ?? Infinity);
    yield new messages.ReadResp().setConfirmation(new messages.ReadResp.SubscriptionConfirmation());
    for (let next = countBy(options), seen = 1; ; next++, seen++) {
      while (next >= this.#all.length) await once(this.#news, "append", { signal });
      const event = this.#all[next] as Stored;
      if (prefixes.some((prefix) => event.stream.startsWith(prefix))) yield responseOf(event);
      if (seen % interval !== 0) continue;
      const position = String(event.position);
      const checkpoint = new messages.ReadResp.Checkpoint().setCommitPosition(position).setPreparePosition(position);
      yield new messages.ReadResp().setCheckpoint(checkpoint);
    }
  }

  /** The events that a stream's metadata does not hide, or nothing if it does not exist. */
  #visibleIn(stream: string): Stored[] | undefined {
    this.#checkNoTombstone(stream);
    const metadata = this.#streams.get(`$$${stream}`)?.at(-1)?.proposed.getData_asU8();
    if (!metadata) return this.#streams.get(stream);
    const { $tb = 0, $maxCount = Infinity } = JSON.parse(Buffer.from(metadata).toString());
    const events = this.#streams.get(stream)?.slice($tb).slice(-$maxCount);
    return events?.length ? events : undefined;
  }

  #checkNoTombstone(stream: string): void {
    if (!this.#tombstones.has(stream)) return;
    const fields = { exception: "stream-deleted", "stream-name": stream };
    throw refusal(grpc.status.FAILED_PRECONDITION, `Event stream '${stream}' is deleted.`, fields);
  }

  #addSystemEvent(stream: string, type: string, data: object): void {
    const proposed = new messages.AppendReq.ProposedMessage()
      .setId(new shared.UUID().setString(crypto.randomUUID()))
      .setData(Buffer.from(JSON.stringify(data)));
    proposed.getMetadataMap().set("type", type).set("content-type", "application/json");
    this.#add(stream, proposed);
  }

  #add(stream: string, proposed: Proposed): void {
    this.#checkNoTombstone(stream);
    const stored = this.#streams.get(stream) ?? [];
    const event = { stream, revision: stored.length, position: (this.#all.length + 1) * STRIDE, proposed };
    stored.push(event);
    this.#all.push(event);
    this.#streams.set(stream, stored);
    this.#news.emit("append");
  }
}

/** How many events there are up to the position in a read of all streams. */
function countBy(options: ReadReq.Options): number {
  return Number(options.getAll()?.getPosition()?.getCommitPosition() ?? 0) / STRIDE;
}

function responseOf({ stream, revision, position, proposed }: Stored): ReadResp {
  const event = new messages.ReadResp.ReadEvent.RecordedEvent()
    .setId(proposed.getId())
    .setStreamIdentifier(identifierOf(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(String(position))
    .setPreparePosition(String(position))
    .setCustomMetadata(proposed.getCustomMetadata_asU8())
    .setData(proposed.getData_asU8());
  for (const [key, value] of proposed.getMetadataMap().toArray()) event.getMetadataMap().set(key, value);
  return new messages.ReadResp().setEvent(new messages.ReadResp.ReadEvent().setEvent(event));
}
